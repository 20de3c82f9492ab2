// An absent optional argument is a null pointer. For one of assumed shape, flang gives the kernel a
// copy of the descriptor in any case, so `present` is true there and the array is garbage. So the
// host clears the copy first, and the kernel takes a descriptor with no version for a null pointer.

#include "fortran_host.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

namespace teamstack {
namespace {

constexpr StringLiteral OptionalNotes = "teamstack.optionals";

/// Whether this is flang's `if (present(argument)) copy = argument`, with nothing else in the
/// branch. A variable's own descriptor is filled from a temporary, and must never be cleared.
bool copiesIfPresent(MemCpyInst &Copy) {
  using namespace PatternMatch;
  BasicBlock *Before = Copy.getParent()->getSinglePredecessor();
  Value *Test = Before ? conditionOf(*Before->getTerminator()) : nullptr, *Tested;
  if (!Test || Copy.getParent()->size() != 2 || isa<AllocaInst, Constant>(Copy.getSource()) ||
      !match(Test, m_SpecificICmp(CmpInst::ICMP_NE, m_PtrToInt(m_Value(Tested)), m_Zero())))
    return false;
  // flang 23 tests a new descriptor of the argument, which is null if that is.
  auto *Either = dyn_cast<PHINode>(Tested);
  return Tested == Copy.getSource() ||
         (Either && any_of(Either->incoming_values(), IsaPred<ConstantPointerNull>));
}

/// Clears a descriptor before each branch that fills it only if an argument is present.
bool clearBeforeFilling(AllocaInst &Descriptor) {
  SmallVector<Instruction *> Branches;
  for (User *U : Descriptor.users())
    if (auto *Copy = dyn_cast<MemCpyInst>(U);
        Copy && Copy->getDest() == &Descriptor && copiesIfPresent(*Copy))
      Branches.push_back(Copy->getParent()->getSinglePredecessor()->getTerminator());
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
