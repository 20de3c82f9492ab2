// For `atomic` on a complex number, flang calls the library with the size of a pointer whatever the
// number's kind. On AMD it also passes private pointers where generic ones are expected.

#include "fortran.h"

namespace teamstack {
namespace {

enum { Size, Object, Copy };

/// The type that the thread's copy of the object is read as, just after the call.
Type *typeOfObject(CallInst &Call) {
  auto *Read = dyn_cast<LoadInst>(Call.getNextNode());
  return Read && Read->getPointerOperand() == Call.getArgOperand(Copy) ? Read->getType() : nullptr;
}

void callAgain(CallInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Arguments;
  for (Value *Given : Call.args())
    Arguments.push_back(Given->getType()->isPointerTy() ? B.CreateAddrSpaceCast(Given, B.getPtrTy())
                                                        : Given);
  if (Type *Ty = typeOfObject(Call))
    Arguments[Size] = B.getInt64(Call.getDataLayout().getTypeStoreSize(Ty));
  Call.replaceAllUsesWith(callRuntime(B, Name, Call.getType(), Arguments));
  Call.eraseFromParent();
}

} // namespace

bool repairFortranAtomics(Module &M) {
  bool Changed = false;
  for (StringRef Name : {"__atomic_load", "__atomic_store", "__atomic_compare_exchange"}) {
    Function *Old = isFlangs(M) ? M.getFunction(Name) : nullptr;
    if (!Old || !Old->isDeclaration())
      continue;
    Old->setName(Name + ".old");
    for (CallInst *Call : callsTo(M, Old->getName()))
      callAgain(*Call, Name);
    Changed = true;
  }
  return Changed;
}

} // namespace teamstack
