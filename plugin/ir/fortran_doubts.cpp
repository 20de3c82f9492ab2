// Faults that show only when flang's code for the host is compared with its code for the device.
// The host notes the kernels that may have one.
//
// Beside `num_teams`, the host knows nothing of a `thread_limit` that is no constant. And the
// device loses the calls that give private variables their default values, unless it has others
// like them.

#include "fortran_host.h"
#include "kernel.h"

namespace teamstack {
namespace {

/// Each note has a kernel's place, and `NoLimit` or a function that the kernel should call.
constexpr StringLiteral Doubts = "teamstack.doubts", NoLimit = "thread_limit";

bool expectsLimitAtLaunch(Function &Kernel) {
  return any_of(callsTo(Kernel, "__kmpc_target_init"), [](CallInst *Start) {
    return KernelSettings(*Start).get(KernelSettings::MaxThreads) == 0;
  });
}

} // namespace

bool noteDoubts(Module &M) {
  for (const Launch &Kernel : launchesIn(M)) {
    SmallVector<CallInst *> Calls = callsFrom(Kernel.region());
    auto Find = [&](StringRef Name) {
      auto Found = find_if(Calls, [&](CallInst *Call) { return asCallTo(*Call, Name); });
      return Found == Calls.end() ? nullptr : (*Found)->getCalledFunction();
    };
    // On the device, a `num_threads` that is no constant looks the same as such a limit.
    if (!Kernel.hasThreadLimit() && Find("__kmpc_push_num_teams") &&
        !Find("__kmpc_push_num_threads"))
      noteForDevice(Kernel, Doubts, nullptr, {Kernel.place(), NoLimit.str()});
    if (Function *Initialize = Find("_FortranAInitialize"))
      noteForDevice(Kernel, Doubts, nullptr, {Kernel.place(), Initialize->getName().str()});
  }
  return false;
}

bool warnOfDoubts(Module &M) {
  for (const HostNote &Note : notesFromHost(M, Doubts)) {
    StringRef Place = Note.Words[0], Doubt = Note.Words[1];
    if (Doubt == NoLimit && expectsLimitAtLaunch(Note.Kernel))
      warnAt(Place,
             "flang launches this kernel without its thread_limit, so the teams may be larger. "
             "Write `target` and `teams` as two directives, or compile with -fopenmp-version=52");
    if (Doubt != NoLimit && !M.getFunction(Doubt))
      warnAt(Place, "on a GPU, flang leaves this kernel's private variables of derived type "
                    "without their default values, and their allocatable components undefined. "
                    "Declare them in a BLOCK inside the region");
  }
  return false;
}

} // namespace teamstack
