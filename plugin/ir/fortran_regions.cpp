// A Fortran kernel with sequential code around its parallel regions.
//
// flang keeps what such a region shares on the private stack, and gives it no wrapper for workers
// to call, so it can only run on one thread. For `teams distribute` around one `parallel do`, flang
// instead marks the kernel as SPMD and guards nothing, so every thread runs the team's statements.
// flang 23 has workers and globalizes, but misses what a descriptor points to. All these become
// what clang would have written: a main thread, globalized variables, and workers.

#include "fortran.h"
#include "kernel.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/TargetParser/Triple.h"

namespace teamstack {
namespace {

constexpr int64_t LargestBlock = 1024;

/// The struct that a region takes its variables in, or null if it uses none.
StructType *argumentsOf(Function &Region) {
  if (Region.arg_size() == 3)
    for (User *U : Region.getArg(2)->users())
      if (auto *Field = dyn_cast<GetElementPtrInst>(U))
        return dyn_cast<StructType>(Field->getSourceElementType());
  return nullptr;
}

/// The region of a fork that flang wrote; else null.
Function *flangRegion(CallInst &Fork) {
  auto *Region = dyn_cast<Function>(Fork.getArgOperand(parallel::Body));
  bool IsFlangs = Region && Region->getName().contains("..omp_par") && Region->arg_size() <= 3;
  return IsFlangs ? Region : nullptr;
}

bool hasWrapper(CallInst &Fork) {
  return !isa<ConstantPointerNull>(Fork.getArgOperand(parallel::Wrapper));
}

/// That is right wherever the region's variables are. It gets a wrapper all the same, since
/// OpenMPOpt crashes on a main thread's region that has none.
void keepOnOneThread(CallInst &Fork) {
  if (!hasWrapper(Fork))
    Fork.setArgOperand(parallel::Wrapper, makeWrapper(*flangRegion(Fork)));
  Fork.setArgOperand(parallel::Condition, ConstantInt::get(Type::getInt32Ty(Fork.getContext()), 0));
}

/// The region's struct may be an outer function's, and known there by a private pointer, so the
/// workers get a copy.
void handToWorkers(CallInst &Fork) {
  Function &Region = *flangRegion(Fork);
  if (!hasWrapper(Fork) && Region.arg_size() == 3 && !Region.getArg(2)->use_empty()) {
    StructType *Fields = argumentsOf(Region);
    auto IsPrivate = [](Type *Ty) { return Ty->isPointerTy() && Ty->getPointerAddressSpace(); };
    if (!Fields || any_of(Fields->elements(), IsPrivate))
      return keepOnOneThread(Fork);
    IRBuilder<> B(&Fork);
    Value *List = Fork.getArgOperand(parallel::Arguments);
    Value *Size = B.getInt64(Region.getDataLayout().getTypeAllocSize(Fields));
    Value *Copy = allocateShared(B, Size, Align(1)).Block;
    B.CreateMemCpy(Copy, Align(8), B.CreateLoad(B.getPtrTy(), List), Align(8), Size);
    B.CreateStore(Copy, List);
    B.SetInsertPoint(Fork.getNextNode());
    callRuntime(B, "__kmpc_free_shared", B.getVoidTy(), {Copy, Size});
  }
  // Every thread reads a reduction's variable for nothing, which races with the one that sets it.
  for (Instruction &I : make_early_inc_range(instructions(Region)))
    if (auto *Load = dyn_cast<LoadInst>(&I); Load && Load->isSimple() && Load->use_empty())
      Load->eraseFromParent();
  if (!hasWrapper(Fork))
    Fork.setArgOperand(parallel::Wrapper, makeWrapper(Region));
}

class FortranKernel {
public:
  explicit FortranKernel(CallInst &Start) : Entry(*Start.getFunction()), Settings(Start) {}

  bool repair() {
    if (!Settings.wasWrittenForMainThread())
      return false;
    findSequentialCode();
    if (Forks.empty())
      return false;
    Settings.makeGeneric();
    keepMainThread();
    SmallVector<AllocaInst *> Shared = sharedLocals();
    if (!all_of(Shared, [](AllocaInst *Local) { return canGlobalize(*Local); })) {
      for (CallInst *Fork : Forks)
        keepOnOneThread(*Fork);
      return true;
    }
    // Arrays of run-time size come last in their functions, and so are freed first.
    for (AllocaInst *Local : reverse(Shared))
      globalize(*Local);
    for (CallInst *Fork : Forks)
      handToWorkers(*Fork);
    addMainWarp();
    return true;
  }

private:
  Function &Entry;
  KernelSettings Settings;
  SetVector<Function *> Sequential;
  SmallVector<CallInst *> Forks;

