// Shapes in flang's code, for the host or a GPU.
#pragma once

#include "repairs.h"

namespace teamstack {

inline bool isFlangs(const Module &M) {
  const NamedMDNode *Makers = M.getNamedMetadata("llvm.ident");
  return Makers && any_of(Makers->operands(), [](const MDNode *Maker) {
           return cast<MDString>(Maker->getOperand(0))->getString().contains("flang");
         });
}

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
