// flang hands the body of a loop to the runtime as a function pointer, and OpenMPOpt never looks
// into it. So it misses the regions in there: it sends a kernel's workers home before they have run
// them, or concludes that no region is nested. So such a loop is written out in place.

#include "repairs.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace teamstack {
namespace {

enum { Location, Body, Data, Trips };

/// One of the runtime's three loops. flang 22 passes 0 for every chunk, which leaves the choice to
/// us.
struct LoopKind {
  StringLiteral Prefix;
  bool OverTeams, OverThreads;
};

/// Whether a loop's body calls anything that might start a region.
bool mayFork(const CallInst &Loop) {
  auto *F = dyn_cast<Function>(Loop.getArgOperand(Body));
  return F && any_of(instructions(*F), [](Instruction &I) {
           return isa<CallInst>(I) && !asCallTo(I, "llvm.") && !asCallTo(I, "omp_");
         });
}

/// Deals the iterations out one at a time, and has the threads wait for each other, as the runtime
/// would.
void writeOut(CallInst &Loop, const LoopKind &Kind) {
  IRBuilder<> B(&Loop);
  auto Wide = [&](Value *V) { return B.CreateZExt(V, B.getInt64Ty()); };
  Value *Count = Loop.getArgOperand(Trips), *First = B.getInt64(0), *Stride = B.getInt64(1);
  Type *Index = Count->getType();
  if (!Loop.getCalledFunction()->getName().ends_with("u"))
    Count = B.CreateBinaryIntrinsic(Intrinsic::smax, Count, Constant::getNullValue(Index));
  auto ShareAmong = [&](StringRef Number, StringRef Size) {
    Value *Members = Wide(callRuntime(B, Size, B.getInt32Ty(), {}));
    First =
        B.CreateAdd(B.CreateMul(First, Members), Wide(callRuntime(B, Number, B.getInt32Ty(), {})));
    Stride = B.CreateMul(Stride, Members);
  };
  if (Kind.OverTeams)
    ShareAmong("omp_get_team_num", "omp_get_num_teams");
  if (Kind.OverThreads)
    ShareAmong("omp_get_thread_num", "omp_get_num_threads");

  BasicBlock *Before = Loop.getParent(), *Head = Before->splitBasicBlock(&Loop, "loop.head");
  B.SetInsertPoint(&Loop);
  PHINode *Iteration = B.CreatePHI(B.getInt64Ty(), 2);
  Instruction *Latch =
      SplitBlockAndInsertIfThen(B.CreateICmpULT(Iteration, Wide(Count)), &Loop, false);
  Latch->setSuccessor(0, Head);
  B.SetInsertPoint(Latch);
  auto *F = cast<Function>(Loop.getArgOperand(Body));
  Value *Arguments[] = {B.CreateTrunc(Iteration, Index), Loop.getArgOperand(Data)};
  B.CreateCall(F, ArrayRef(Arguments).take_front(F->arg_size()))->setConvergent();
  Iteration->addIncoming(First, Before);
  Iteration->addIncoming(B.CreateAdd(Iteration, Stride), Latch->getParent());
  if (!Kind.OverTeams) {
    B.SetInsertPoint(&Loop);
    callRuntime(B, "__kmpc_barrier", B.getVoidTy(), {Loop.getArgOperand(Location), B.getInt32(0)});
  }
  Loop.eraseFromParent();
}

} // namespace

bool repairFortranLoops(Module &M) {
  bool Changed = false;
  for (LoopKind Kind : {LoopKind{"__kmpc_distribute_static_loop_", true, false},
                        {"__kmpc_distribute_for_static_loop_", true, true},
                        {"__kmpc_for_static_loop_", false, true}})
    for (CallInst *Loop : callsTo(M, Kind.Prefix))
      if (mayFork(*Loop)) {
        writeOut(*Loop, Kind);
        Changed = true;
      }
  return Changed;
}

} // namespace teamstack
