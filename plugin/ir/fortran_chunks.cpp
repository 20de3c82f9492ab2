// flang passes the device's runtime no chunk size, so iterations go round the teams and threads one
// at a time. That changes the answer of a kernel that asks where it runs.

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

} // namespace

bool warnOfChunks(Module &M) {
  for (const Launch &Kernel : launchesIn(M))
    if (any_of(callsFrom(Kernel.region()), showsChunks))
      warnAt(Kernel.place(),
             "on a GPU, flang drops the chunk size of schedule and dist_schedule, so this "
             "kernel's iterations run on other threads or teams than it asks for. Write a "
             "loop over the chunks, with a plain loop inside it");
  return false;
}

} // namespace teamstack
