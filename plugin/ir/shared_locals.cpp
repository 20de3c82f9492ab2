// clang globalizes the named locals that a region may share, and forgets others: temporaries,
// structs passed by value, the locals of a task, and what is shared from inside `critical`. Workers
// would read the main thread's private stack. Those that are in sight are globalized here. A
// pointer from a caller in another file is tested at run time, and if it is private, the region
// gets one thread.

#include "origins.h"

#include "llvm/IR/IntrinsicInst.h"

namespace teamstack {
namespace {

/// Whatever a region starts is nested, and so runs on the thread that started it.
bool isRegion(Function &F) {
  if (!forksOf(F).empty())
    return true;
  // With debug information, a region's code is in a second function.
  auto *Call = F.hasOneUser() ? dyn_cast<CallInst>(F.user_back()) : nullptr;
  return F.hasLocalLinkage() && Call && !forksOf(*Call->getFunction()).empty();
}

bool stayAloneIfPrivate(CallInst &Fork, Origins &Found) {
  IRBuilder<> B(&Fork);
  Use &Condition = Fork.getArgOperandUse(parallel::Condition);
  bool Changed = false;
  for (Argument *Parameter : Found.Parameters)
    if (Parameter->getParent() == Fork.getFunction()) {
      Condition = B.CreateSelect(isPrivate(B, Parameter), B.getInt32(0), Condition);
      Changed = true;
    }
  return Changed;
}

bool reachesFork(Function &F, SmallPtrSetImpl<Function *> &Seen) {
  return Seen.insert(&F).second && any_of(instructions(F), [&](Instruction &I) {
           return asCallTo(I, parallel::Name) || any_of(I.operands(), [&](Value *Operand) {
                    return isa<Function>(Operand) && reachesFork(*cast<Function>(Operand), Seen);
                  });
         });
}

/// A task gets a copy of a struct with the addresses of what it shares, and may hand those on to a
/// region.
bool globalizeSharedWithTask(CallInst &Task) {
  constexpr unsigned EntryArgument = 5;
  auto *Entry = dyn_cast<Function>(Task.getArgOperand(EntryArgument));
  SmallPtrSet<Function *, 16> Seen;
  if (!Entry || isRegion(*Task.getFunction()) || !reachesFork(*Entry, Seen))
    return false;
  Origins Found;
  for (Instruction *I = Task.getNextNode(); I; I = I->getNextNode())
    if (auto *Copy = dyn_cast<MemCpyInst>(I))
      if (auto *Place = dyn_cast<LoadInst>(Copy->getDest());
          Place && Place->getPointerOperand()->stripPointerCasts() == &Task)
        Found.followCaptures(Copy->getSource());
  return Found.globalizeLocals([](Function &F) { return !isRegion(F); });
}

} // namespace

bool repairSharedLocals(Module &M) {
  bool Changed = false;
  for (CallInst *Task : callsTo(M, "__kmpc_omp_task_alloc"))
    Changed |= globalizeSharedWithTask(*Task);
  for (CallInst *Fork : callsTo(M, parallel::Name)) {
    // The regions of an SPMD kernel have no wrappers, and before version 23 neither have flang's.
    if (isa<ConstantPointerNull>(Fork->getArgOperand(parallel::Wrapper)) ||
        isRegion(*Fork->getFunction()))
      continue;
    Origins Found = reachedBy(*Fork);
    Changed |= stayAloneIfPrivate(*Fork, Found);
    Changed |= Found.globalizeLocals([](Function &F) { return !isRegion(F); });
  }
  return Changed;
}

} // namespace teamstack
