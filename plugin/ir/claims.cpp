// Things that earlier passes note of the code, and that OpenMPOpt makes false or misreads.

#include "repairs.h"

namespace teamstack {

// A call is marked `tail` if it touches nothing on its caller's stack. OpenMPOpt then moves a
// globalized local there and leaves the marks, so the stores that the callee reads are deleted.
bool forbidTailCalls(Function &F) {
  constexpr StringLiteral Allocate = "__kmpc_alloc_shared";
  if (!F.getParent()->getFunction(Allocate) || callsTo(F, Allocate).empty())
    return false;
  bool Changed = !F.hasFnAttribute("disable-tail-calls");
  F.addFnAttr("disable-tail-calls", "true");
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Call->getTailCallKind() == CallInst::TCK_Tail) {
      Call->setTailCall(false);
      Changed = true;
    }
  return Changed;
}

// When a function touches only what its arguments point to, and those are always globals, OpenMPOpt
// takes a call of it to touch neither, and deletes it. Later passes work the claim out again.
bool forgetArgumentEffects(Function &F) {
  MemoryEffects Effects = F.getMemoryEffects();
  ModRefInfo Elsewhere = Effects.getModRef(IRMemLocation::Other);
  if (F.isDeclaration() || (Effects.getModRef(IRMemLocation::ArgMem) | Elsewhere) == Elsewhere)
    return false;
  F.setMemoryEffects(MemoryEffects(Effects.getModRef()));
  return true;
}

namespace {

// A harmless call that is hoisted above a test for null keeps its `nonnull`, which then says only
// that its result may be poison. LLVM 23's OpenMPOpt takes it for a fact about the pointer.
bool forgetNonNull(Function &F) {
  bool Changed = false;
  if (F.isSpeculatable())
    for (User *U : F.users())
      if (auto *Call = dyn_cast<CallInst>(U))
        for (unsigned Index = 0; Index < Call->arg_size(); ++Index) {
          Changed |= Call->paramHasAttr(Index, Attribute::NonNull);
          Call->removeParamAttr(Index, Attribute::NonNull);
        }
  return Changed;
}

} // namespace

bool dropRiskyClaims(Module &M) {
  bool Changed = false;
  for (Function &F : M)
    for (auto Drop : {forbidTailCalls, forgetArgumentEffects, forgetNonNull})
      Changed |= Drop(F);
  return Changed;
}

} // namespace teamstack
