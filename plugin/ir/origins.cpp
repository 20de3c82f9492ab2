#include "origins.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

namespace teamstack {
namespace {

/// A list that is linked through locals would otherwise be followed for ever.
constexpr unsigned MostLoads = 4;
/// A region's first parameters are thread ids.
constexpr unsigned FirstCapture = 2;

/// What a fork passes as one of its region's parameters, or null.
Value *captured(CallInst &Fork, unsigned Index) {
  const DataLayout &Layout = Fork.getDataLayout();
  Value *List = getUnderlyingObject(Fork.getArgOperand(parallel::Arguments));
  for (Instruction *I = Fork.getPrevNode(); I; I = I->getPrevNode())
    if (auto *Store = dyn_cast<StoreInst>(I)) {
      int64_t Offset = 0;
      Value *Base = GetPointerBaseWithConstantOffset(Store->getPointerOperand(), Offset, Layout);
      if (getUnderlyingObject(Base) == List && Offset == int64_t{Index} * 8)
        return Store->getValueOperand();
    }
  return nullptr;
}

/// Gives a parameter that is passed by value a local of its own.
AllocaInst *copyToLocal(Argument &Parameter) {
  Function &F = *Parameter.getParent();
  Type *Ty = Parameter.getParamByValType();
  Align Alignment = Parameter.getParamAlign().valueOrOne();
  Value *Copy = newLocal(F, Ty, std::max(Alignment, F.getDataLayout().getABITypeAlign(Ty)));
  Parameter.replaceAllUsesWith(Copy);
  IRBuilder<> B(cast<Instruction>(Copy)->getNextNode());
  B.CreateMemCpy(Copy, Alignment, &Parameter, Alignment, F.getDataLayout().getTypeAllocSize(Ty));
  return cast<AllocaInst>(Copy->stripPointerCasts());
}

} // namespace

SmallVector<CallInst *> forksOf(Function &F) {
  SmallVector<CallInst *> Forks;
  for (User *U : F.users())
    if (auto *I = dyn_cast<Instruction>(U); I && asCallTo(*I, parallel::Name))
      Forks.push_back(cast<CallInst>(I));
  return Forks;
}

Origins reachedBy(CallInst &Fork) {
  Origins Found;
  Found.followCaptures(Fork.getArgOperand(parallel::Arguments));
  return Found;
}

void Origins::followCaptures(Value *Captures) {
  for (unsigned Loads : {1, 2, 3})
    follow(Captures, Loads);
}

void Origins::follow(Value *Pointer, unsigned Loads, unsigned Steps) {
  for (add({Pointer, Loads, false}); !Open.empty() && Steps != 0; --Steps)
    step(Open.pop_back_val());
  IsIncomplete |= !Open.empty();
}

void Origins::add(Trail Next) {
  if (!Next.Pointer->getType()->isPointerTy())
    return;
  IsIncomplete |= Next.Loads > MostLoads;
  SmallVector<const Value *> Objects;
  if (Next.Loads <= MostLoads)
    getUnderlyingObjects(Next.Pointer, Objects, nullptr, 0);
  for (const Value *Object : Objects) {
    Next.Pointer = const_cast<Value *>(Object);
    if (Seen.insert({Next.Pointer, Next.Loads * 2 + Next.IsShared}).second)
      Open.push_back(Next);
  }
}

void Origins::step(Trail Here) {
  Value *Object = Here.Pointer;
  auto *Parameter = dyn_cast<Argument>(Object);
  bool IsGlobalized =
      isa<Instruction>(Object) && asCallTo(*cast<Instruction>(Object), "__kmpc_alloc_shared");
  bool IsLocal = isa<AllocaInst>(Object) || (Parameter && Parameter->hasByValAttr());
  if ((IsLocal || IsGlobalized) && Here.Loads != 0)
    addStoredIn(Object, Here);
  else if (IsLocal)
    Locals.insert(Object);
  else if (IsGlobalized) {
    Globalized.insert(cast<CallInst>(Object));
    MayBeUnshared |= !Here.IsShared;
  }

  if (auto *Load = dyn_cast<LoadInst>(Object))
    add({Load->getPointerOperand(), Here.Loads + 1, Here.IsShared});
  else if (Parameter && (!IsLocal || Here.Loads != 0))
    addCallers(*Parameter, Here);
  else if (isa<CallBase>(Object) && !IsGlobalized)
    IsIncomplete = true;
}

void Origins::addStoredIn(Value *Place, Trail Here) {
  for (User *U : Place->users()) {
    if (auto *Store = dyn_cast<StoreInst>(U); Store && Store->getPointerOperand() == Place)
      add({Store->getValueOperand(), Here.Loads - 1, Here.IsShared});
    else if (auto *Copy = dyn_cast<MemTransferInst>(U); Copy && Copy->getRawDest() == Place)
      add({Copy->getRawSource(), Here.Loads, Here.IsShared});
    else if (isa<GetElementPtrInst, AddrSpaceCastInst>(U))
      addStoredIn(U, Here);
    // A constructor, say, may put anything there.
    else if (auto *Call = dyn_cast<CallInst>(U))
      IsIncomplete |= !asCallTo(*Call, "llvm.") && !asCallTo(*Call, "__kmpc_");
  }
}

void Origins::addCallers(Argument &Parameter, Trail Here) {
  Function &F = *Parameter.getParent();
  unsigned Index = Parameter.getArgNo();
  // A kernel's arguments are the host's, and lead to no stack.
  if (F.hasKernelCallingConv())
    return;
  if (!F.hasLocalLinkage()) {
    IsIncomplete = true;
    if (Here.Loads == 0)
      Parameters.insert(&Parameter);
  }
  SmallVector<CallInst *> Forks = forksOf(F);
  for (CallInst *Fork : Forks)
    if (Value *Passed = Index < FirstCapture ? nullptr : captured(*Fork, Index - FirstCapture))
      add({Passed, Here.Loads, true});
  // A region's other caller is its wrapper, which passes the same.
  if (Forks.empty())
    for (User *U : F.users()) {
      auto *Call = dyn_cast<CallInst>(U);
      if (Call && Call->getCalledFunction() == &F)
        add({Call->getArgOperand(Index), Here.Loads, Here.IsShared});
      else
        IsIncomplete = true;
    }
}

bool Origins::globalizeLocals(function_ref<bool(Function &)> IsWanted) {
  bool Changed = false;
  for (Value *Found : Locals.takeVector()) {
    auto *Parameter = dyn_cast<Argument>(Found);
    if (!IsWanted(Parameter ? *Parameter->getParent() : *cast<AllocaInst>(Found)->getFunction()))
      continue;
    AllocaInst *Local = Parameter ? copyToLocal(*Parameter) : cast<AllocaInst>(Found);
    if (canGlobalize(*Local))
      globalize(*Local);
    Changed = true;
  }
  return Changed;
}

} // namespace teamstack