  /// The kernel, and the bodies of its teams, loops and tasks outside any region.
  void findSequentialCode() {
    Sequential.insert(&Entry);
    for (unsigned Next = 0; Next < Sequential.size(); ++Next)
      for (Instruction &I : instructions(*Sequential[Next])) {
        if (CallInst *Fork = asCallTo(I, parallel::Name)) {
          if (flangRegion(*Fork))
            Forks.push_back(Fork);
          continue;
        }
        for (Value *Operand : I.operands())
          if (auto *F = dyn_cast<Function>(Operand); F && belongsTo(*F, Entry))
            Sequential.insert(F);
      }
  }

  /// A struct of pointers with no name only ever carries an outlined function's arguments.
  static bool holdsArguments(const AllocaInst &Local) {
    auto *Fields = dyn_cast<StructType>(Local.getAllocatedType());
    return Fields && Fields->isLiteral() &&
           all_of(Fields->elements(), [](Type *Field) { return Field->isPointerTy(); });
  }

  /// The program's own variables are used through generic pointers, and flang's scratch is not.
  static bool hasGenericAddress(const AllocaInst &Local) {
    return Local.getAddressSpace() == 0 ||
           any_of(Local.users(), [](const User *U) { return isa<AddrSpaceCastInst>(U); });
  }

  /// Any local whose address gets out may reach a region, by a pointer or in a descriptor.
  SmallVector<AllocaInst *> sharedLocals() const {
    SmallVector<AllocaInst *> Locals;
    for (Function *F : Sequential)
      for (Instruction &I : instructions(*F))
        if (auto *Local = dyn_cast<AllocaInst>(&I); Local && !holdsArguments(*Local) &&
                                                    hasGenericAddress(*Local) &&
                                                    PointerMayBeCaptured(Local, true))
          Locals.push_back(Local);
    return Locals;
  }

  /// OpenMPOpt would have every thread build its own structs of arguments, and then use thread 0's.
  void keepMainThread() {
    for (CallInst *End : callsTo(Entry, "__kmpc_target_deinit")) {
      IRBuilder<> B(End);
      forbidSpmdRewrite(B);
    }
  }

  /// The host adds a warp for the main thread only as far as the kernel's limit allows.
  void addMainWarp() {
    bool HasWideWarps =
        Entry.getParent()->getTargetTriple().isAMDGCN() &&
        !Entry.getFnAttribute("target-features").getValueAsString().contains("+wavefrontsize32");
    int64_t Limit = Settings.get(KernelSettings::MaxThreads);
    if (Limit <= 0)
      return;
    Limit = std::min(Limit + (HasWideWarps ? 64 : 32), LargestBlock);
    Settings.set(KernelSettings::MaxThreads, Limit);
    for (Function &F : *Entry.getParent()) {
      if (!belongsTo(F, Entry) && !F.getName().starts_with((Entry.getName() + "_omp$").str()))
        continue;
      for (auto [Name, Prefix] : {std::pair("omp_target_thread_limit", ""),
                                  {"nvvm.maxntid", ""},
                                  {"amdgpu-flat-work-group-size", "1,"}})
        if (F.hasFnAttribute(Name))
          F.addFnAttr(Name, (Prefix + Twine(Limit)).str());
    }
  }
};

} // namespace

bool repairFortranRegions(Module &M) {
  bool Changed = false;
  for (CallInst *Start : callsTo(M, "__kmpc_target_init"))
    Changed |= FortranKernel(*Start).repair();
  // A procedure's arguments may be on the private stack of a caller that we cannot see.
  for (CallInst *Fork : callsTo(M, parallel::Name))
    if (flangRegion(*Fork) && !Fork->getFunction()->getName().starts_with("__omp_offloading_")) {
      keepOnOneThread(*Fork);
      Changed = true;
    }
  return Changed;
}

} // namespace teamstack
