// A pass plugin for clang and flang. It mends the code of valid OpenMP programs where the runtime
// alone is told too little to give the right answer.

#include "fortran.h"
#include "repairs.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include TEAMSTACK_PASS_PLUGIN_HEADER

namespace teamstack {
namespace {

bool isDeviceCode(const Module &M) {
  const Triple &Target = M.getTargetTriple();
  return (Target.isNVPTX() || Target.isAMDGCN()) && M.getModuleFlag("openmp-device");
}

bool isFortranHostCode(const Module &M) {
  return isFlangs(M) && M.getModuleFlag("openmp") && !M.getModuleFlag("openmp-device");
}

using Repair = bool (*)(Module &);

/// Kernels change their mode before locals are globalized, and atomics wait for that to be settled.
constexpr Repair DeviceRepairs[] = {
    warnOfDoubts,         repairMembers,          repairOptionals,
    repairFortranAtomics, repairFortranCritical,  applyNotes,
    repairTeamsLoops,     repairLastprivate,      repairDoacross,
    repairCopyprivate,    repairFortranFrees,     repairSharedLocals,
    repairFortranLoops,   repairTaskPrivates,     repairFortranRegions,
    repairStatics,        repairReductions,       repairFortranReductions,
    repairTasks,          repairLibraryConstants, repairReturnedObjects,
    repairBroadcasts,     repairAtomics};
constexpr Repair FortranHostRepairs[] = {repairCharacters,   repairSections,    repairObjects,
                                         repairThreadLimits, warnOfDroppedCode, noteDoubts,
                                         noteMembers,        noteOptionals};

struct Repairs : PassInfoMixin<Repairs> {
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    ArrayRef<Repair> Wanted;
    if (isDeviceCode(M))
      Wanted = DeviceRepairs;
    else if (isFortranHostCode(M))
      Wanted = FortranHostRepairs;
    // IR that is compiled a second time may have been optimized in between.
    constexpr StringLiteral Done = "teamstack.repaired";
    if (Wanted.empty() || M.getNamedMetadata(Done))
      return PreservedAnalyses::all();
    M.getOrInsertNamedMetadata(Done);
    bool Changed = false;
    for (Repair Next : Wanted)
      Changed |= Next(M);
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

struct AfterOpenMPOpt : PassInfoMixin<AfterOpenMPOpt> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (!isDeviceCode(*F.getParent()))
      return PreservedAnalyses::all();
    auto Aliases = [&]() -> AAResults & { return Analyses.getResult<AAManager>(F); };
    bool Changed = repairGuards(F, Aliases);
    Changed |= repairPrivateParameters(F);
    Changed |= repairLateAtomics(F);
    // OpenMPOpt has further turns.
    Changed |= forbidTailCalls(F);
    Changed |= forgetArgumentEffects(F);
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

struct Finish : PassInfoMixin<Finish> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    bool Changed = dropIdleClient(M);
    Changed |= limitRegisters(M);
    Changed |= limitLibraryRegisters(M);
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

template <bool (*Edit)(Module &)> struct OnDevice : PassInfoMixin<OnDevice<Edit>> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return isDeviceCode(M) && Edit(M) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

/// Around the optimizer, both for a file and at the link.
void registerDisguises(PassBuilder &Builder) {
  auto PutOn = [](ModulePassManager &Passes, OptimizationLevel Level) {
    if (Level == OptimizationLevel::O0)
      return;
    Passes.addPass(OnDevice<dropRiskyClaims>());
    Passes.addPass(OnDevice<forkRecursiveFrees>());
    if (TEAMSTACK_MISREADS_TABLES)
      Passes.addPass(OnDevice<hideTables>());
  };
  auto TakeOff = [](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
    if (Level == OptimizationLevel::O0)
      return;
    Passes.addPass(OnDevice<joinRecursiveFrees>());
    if (TEAMSTACK_MISREADS_TABLES) {
      Passes.addPass(OnDevice<revealTables>());
      Passes.addPass(GlobalDCEPass());
    }
  };
  Builder.registerPipelineStartEPCallback(PutOn);
  Builder.registerOptimizerLastEPCallback(TakeOff);
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(PutOn);
  Builder.registerFullLinkTimeOptimizationLastEPCallback(TakeOff);
}

void registerRepairs(PassBuilder &Builder) {
  // For a link that spells its passes out, as `teamstack cc` does at -O0.
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "teamstack-finish")
          Passes.addPass(Finish());
        return Name == "teamstack-finish";
      });
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(AfterOpenMPOpt()); });
  // At -O1 the link has no peephole passes, and inlines nothing.
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(createModuleToFunctionPassAdaptor(AfterOpenMPOpt()));
        Passes.addPass(Finish());
      });
  // NVIDIA code that is assembled file by file meets no later pass.
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase Phase) {
        if (Phase == ThinOrFullLTOPhase::None)
          Passes.addPass(OnDevice<limitRegisters>());
      });
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) { Passes.addPass(Repairs()); });
  registerDisguises(Builder);
}

} // namespace
} // namespace teamstack

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Teamstack", LLVM_VERSION_STRING, teamstack::registerRepairs};
}
