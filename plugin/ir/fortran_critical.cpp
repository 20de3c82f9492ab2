// flang's `critical` works on neither vendor. Its lock has a name that ptxas refuses, and on AMD
// the lanes that wait for the lock keep the one that holds it from going on. So the lock gets
// clang's name for it, and the lanes of a warp enter one at a time.

#include "fortran.h"

#include "llvm/ADT/DepthFirstIterator.h"

namespace teamstack {
namespace {

constexpr unsigned Lock = 2;

/// The call that leaves the construct. No construct of the same name can be nested in it.
CallInst *exitOf(CallInst &Enter) {
  for (BasicBlock *Block : depth_first(Enter.getParent()))
    for (Instruction &I : make_range(
             Block == Enter.getParent() ? Enter.getIterator() : Block->begin(), Block->end()))
      if (CallInst *Exit = asCallTo(I, "__kmpc_end_critical");
          Exit && Exit->getArgOperand(Lock) == Enter.getArgOperand(Lock))
        return Exit;
  return nullptr;
}

/// No value is used beyond the construct that makes it, since flang keeps its variables in memory.
void takeTurns(CallInst &Enter, CallInst &Exit) {
  BasicBlock *Before = Enter.getParent();
  BasicBlock *Head = Before->splitBasicBlock(&Enter, "turn");
  BasicBlock *Body = Head->splitBasicBlock(&Enter, "turn.own");
  BasicBlock *Latch = Exit.getParent()->splitBasicBlock(Exit.getNextNode(), "turn.end");
  BasicBlock *After = Latch->splitBasicBlock(Latch->begin(), "turns.end");

  IRBuilder<> B(Before->getTerminator());
  Value *Lanes = callRuntime(B, "__kmpc_warp_active_thread_mask", B.getInt64Ty(), {});
  Value *Thread = callRuntime(B, "__kmpc_get_hardware_thread_id_in_block", B.getInt32Ty(), {});
  Value *Lane = B.CreateURem(Thread, callRuntime(B, "__kmpc_get_warp_size", B.getInt32Ty(), {}));
  Value *Own = B.CreateShl(B.getInt64(1), B.CreateZExt(Lane, B.getInt64Ty()));

  Head->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Head);
  PHINode *Waiting = B.CreatePHI(B.getInt64Ty(), 2);
  Value *Next = B.CreateAnd(Waiting, B.CreateNeg(Waiting));
  B.CreateCondBr(B.CreateICmpEQ(Next, Own), Body, Latch);

  Latch->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Latch);
  callRuntime(B, "__kmpc_syncwarp", B.getVoidTy(), Lanes);
  Value *Rest = B.CreateXor(Waiting, Next);
  B.CreateCondBr(B.CreateIsNull(Rest), After, Head);
  Waiting->addIncoming(Lanes, Before);
  Waiting->addIncoming(Rest, Latch);
}

} // namespace

bool repairFortranCritical(Module &M) {
  SmallVector<CallInst *> Entries;
  if (isFlangs(M))
    Entries = callsTo(M, "__kmpc_critical");
  for (CallInst *Enter : Entries) {
    Value *Variable = Enter->getArgOperand(Lock)->stripPointerCasts();
    if (StringRef Name = Variable->getName(); Name.consume_front(".") && Name.consume_back(".var"))
      Variable->setName("_" + Name.str() + "$var");
    if (CallInst *Exit = exitOf(*Enter))
      takeTurns(*Enter, *Exit);
  }
  return !Entries.empty();
}

} // namespace teamstack
