// Shapes in flang's code, for the host or a GPU.
#pragma once

#include "repairs.h"

#include "llvm/ADT/SetVector.h"

namespace teamstack {

inline bool isFlangs(const Module &M) {
  const NamedMDNode *Makers = M.getNamedMetadata("llvm.ident");
  return Makers && any_of(Makers->operands(), [](const MDNode *Maker) {
           return cast<MDString>(Maker->getOperand(0))->getString().contains("flang");
         });
}

/// Whether `F` is this kernel, or was outlined from it. flang names those after the kernel.
inline bool belongsTo(const Function &F, const Function &Kernel) {
  return &F == &Kernel ||
         (!F.isDeclaration() && F.getName().starts_with((Kernel.getName() + "..").str()));
}

/// What an address is a constant offset from, and that offset.
std::pair<Value *, int64_t> placeOf(Value &Address, const DataLayout &Layout);

/// These pointers, and what they are called in the functions that they are passed to.
SetVector<Value *> copiesOf(ArrayRef<Value *> Pointers);

/// A descriptor starts with an address, an element's size, a version and four bytes.
inline bool isDescriptor(Type *Ty) {
  auto *Fields = dyn_cast<StructType>(Ty);
  return Fields && Fields->isLiteral() && Fields->getNumElements() >= 7 &&
         Fields->getElementType(0)->isPointerTy() && Fields->getElementType(6)->isIntegerTy(8);
}

/// Whether `Address` is that of this field or element of a local.
inline bool isPart(Value *Address, Value &Local, unsigned Index) {
  auto *Part = dyn_cast_or_null<GetElementPtrInst>(Address);
  auto *At =
      Part && Part->getNumIndices() == 2 ? dyn_cast<ConstantInt>(Part->getOperand(2)) : nullptr;
  return At && At->equalsInt(Index) && Part->getPointerOperand()->stripPointerCasts() == &Local;
}

/// A store to a field or an element of a local, or null.
inline StoreInst *storeTo(AllocaInst &Local, unsigned Index) {
  SmallVector<User *> Users(Local.users());
  while (!Users.empty()) {
    User *Next = Users.pop_back_val();
    if (auto *Store = dyn_cast<StoreInst>(Next);
        Store && isPart(Store->getPointerOperand(), Local, Index))
      return Store;
    if (isa<AddrSpaceCastInst>(Next) || isPart(Next, Local, Index))
      append_range(Users, Next->users());
  }
  return nullptr;
}

} // namespace teamstack
