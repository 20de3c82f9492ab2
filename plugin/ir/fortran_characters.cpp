// A `character` variable that no clause names should be mapped to the device and back. If it has up
// to 8 bytes, or a length that is known only at run time, flang passes it by value instead, and
// often only its first byte. The rest of a short one is added here. Nothing can bring changes back.

#include "fortran_host.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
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

/// The parameter that receives an argument, of a plain call or of a fork. Null if it is not known.
Argument *receiverOf(Use &Given) {
  auto *Call = dyn_cast<CallInst>(Given.getUser());
  if (Function *Region = Call ? forkedBy(*Call) : nullptr)
    return std::prev(Region->arg_end());
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  bool IsKnown = Callee && Given.getOperandNo() < Callee->arg_size();
  return IsKnown ? Callee->getArg(Given.getOperandNo()) : nullptr;
}

/// Adds what is loaded from this field of a struct by the functions that are given the struct.
void addCaptures(Instruction &Field, SetVector<Value *> &Pointers) {
  auto PlaceOf = [&](Value *Address) {
    int64_t Offset = 0;
    Value *Base = GetPointerBaseWithConstantOffset(Address, Offset, Field.getDataLayout());
    return std::pair(Base, Offset);
  };
  auto [Captures, Offset] = PlaceOf(&Field);
  for (Use &Given : Captures->uses())
    if (Argument *Parameter = receiverOf(Given))
      for (Instruction &I : instructions(*Parameter->getParent()))
        if (auto *Load = dyn_cast<LoadInst>(&I);
            Load &&
            PlaceOf(Load->getPointerOperand()) == std::pair<Value *, int64_t>(Parameter, Offset))
          Pointers.insert(Load);
}

/// Whether the code certainly has a write to the variable at this address.
bool isAssigned(Argument &Variable) {
  SetVector<Value *> Pointers;
  Pointers.insert(&Variable);
  for (unsigned Next = 0; Next < Pointers.size(); ++Next)
    for (Use &U : Pointers[Next]->uses()) {
      auto *Store = dyn_cast<StoreInst>(U.getUser());
      if ((Store && U.getOperandNo() == Store->getPointerOperandIndex()) ||
          (isa<MemIntrinsic>(U.getUser()) && U.getOperandNo() == 0))
        return true;
      if (auto *Field = Store ? dyn_cast<GetElementPtrInst>(Store->getPointerOperand()) : nullptr)
        addCaptures(*Field, Pointers);
      else if (isa<GetElementPtrInst>(U.getUser()))
        Pointers.insert(U.getUser());
      else if (Argument *Parameter = receiverOf(U))
        Pointers.insert(Parameter);
    }
  return false;
}

bool passCharacters(const Launch &Kernel) {
  auto List = MapList::of(Kernel.Request);
  bool Changed = false, IsLost = false, IsTruncated = false;
  // The region's last parameters are the kernel's arguments.
  unsigned Position = Kernel.region().arg_size();
  for (unsigned Entry = List ? List->size() : 0; Entry-- > 0 && Position > 0;) {
    Position -= List->isArgument(Entry);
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
    Argument &Parameter = *Kernel.region().getArg(Position);
    IsTruncated |= Bytes == 0 && !Parameter.use_empty();
    IsLost |= isAssigned(Parameter);
  }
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
