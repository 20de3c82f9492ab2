// `copyprivate` assigns one thread's variables to everyone's, but clang leaves them on that
// thread's private stack, and tells the runtime neither their sizes nor how to construct a copy. So
// they are globalized, and the other threads read the originals.

#include "fortran.h"
#include "origins.h"

namespace teamstack {
namespace {

enum { List = 3, Assignment };

/// flang 23 empties the function that hands a temporary of `workshare` to the other threads.
bool restoreAssignment(CallInst &Call) {
  auto *Assign = dyn_cast<Function>(Call.getArgOperand(Assignment));
  auto *Variable = dyn_cast<AllocaInst>(Call.getArgOperand(List)->stripPointerCasts());
  if (!Assign || !Variable || !Assign->getName().starts_with("_workshare_copy_") ||
      Assign->getInstructionCount() != 1)
    return false;
  IRBuilder<> B(&Assign->front().front());
  B.CreateStore(B.CreateLoad(Variable->getAllocatedType(), Assign->getArg(1)), Assign->getArg(0));
  return true;
}

} // namespace

bool repairCopyprivate(Module &M) {
  bool Changed = false;
  Origins Found;
  for (CallInst *Call : callsTo(M, "__kmpc_copyprivate")) {
    Changed |= restoreAssignment(*Call);
    Found.follow(Call->getArgOperand(List), 1);
    // In place of a list flang passes a variable, which may be a descriptor.
    if (isFlangs(M))
      Found.follow(Call->getArgOperand(List));
  }
  return Found.globalizeLocals([](Function &) { return true; }) || Changed;
}

} // namespace teamstack
