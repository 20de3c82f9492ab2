// flang's reductions reach an array, a pointer or an allocatable through its descriptor. The
// functions that move such values about give their temporary descriptors nothing but an address,
// and where they should copy a value they copy that address. The buffer between teams gets room
// only for addresses.

#include "fortran.h"
#include "kernel.h"

namespace teamstack {
namespace {

/// The local descriptor at this address, or null.
AllocaInst *asDescriptor(Value *Address) {
  auto *Local = Address ? dyn_cast<AllocaInst>(Address->stripPointerCasts()) : nullptr;
  return Local && isDescriptor(Local->getAllocatedType()) ? Local : nullptr;
}

/// Gives `Copy` all but the address from the descriptor that is entry `Index` of `List`.
void complete(StoreInst &OfAddress, AllocaInst &Copy, Value &List, unsigned Index) {
  IRBuilder<> B(&OfAddress);
  Value *Original = B.CreateLoad(B.getPtrTy(), B.CreateConstGEP1_32(B.getPtrTy(), &List, Index));
  B.CreateMemCpy(&Copy, Copy.getAlign(), Original, Copy.getAlign(),
                 Copy.getDataLayout().getTypeAllocSize(Copy.getAllocatedType()));
}

/// Finds where another lane's value should replace this one's, and has it do so.
void copyValues(AllocaInst &Remote, unsigned Index, AllocaInst &Values) {
  auto SourceOf = [](Value *V) {
    return isa_and_nonnull<LoadInst>(V) ? cast<LoadInst>(V)->getPointerOperand() : nullptr;
  };
  for (Instruction &I : make_early_inc_range(instructions(*Remote.getFunction())))
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && isPart(SourceOf(SourceOf(Store->getValueOperand())), Remote, Index)) {
      IRBuilder<> B(Store);
      B.CreateMemCpy(B.CreateLoad(B.getPtrTy(), Store->getPointerOperand()), Align(1), &Values,
                     Values.getAlign(),
                     Values.getDataLayout().getTypeAllocSize(Values.getAllocatedType()));
      Store->eraseFromParent();
    }
}

/// `Own` is the parameter with the thread's list. The function builds another as a local.
bool repairDescriptors(Argument &Own) {
  bool Changed = false;
  for (Instruction &I : Own.getParent()->getEntryBlock()) {
    auto *List = dyn_cast<AllocaInst>(&I);
    auto *Ty = List ? dyn_cast<ArrayType>(List->getAllocatedType()) : nullptr;
    for (unsigned Index = 0;
         Ty && Ty->getElementType()->isPointerTy() && Index < Ty->getNumElements(); ++Index) {
      StoreInst *Entry = storeTo(*List, Index);
      AllocaInst *Copy = Entry ? asDescriptor(Entry->getValueOperand()) : nullptr;
      StoreInst *OfAddress = Copy ? storeTo(*Copy, 0) : nullptr;
      if (!OfAddress)
        continue;
      complete(*OfAddress, *Copy, Own, Index);
      if (auto *Values = dyn_cast<AllocaInst>(OfAddress->getValueOperand()->stripPointerCasts()))
        copyValues(*List, Index, *Values);
      Changed = true;
    }
  }
  return Changed;
}

bool widenBuffer(CallInst &Reduction) {
  constexpr unsigned StoreInSlot = 7;
  auto *Store = dyn_cast<Function>(Reduction.getArgOperand(StoreInSlot));
  if (!Store)
    return false;
  int64_t Bytes = 0;
  for (Instruction &I : instructions(*Store))
    if (auto *Slot = dyn_cast<GetElementPtrInst>(&I); Slot && Slot->getNumIndices() == 1)
      Bytes = I.getDataLayout().getTypeAllocSize(Slot->getSourceElementType());
  bool Changed = false;
  // A region's function is named after its kernel.
  for (CallInst *Start : callsTo(*Store->getParent(), "__kmpc_target_init"))
    if (KernelSettings Settings(*Start);
        Reduction.getFunction()->getName().split("..").first == Start->getFunction()->getName() &&
        Settings.get(KernelSettings::SlotBytes) < Bytes) {
      Settings.set(KernelSettings::SlotBytes, Bytes);
      Changed = true;
    }
  return Changed;
}

} // namespace

bool repairFortranReductions(Module &M) {
  if (!isFlangs(M))
    return false;
  bool Changed = false;
  for (Function &F : M)
    if (F.getName().starts_with("_omp_reduction_shuffle"))
      Changed |= repairDescriptors(*F.getArg(0));
    else if (F.getName().starts_with("_omp_reduction_") && F.getName().contains("_reduce_func"))
      Changed |= repairDescriptors(*F.getArg(2));
  for (CallInst *Reduction : callsTo(M, "__kmpc_nvptx_teams_reduce_nowait_v2"))
    Changed |= widenBuffer(*Reduction);
  return Changed;
}

} // namespace teamstack
