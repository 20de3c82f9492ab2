// Warnings for what flang leaves out of the device's code. It passes the runtime no chunk size, so
// iterations go round the teams and threads one at a time, which changes the answer of a kernel
// that asks where it runs. And it deletes a `single` that has `copyprivate`, with all that is in
// it.
// Version 21 reduces the address of a descriptor, in place of the value behind it.

#include "fortran_host.h"

namespace teamstack {
namespace {

/// The routine that would show where this call's chunks went, if it has chunks of more than one.
StringRef witnessOf(CallInst &Call) {
  enum : uint16_t { Static = 34, ChunksOfTeams = 91, BlocksOfTeams = 92 };
  if (!asCallTo(Call, "__kmpc_for_static_init_") && !asCallTo(Call, "__kmpc_dispatch_init_") &&
      !asCallTo(Call, "__kmpc_dist_for_static_init_"))
    return "";
  auto *Kind = dyn_cast<ConstantInt>(Call.getArgOperand(static_init::Schedule));
  auto *Chunk = dyn_cast<ConstantInt>(Call.getArgOperand(Call.arg_size() - 1));
  if (!Kind || Kind->equalsInt(Static) || Kind->equalsInt(BlocksOfTeams) ||
      (Chunk && Chunk->getSExtValue() <= 1))
    return "";
  return Kind->equalsInt(ChunksOfTeams) ? "omp_get_team_num" : "omp_get_thread_num";
}

bool showsChunks(CallInst *Loop) {
  StringRef Witness = witnessOf(*Loop);
  return !Witness.empty() && any_of(callsFrom(*Loop->getFunction()),
                                    [&](CallInst *Call) { return asCallTo(*Call, Witness); });
}

/// The copies that flang makes for `workshare` are named otherwise, and survive.
bool isCopyprivate(CallInst *Call) {
  constexpr unsigned Assignment = 4;
  return asCallTo(*Call, "__kmpc_copyprivate") &&
         Call->getArgOperand(Assignment)->getName().starts_with("_copy_");
}

bool reducesDescriptor(CallInst *Call) {
  constexpr unsigned Combiner = 5;
  auto *Combine = asCallTo(*Call, "__kmpc_reduce")
                      ? dyn_cast<Function>(Call->getArgOperand(Combiner))
                      : nullptr;
  return Combine && any_of(instructions(*Combine), [](Instruction &I) {
           return isa<AllocaInst>(I) && isDescriptor(cast<AllocaInst>(I).getAllocatedType());
         });
}

} // namespace

bool warnOfDroppedCode(Module &M) {
  for (const Launch &Kernel : launchesIn(M)) {
    SmallVector<CallInst *> Calls = callsFrom(Kernel.region());
    if (any_of(Calls, showsChunks))
      warnAt(Kernel.place(),
             "on a GPU, flang drops the chunk size of schedule and dist_schedule, so this "
             "kernel's iterations run on other threads or teams than it asks for. Write a "
             "loop over the chunks, with a plain loop inside it");
    if (any_of(Calls, isCopyprivate))
      warnAt(Kernel.place(),
             "this kernel has a `single` with copyprivate, which flang leaves out on a "
             "GPU. Assign a shared variable in the `single`, and copy it afterwards");
    if (!TEAMSTACK_REDUCES_DESCRIPTORS && any_of(Calls, reducesDescriptor))
      warnAt(Kernel.place(), "on a GPU, flang 21 cannot reduce an array, a pointer or an "
                             "allocatable. Reduce a plain scalar, or use flang 22");
  }
  return false;
}

} // namespace teamstack
