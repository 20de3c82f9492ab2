// An absent optional argument is a null pointer. For one of assumed shape, flang gives the kernel a
// copy of the descriptor in any case, so `present` is true there and the array is garbage. So the
// host clears the copy first, and the kernel takes a descriptor with no version for a null pointer.

#include "fortran_host.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

namespace teamstack {
namespace {

constexpr StringLiteral OptionalNotes = "teamstack.optionals";

/// Clears a descriptor before each branch that fills it only if an argument is present.
bool clearBeforeFilling(AllocaInst &Descriptor) {
  using namespace PatternMatch;
  auto IsPresence = m_SpecificICmp(CmpInst::ICMP_NE, m_PtrToInt(m_Value()), m_Zero());
  SmallVector<Instruction *> Branches;
  for (User *U : Descriptor.users())
    if (auto *Copy = dyn_cast<MemCpyInst>(U); Copy && Copy->getDest() == &Descriptor)
      if (BasicBlock *Before = Copy->getParent()->getSinglePredecessor())
        if (Value *Test = conditionOf(*Before->getTerminator()); Test && match(Test, IsPresence))
          Branches.push_back(Before->getTerminator());
  for (Instruction *Branch : Branches)
    IRBuilder<>(Branch).CreateStore(Constant::getNullValue(Descriptor.getAllocatedType()),
                                    &Descriptor);
  return !Branches.empty();
}

} // namespace

bool noteOptionals(Module &M) {
  // A procedure's kernels share one copy.
  SmallPtrSet<Value *, 4> Cleared;
  for (const Launch &Kernel : launchesIn(M))
    for (Argument &Parameter : Kernel.region().args()) {
      auto *Local = dyn_cast<AllocaInst>(Kernel.Fallback.getArgOperand(Parameter.getArgNo()));
      if (Local && isDescriptor(Local->getAllocatedType()) &&
          (Cleared.contains(Local) || clearBeforeFilling(*Local))) {
        Cleared.insert(Local);
        noteForDevice(Kernel, OptionalNotes, &Parameter);
      }
    }
  return !Cleared.empty();
}

bool repairOptionals(Module &M) {
  constexpr unsigned VersionOffset = 16;
  std::vector<HostNote> Notes = notesFromHost(M, OptionalNotes);
  for (HostNote &Note : Notes) {
    Argument &Descriptor = *Note.Parameter;
    SmallVector<Use *> Uses(make_pointer_range(Descriptor.uses()));
    IRBuilder<> B(&*Note.Kernel.getEntryBlock().begin());
    Value *Version =
        B.CreateLoad(B.getInt32Ty(), B.CreatePtrAdd(&Descriptor, B.getInt32(VersionOffset)));
    Value *Given = B.CreateSelect(B.CreateIsNull(Version),
                                  Constant::getNullValue(Descriptor.getType()), &Descriptor);
    for (Use *U : Uses)
      U->set(Given);
  }
  return !Notes.empty();
}

} // namespace teamstack
