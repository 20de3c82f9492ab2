// nvlink refuses a kernel that may call a function with more registers than the kernel's thread
// limit leaves. It takes every function whose address is used for a callee of every call through a
// pointer, so one kernel's `thread_limit(1024)` can break the link for another kernel's region.
// ptxas knows nothing of callers, so it is told each function's limit.

#include "repairs.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InlineAsm.h"

namespace teamstack {
namespace {

constexpr unsigned MostRegisters = 255, RegistersOfLargestTeam = 64;
/// The pragma is undocumented, but like any pragma it cannot change what the code does.
constexpr StringLiteral Pragma = ".pragma \"local_maxnreg ";

/// A team's 65,536 registers are dealt to four warps at a time, in eights.
unsigned registersOf(const Function &Kernel) {
  unsigned Threads = 0;
  if (Kernel.getFnAttribute("nvvm.maxntid").getValueAsString().getAsInteger(10, Threads) ||
      Threads == 0)
    return MostRegisters;
  return alignDown(65536 / alignTo(Threads, 128), 8);
}

SetVector<Function *> calleesOf(Function &Kernel) {
  SetVector<Function *> Reached;
  Reached.insert(&Kernel);
  bool HasPointerCall = false;
  for (unsigned Next = 0; Next < Reached.size(); ++Next)
    for (Instruction &I : instructions(*Reached[Next])) {
      auto *Call = dyn_cast<CallInst>(&I);
      if (Call && Call->getCalledFunction())
        Reached.insert(Call->getCalledFunction());
      else if (Call && !Call->isInlineAsm() && !std::exchange(HasPointerCall, true))
        for (Function &F : *Kernel.getParent())
          if (F.hasAddressTaken())
            Reached.insert(&F);
    }
  return Reached;
}

/// The runtime's own functions bring theirs.
bool hasLimit(Function &F) {
  return any_of(instructions(F), [](Instruction &I) {
    auto *Call = dyn_cast<CallInst>(&I);
    return Call && Call->isInlineAsm() &&
           cast<InlineAsm>(Call->getCalledOperand())->getAsmString().starts_with(Pragma);
  });
}

void limit(Function &F, unsigned Registers) {
  if (F.isDeclaration() || F.hasKernelCallingConv() || hasLimit(F))
    return;
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false),
                              (Pragma + Twine(Registers) + "\";").str(), "", true));
}

} // namespace

bool limitRegisters(Module &M) {
  MapVector<Function *, unsigned> Limits;
  for (Function &Kernel : M)
    if (unsigned Limit = registersOf(Kernel);
        Kernel.hasKernelCallingConv() && Limit < MostRegisters)
      for (Function *F : calleesOf(Kernel)) {
        unsigned &Lowest = Limits.try_emplace(F, Limit).first->second;
        Lowest = std::min(Lowest, Limit);
      }
  for (auto [F, Limit] : Limits)
    limit(*F, Limit);
  return !Limits.empty();
}

/// A link with no kernels in it compiles libraries for files that are already assembled. Their
/// teams may be of any size.
bool limitLibraryRegisters(Module &M) {
  if (!M.getTargetTriple().isNVPTX() || any_of(M, std::mem_fn(&Function::hasKernelCallingConv)))
    return false;
  for (Function &F : M)
    limit(F, RegistersOfLargestTeam);
  return true;
}

} // namespace teamstack
