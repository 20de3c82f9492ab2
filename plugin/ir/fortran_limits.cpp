// Below OpenMP 5.1, its default, flang launches `target teams` without its `thread_limit`. A
// constant still reaches the host runtime, among the kernel's settings.
//
// The host's copy of the region usually starts by working the limit out, so that much of it is run
// before the launch. See `fortran_doubts.cpp` for the other cases.

#include "fortran_host.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

namespace teamstack {
namespace {

constexpr unsigned LimitOfTeams = 4, LimitOfLaunch = 11;

/// A function with the region's parameters that stops at `Teams`, and returns its limit.
Function *makeLimitFunction(Function &Region, CallInst &Teams) {
  auto *Signature = FunctionType::get(Teams.getArgOperand(LimitOfTeams)->getType(),
                                      Region.getFunctionType()->params(), false);
  Function *Copy = Function::Create(Signature, GlobalValue::InternalLinkage,
                                    Region.getName() + "_thread_limit", Region.getParent());
  ValueToValueMapTy Copies;
  for (auto [Old, New] : zip(Region.args(), Copy->args()))
    Copies[&Old] = &New;
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Copy, &Region, Copies, CloneFunctionChangeType::LocalChangesOnly, Returns);
  stripDebugInfo(*Copy);
  auto *End = cast<CallInst>(Copies[&Teams]);
  BasicBlock *Last = End->getParent();
  Last->splitBasicBlock(End);
  Last->getTerminator()->eraseFromParent();
  IRBuilder<>(Last).CreateRet(End->getArgOperand(LimitOfTeams));
  removeUnreachableBlocks(*Copy);
  return Copy;
}

/// It must not leave the region half begun, with its private arrays allocated.
bool isOnlyAnExpression(Function &F) {
  return none_of(instructions(F), [](Instruction &I) {
    auto *Return = dyn_cast<ReturnInst>(&I);
    return (Return && !Return->getReturnValue()) || asCallTo(I, "malloc");
  });
}

bool passLimit(const Launch &Kernel) {
  SmallVector<CallInst *> Teams = callsTo(Kernel.region(), "__kmpc_push_num_teams_51");
  auto *Arguments = dyn_cast<AllocaInst>(Kernel.Request.getArgOperand(Launch::Arguments));
  if (Teams.size() != 1 || !Arguments || Kernel.hasThreadLimit() ||
      match(Teams[0]->getArgOperand(LimitOfTeams), PatternMatch::m_Zero()))
    return false;
  Function *Limit = makeLimitFunction(Kernel.region(), *Teams[0]);
  if (!isOnlyAnExpression(*Limit)) {
    Limit->eraseFromParent();
    return false;
  }
  IRBuilder<> B(&Kernel.Request);
  Value *Threads = B.CreateCall(Limit, SmallVector<Value *>(Kernel.Fallback.args()));
  B.CreateStore(Threads,
                B.CreateStructGEP(Arguments->getAllocatedType(), Arguments, LimitOfLaunch));
  Kernel.Request.setArgOperand(Launch::ThreadLimit, Threads);
  return true;
}

} // namespace

bool repairThreadLimits(Module &M) { return count_if(launchesIn(M), passLimit); }

} // namespace teamstack
