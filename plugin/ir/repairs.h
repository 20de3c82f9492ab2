// The repairs, and what they share. Each sees a GPU module as the front end left it, before any
// optimization, and returns whether it changed anything. Each leaves alone a shape that it does not
// know, and the runtime then does what it can without help.
#pragma once

#include "versions.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"

namespace llvm {
class AAResults;
}

namespace teamstack {
using namespace llvm;

bool applyNotes(Module &M);
bool repairAtomics(Module &M);
bool repairBroadcasts(Module &M);
bool repairCopyprivate(Module &M);
bool repairDoacross(Module &M);
bool repairFortranAtomics(Module &M);
bool repairFortranCritical(Module &M);
bool repairFortranFrees(Module &M);
bool repairFortranLoops(Module &M);
bool repairFortranReductions(Module &M);
bool repairFortranRegions(Module &M);
bool repairLastprivate(Module &M);
bool repairLibraryConstants(Module &M);
bool repairMembers(Module &M);
bool repairOptionals(Module &M);
bool repairReductions(Module &M);
bool repairReturnedObjects(Module &M);
bool repairSharedLocals(Module &M);
bool repairStatics(Module &M);
bool repairTaskPrivates(Module &M);
bool repairTasks(Module &M);
bool repairTeamsLoops(Module &M);
bool warnOfDoubts(Module &M);

// These see flang's code for the host instead, and warn of what they cannot mend.
bool noteDoubts(Module &M);
bool noteMembers(Module &M);
bool noteOptionals(Module &M);
bool repairCharacters(Module &M);
bool repairObjects(Module &M);
bool repairSections(Module &M);
bool repairThreadLimits(Module &M);
bool warnOfDroppedCode(Module &M);

// Unlike the others, these run between the optimizer's passes.
bool repairPrivateParameters(Function &F);
bool dropRiskyClaims(Module &M);
bool forbidTailCalls(Function &F);
bool forgetArgumentEffects(Function &F);
bool repairLateAtomics(Function &F);
bool dropIdleClient(Module &M);
bool limitRegisters(Module &M);
bool limitLibraryRegisters(Module &M);
bool repairGuards(Function &F, function_ref<AAResults &()> Aliases);

// The first of each pair keeps something from OpenMPOpt, and the second undoes that at the end.
bool forkRecursiveFrees(Module &M);
bool joinRecursiveFrees(Module &M);
bool hideTables(Module &M);
bool revealTables(Module &M);

/// The numbers of those address spaces, on both vendors.
constexpr unsigned SharedMemory = 3, PrivateMemory = 5;

// Arguments of the runtime's entry points, by position.
namespace parallel {
constexpr StringLiteral Name = TEAMSTACK_PARALLEL;
enum { Condition = 2, Body = 5, Wrapper = 6, Arguments = 7, Count = 8 };
} // namespace parallel
namespace static_init {
enum { Location, Thread, Schedule, IsLast, Lower, Upper, Stride, Step, Chunk };
}

/// `I` as a direct call of a function whose name starts with `Prefix`, or null.
inline CallInst *asCallTo(Instruction &I, StringRef Prefix) {
  auto *Call = dyn_cast<CallInst>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && Callee->getName().starts_with(Prefix) ? Call : nullptr;
}

inline SmallVector<CallInst *> callsTo(Function &F, StringRef Prefix) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (CallInst *Call = asCallTo(I, Prefix))
      Calls.push_back(Call);
  return Calls;
}

inline SmallVector<CallInst *> callsTo(Module &M, StringRef Prefix) {
  SmallVector<CallInst *> Calls;
  for (Function &Callee : M)
    if (Callee.getName().starts_with(Prefix))
      for (User *U : Callee.users())
        if (auto *Call = dyn_cast<CallInst>(U); Call && Call->getCalledFunction() == &Callee)
          Calls.push_back(Call);
  return Calls;
}

/// What `I` branches on, or null if it is not a conditional branch.
inline Value *conditionOf(Instruction &I) {
  bool IsBranch = I.isTerminator() && !isa<SwitchInst, InvokeInst>(I) && I.getNumSuccessors() == 2;
  return IsBranch ? I.getOperand(0) : nullptr;
}

/// Calls the runtime, declaring the function if the module has not.
inline CallInst *callRuntime(IRBuilder<> &B, const Twine &Name, Type *Result,
                             ArrayRef<Value *> Arguments) {
  SmallVector<Type *> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  Module *M = B.GetInsertBlock()->getModule();
  CallInst *Call = B.CreateCall(
      M->getOrInsertFunction(Name.str(), FunctionType::get(Result, Types, false)), Arguments);
  Call->setConvergent();
  // The runtime may be inlined here, and inlining needs a place in the source.
  if (DISubprogram *Scope = Call->getFunction()->getSubprogram(); Scope && !Call->getDebugLoc())
    Call->setDebugLoc(DILocation::get(B.getContext(), 0, 0, Scope));
  return Call;
}

/// Tests whether a generic pointer leads to the thread's own stack.
inline Value *isPrivate(IRBuilder<> &B, Value *Pointer) {
  bool IsAmd = B.GetInsertBlock()->getModule()->getTargetTriple().isAMDGCN();
  Intrinsic::ID Test = Intrinsic::nvvm_isspacep_local;
  if (IsAmd)
    Test = Intrinsic::amdgcn_is_private;
  return B.CreateIntrinsic(Test, {}, B.CreateAddrSpaceCast(Pointer, B.getPtrTy()));
}

/// A new local of `F`, as a generic pointer.
inline Value *newLocal(Function &F, Type *Ty, Align Alignment = Align(8)) {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  AllocaInst *Local = B.CreateAlloca(Ty);
  Local->setAlignment(Alignment);
  return B.CreateAddrSpaceCast(Local, B.getPtrTy());
}

/// Whether each use of this pointer could take a generic one.
bool acceptsGenericPointer(Value &Pointer);

/// Erases `Old`, which `acceptsGenericPointer`.
void replacePointer(Instruction &Old, Value &New);

struct SharedBlock {
  /// What `__kmpc_free_shared` must get.
  CallInst *Block;
  Value *Size;
  /// The aligned address.
  Value *Start;
};

/// Allocates from the runtime's stack.
SharedBlock allocateShared(IRBuilder<> &B, Value *Bytes, Align Alignment);

/// Frees a block wherever its function ends, after what is already freed there.
void freeAtExits(CallInst &Block, Value &Size);

/// Whether each call of its function makes this local exactly once.
bool isMadeOnce(Instruction &Local);

/// Whether `globalize` can move this local.
bool canGlobalize(AllocaInst &Local);

/// Moves a local from its thread's private stack to the runtime's, which the whole team can reach.
void globalize(AllocaInst &Local);
} // namespace teamstack
