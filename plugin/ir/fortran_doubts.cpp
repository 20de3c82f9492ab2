// Faults that show only when flang's code for the host is compared with its code for the device.
// The host's module lists the kernels that may have one, and the device's compilation reads that
// list.
//
// Beside `num_teams`, the host knows nothing of a `thread_limit` that is no constant. And the
// device loses the calls that give private variables their default values, unless it has others
// like them.

#include "fortran_host.h"
#include "kernel.h"

#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

namespace teamstack {
namespace {

/// Each entry is a kernel's name, its place, and `NoLimit` or a function that the kernel should
/// call.
constexpr StringLiteral Doubts = "teamstack.doubts", NoLimit = "thread_limit";

void note(const Launch &Kernel, StringRef Doubt) {
  LLVMContext &Context = Kernel.Request.getContext();
  Metadata *Entry[] = {MDString::get(Context, Kernel.region().getName()),
                       MDString::get(Context, Kernel.place()), MDString::get(Context, Doubt)};
  Kernel.Request.getModule()->getOrInsertNamedMetadata(Doubts)->addOperand(
      MDNode::get(Context, Entry));
}

/// The host's module for the same file, which the driver names to the device's compilation.
std::unique_ptr<Module> hostModule(LLVMContext &Context) {
  auto Command = MemoryBuffer::getFileAsStream("/proc/self/cmdline");
  if (!Command)
    return nullptr;
  StringRef FromFlag = (*Command)->getBuffer().split("-fopenmp-host-ir-file-path").second;
  StringRef File = FromFlag.split('\0').second.split('\0').first;
  SMDiagnostic Ignored;
  return File.empty() ? nullptr : getLazyIRFileModule(File, Ignored, Context);
}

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
      note(Kernel, NoLimit);
    if (Function *Initialize = Find("_FortranAInitialize"))
      note(Kernel, Initialize->getName());
  }
  return false;
}

bool warnOfDoubts(Module &M) {
  LLVMContext Context;
  std::unique_ptr<Module> Host = isFlangs(M) ? hostModule(Context) : nullptr;
  NamedMDNode *Entries = Host ? Host->getNamedMetadata(Doubts) : nullptr;
  if (!Entries)
    return false;
  for (MDNode *Entry : Entries->operands()) {
    auto Text = [&](unsigned Index) {
      return cast<MDString>(Entry->getOperand(Index))->getString();
    };
    Function *Kernel = M.getFunction(Text(0));
    StringRef Place = Text(1), Doubt = Text(2);
    if (Kernel && Doubt == NoLimit && expectsLimitAtLaunch(*Kernel))
      warnAt(Place,
             "flang launches this kernel without its thread_limit, so the teams may be larger. "
             "Write `target` and `teams` as two directives, or compile with -fopenmp-version=52");
    if (Kernel && Doubt != NoLimit && !M.getFunction(Doubt))
      warnAt(Place, "on a GPU, flang leaves this kernel's private variables of derived type "
                    "without their default values, and their allocatable components undefined. "
                    "Declare them in a BLOCK inside the region");
  }
  return false;
}

} // namespace teamstack
