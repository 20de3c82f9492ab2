// A `character` variable that no clause names should be mapped to the device and back. If it has up
// to 8 bytes, or a length that is known only at run time, flang passes it by value instead, and
// often only its first byte. The rest of a short one is added here. Nothing can bring changes back.

#include "fortran_host.h"

#include "llvm/IR/IntrinsicInst.h"

namespace teamstack {
namespace {

/// The store that puts a variable's value into the word that is passed for it.
StoreInst *packingOf(Value *Word) {
  if (auto *Load = dyn_cast_or_null<LoadInst>(Word))
    for (User *U : Load->getPointerOperand()->users())
      if (auto *Store = dyn_cast<StoreInst>(U); Store && isa<LoadInst>(Store->getValueOperand()))
        return Store;
  return nullptr;
}

/// Whether the code certainly has a write to the variable at this address.
bool isAssigned(Value &Variable) {
  SetVector<Value *> Pointers = copiesOf(&Variable);
  for (unsigned Next = 0; Next < Pointers.size(); ++Next)
    for (Use &U : Pointers[Next]->uses()) {
      User *By = U.getUser();
      if ((isa<StoreInst>(By) && U.getOperandNo() == StoreInst::getPointerOperandIndex()) ||
          (isa<MemIntrinsic>(By) && U.getOperandNo() == 0))
        return true;
      if (isa<GetElementPtrInst>(By) && !Pointers.contains(By))
        Pointers.insert_range(copiesOf(By));
    }
  return false;
}

/// Whether a mapped section starts at an element of several characters. Those of an array of
/// run-time shape are known by its descriptor, or by its pair of an address and a length.
bool startsAtString(Value *Start) {
  auto IsString = [](Type *Ty) {
    return Ty->isArrayTy() && Ty->getArrayElementType()->isIntegerTy(8) &&
           Ty->getArrayNumElements() > 1;
  };
  auto *Element = dyn_cast_or_null<GetElementPtrInst>(Start);
  return Element && Element->isInBounds() &&
         (IsString(Element->getResultElementType()) ||
          (IsString(Element->getSourceElementType()) &&
           isa<LoadInst, ExtractValueInst>(Element->getPointerOperand())));
}

bool passCharacters(const Launch &Kernel) {
  auto List = MapList::of(Kernel.Request);
  bool Changed = false, IsLost = false, IsTruncated = false;
  for (auto [Entry, Parameter] : List ? Kernel.arguments(*List) : Launch::ArgumentList()) {
    StoreInst *Packing = List->isImplicitCopy(Entry) ? packingOf(List->value(Entry)) : nullptr;
    if (!Packing)
      continue;
    auto *Read = cast<LoadInst>(Packing->getValueOperand());
    uint64_t Bytes = List->bytes(Entry);
    bool IsCutShort = Bytes > Read->getDataLayout().getTypeStoreSize(Read->getType()) && Bytes <= 8;
    if (Bytes != 0 && !IsCutShort && !Read->getType()->isArrayTy())
      continue;
    if (IsCutShort) {
      IRBuilder<> B(Read);
      Packing->setOperand(
          0, B.CreateAlignedLoad(B.getIntNTy(8 * Bytes), Read->getPointerOperand(), Align(1)));
      Changed = true;
    }
    IsTruncated |= Bytes == 0 && !Parameter->use_empty();
    IsLost |= isAssigned(*Parameter);
  }
  if (TEAMSTACK_MAPS_ONE_CHARACTER && List &&
      any_of(seq(List->size()), [&](unsigned Entry) { return startsAtString(List->value(Entry)); }))
    warnAt(Kernel.place(), "this kernel uses an array of strings, and flang 21 maps only one byte "
                           "for each. Make the string a component of a derived type");
  if (IsTruncated)
    warnAt(Kernel.place(),
           "this kernel uses a character variable whose length is no constant, and flang passes "
           "it only the first character. Name the variable in a map clause");
  else if (IsLost)
    warnAt(Kernel.place(),
           "this kernel assigns a character variable that flang does not copy back from the "
           "device. Name it in map(tofrom:)");
  return Changed;
}

} // namespace

bool repairCharacters(Module &M) { return count_if(launchesIn(M), passCharacters); }

} // namespace teamstack
