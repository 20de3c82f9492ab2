// What the compilation for the host tells those for the devices. The driver hands each of them the
// host's module, but by then that has been optimized, so the facts travel as metadata.

#include "fortran_host.h"

#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

namespace teamstack {
namespace {

std::unique_ptr<Module> hostModule(LLVMContext &Context) {
  // flang tells its plugins none of its flags.
  auto Command = MemoryBuffer::getFileAsStream("/proc/self/cmdline");
  if (!Command)
    return nullptr;
  StringRef FromFlag = (*Command)->getBuffer().split("-fopenmp-host-ir-file-path").second;
  StringRef File = FromFlag.split('\0').second.split('\0').first;
  SMDiagnostic Ignored;
  return File.empty() ? nullptr : getLazyIRFileModule(File, Ignored, Context);
}

} // namespace

void noteForDevice(const Launch &Kernel, StringRef Topic, const Argument *Parameter,
                   ArrayRef<std::string> Words) {
  LLVMContext &Context = Kernel.Request.getContext();
  // Counted from the end, since a kernel may start with a parameter of the runtime's.
  size_t FromEnd = Parameter ? Kernel.region().arg_size() - Parameter->getArgNo() : 0;
  SmallVector<Metadata *> Entry{MDString::get(Context, Kernel.region().getName()),
                                MDString::get(Context, std::to_string(FromEnd))};
  for (const std::string &Word : Words)
    Entry.push_back(MDString::get(Context, Word));
  Kernel.Request.getModule()->getOrInsertNamedMetadata(Topic)->addOperand(
      MDNode::get(Context, Entry));
}

std::vector<HostNote> notesFromHost(Module &M, StringRef Topic) {
  LLVMContext Context;
  std::unique_ptr<Module> Host = isFlangs(M) ? hostModule(Context) : nullptr;
  NamedMDNode *Entries = Host ? Host->getNamedMetadata(Topic) : nullptr;
  std::vector<HostNote> Notes;
  if (!Entries)
    return Notes;
  auto Text = [](const MDOperand &Word) { return cast<MDString>(Word)->getString().str(); };
  for (MDNode *Entry : Entries->operands())
    if (Function *Kernel = M.getFunction(Text(Entry->getOperand(0)))) {
      int FromEnd = std::stoi(Text(Entry->getOperand(1)));
      Notes.push_back({*Kernel, FromEnd ? std::prev(Kernel->arg_end(), FromEnd) : nullptr,
                       to_vector(map_range(drop_begin(Entry->operands(), 2), Text))});
    }
  return Notes;
}

} // namespace teamstack
