// Below OpenMP 5.1, its default, flang launches `target teams` without its `thread_limit`. A
// constant still reaches the host runtime, among the kernel's settings.
//
// The host's copy of the region usually starts by working the limit out, so that much of it is run
// before the launch. Beside `num_teams` it does not, and only the device's code shows that there
// was a limit. So the host's module lists such launches, and the device's compilation reads that
// list.

#include "fortran_host.h"
#include "kernel.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

namespace teamstack {
namespace {

constexpr unsigned NumberOfTeams = 3, LimitOfTeams = 4, LimitOfLaunch = 11;
constexpr StringLiteral Unlimited = "teamstack.unlimited";
constexpr StringLiteral Warning =
    "flang launches this kernel without its thread_limit, so the teams may be larger. Write "
    "`target` and `teams` as two directives, or compile with -fopenmp-version=52";

bool isZero(Value *Number) {
  auto *Known = dyn_cast<ConstantInt>(Number);
  return Known && Known->isZero();
}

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

/// On the device, a `num_threads` that is no constant looks the same as such a limit.
void noteUnlimited(const Launch &Kernel) {
  if (any_of(callsFrom(Kernel.region()),
             [](CallInst *Call) { return asCallTo(*Call, "__kmpc_push_num_threads"); }))
    return;
  LLVMContext &Context = Kernel.Request.getContext();
  Metadata *Note[] = {MDString::get(Context, Kernel.region().getName()),
                      MDString::get(Context, Kernel.place())};
  Kernel.Request.getModule()->getOrInsertNamedMetadata(Unlimited)->addOperand(
      MDNode::get(Context, Note));
}

bool passLimit(const Launch &Kernel) {
  SmallVector<CallInst *> Teams = callsTo(Kernel.region(), "__kmpc_push_num_teams_51");
  auto *Arguments = dyn_cast<AllocaInst>(Kernel.Request.getArgOperand(Launch::Arguments));
  if (Teams.size() != 1 || !Arguments || !isZero(Kernel.Request.getArgOperand(Launch::ThreadLimit)))
    return false;
  if (isZero(Teams[0]->getArgOperand(LimitOfTeams))) {
    if (!isZero(Teams[0]->getArgOperand(NumberOfTeams)))
      noteUnlimited(Kernel);
    return false;
  }
  Function *Limit = makeLimitFunction(Kernel.region(), *Teams[0]);
  if (!isOnlyAnExpression(*Limit)) {
    Limit->eraseFromParent();
    warnAt(Kernel.place(), Warning);
    return false;
  }
  IRBuilder<> B(&Kernel.Request);
  Value *Threads = B.CreateCall(Limit, SmallVector<Value *>(Kernel.Fallback.args()));
  B.CreateStore(Threads,
                B.CreateStructGEP(Arguments->getAllocatedType(), Arguments, LimitOfLaunch));
  Kernel.Request.setArgOperand(Launch::ThreadLimit, Threads);
  return true;
}

/// The host's module for the same file, which the driver names to the device's compilation.
std::unique_ptr<Module> hostModule(LLVMContext &Context) {
  auto Command = MemoryBuffer::getFileAsStream("/proc/self/cmdline");
  if (!Command)
    return nullptr;
  StringRef FromFlag = (*Command)->getBuffer().split("-fopenmp-host-ir-file-path").second;
  SMDiagnostic Ignored;
  StringRef File = FromFlag.split('\0').second.split('\0').first;
  return File.empty() ? nullptr : getLazyIRFileModule(File, Ignored, Context);
}

} // namespace

bool repairThreadLimits(Module &M) { return count_if(launchesIn(M), passLimit); }

bool warnOfThreadLimits(Module &M) {
  SmallVector<StringRef> Limited;
  for (CallInst *Start : callsTo(M, "__kmpc_target_init"))
    if (KernelSettings(*Start).get(KernelSettings::MaxThreads) == 0)
      Limited.push_back(Start->getFunction()->getName());
  LLVMContext Context;
  std::unique_ptr<Module> Host = Limited.empty() || !isFlangs(M) ? nullptr : hostModule(Context);
  if (NamedMDNode *Notes = Host ? Host->getNamedMetadata(Unlimited) : nullptr)
    for (MDNode *Note : Notes->operands())
      if (is_contained(Limited, cast<MDString>(Note->getOperand(0))->getString()))
        warnAt(cast<MDString>(Note->getOperand(1))->getString(), Warning);
  return false;
}

} // namespace teamstack
