// A kernel gets each member of a common block as an argument of its own, and likewise a name that
// `associate` gives to a part of a saved variable. But the address of `a(2)` or `z%im` is folded
// into an offset from the start of the whole, and flang no longer sees which argument that belongs
// to. The kernel then uses a copy of the block that nothing fills, or runs off the block's first
// member.
//
// The host notes where each argument lies. On the device, such addresses are formed again from the
// arguments, which wait in shared memory for the functions that flang has outlined.

#include "fortran_host.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/ReplaceConstant.h"

namespace teamstack {
namespace {

/// Each note has a variable's name, then `Member`'s numbers.
constexpr StringLiteral MemberNotes = "teamstack.members";

struct Member {
  Argument *Parameter;
  uint64_t Offset;
  /// Zero unless the parameter holds the value itself.
  uint64_t CopiedBytes;
  /// The shared copy of the parameter, once there is one.
  GlobalVariable *Kept = nullptr;

  bool mayHold(uint64_t Place) const {
    return Place >= Offset && (CopiedBytes == 0 || Place < Offset + CopiedBytes);
  }

  /// The kernel begins by putting each parameter into a local, which flang 23 may globalize.
  StoreInst &arrival() const { return *cast<StoreInst>(Parameter->user_back()); }

  /// Where flang has put it, as the kernel and its outlined functions know that.
  SetVector<Value *> addresses() const {
    Value *Local = arrival().getPointerOperand();
    if (CopiedBytes != 0)
      return copiesOf({Local});
    SmallVector<Value *> Loads;
    for (User *U : Local->users())
      if (isa<LoadInst>(U))
        Loads.push_back(U);
    return copiesOf(Loads);
  }

  Value *address(IRBuilder<> &B) {
    if (!Kept)
      Kept = new GlobalVariable(*Parameter->getParent()->getParent(), Parameter->getType(), false,
                                GlobalValue::InternalLinkage,
                                PoisonValue::get(Parameter->getType()), "teamstack.member", nullptr,
                                GlobalValue::NotThreadLocal, SharedMemory);
    return CopiedBytes != 0 ? B.CreateAddrSpaceCast(Kept, B.getPtrTy())
                            : B.CreateLoad(B.getPtrTy(), Kept);
  }

  /// All threads store the same. A value has only the shared copy from here on.
  void keep(IRBuilder<> &B) {
    if (CopiedBytes != 0) {
      Value *Local = arrival().getPointerOperand();
      arrival().eraseFromParent();
      Local->replaceUsesWithIf(address(B), [](Use &U) {
        return !asCallTo(*cast<Instruction>(U.getUser()), "__kmpc_free_shared");
      });
    }
    B.CreateStore(Parameter, Kept);
  }
};

/// `Members` are the arguments of one kernel that lie in `Whole`, by rising offset.
void redirect(GlobalVariable *Whole, MutableArrayRef<Member> Members) {
  Function &Kernel = *Members.front().Parameter->getParent();
  SetVector<Value *> Starts;
  if (Members.front().Offset == 0)
    Starts = Members.front().addresses();
  for (Function &F : *Kernel.getParent()) {
    if (!belongsTo(F, Kernel))
      continue;
    if (Whole)
      convertUsersOfConstantsToInstructions({Whole}, &F);
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Part = dyn_cast<GetElementPtrInst>(&I);
      if (!Part || !Part->hasAllConstantIndices())
        continue;
      APInt Place(64, 0);
      Part->accumulateConstantOffset(F.getDataLayout(), Place);
      bool IsInWhole = Part->getPointerOperand()->stripPointerCasts() == Whole;
      auto Owner =
          find_if(reverse(Members), [&](Member &M) { return M.mayHold(Place.getZExtValue()); });
      if (Owner == Members.rend() ||
          !(IsInWhole || (Starts.contains(Part->getPointerOperand()) && Owner->Offset != 0)))
        continue;
      IRBuilder<> B(Part);
      Part->replaceAllUsesWith(B.CreatePtrAdd(Owner->address(B), B.getInt(Place - Owner->Offset)));
      Part->eraseFromParent();
    }
  }
}

} // namespace

bool noteMembers(Module &M) {
  for (const Launch &Kernel : launchesIn(M)) {
    auto List = MapList::of(Kernel.Request);
    for (auto [Entry, Parameter] : List ? Kernel.arguments(*List) : Launch::ArgumentList()) {
      auto [Whole, Offset] =
          placeOf(*Kernel.Fallback.getArgOperand(Parameter->getArgNo()), M.getDataLayout());
      uint64_t CopiedBytes = List->isCopy(Entry) ? std::max<uint64_t>(List->bytes(Entry), 1) : 0;
      if (isa<GlobalVariable>(Whole))
        noteForDevice(Kernel, MemberNotes, Parameter,
                      {Whole->getName().str(), utostr(Offset), utostr(CopiedBytes)});
    }
  }
  return false;
}

bool repairMembers(Module &M) {
  std::vector<HostNote> Notes = notesFromHost(M, MemberNotes);
  MapVector<std::pair<Function *, StringRef>, SmallVector<Member>> Groups;
  for (HostNote &Note : Notes) {
    auto Number = [&](unsigned Word) { return std::stoull(Note.Words[Word]); };
    Argument *Parameter = Note.Parameter;
    if (Parameter->hasOneUse() && isa<StoreInst>(Parameter->user_back()))
      Groups[{&Note.Kernel, Note.Words[0]}].push_back({Parameter, Number(1), Number(2)});
  }
  for (auto &[Key, Members] : Groups) {
    sort(Members, [](const Member &A, const Member &B) { return A.Offset < B.Offset; });
    if (Members.back().Offset == 0)
      continue;
    redirect(M.getNamedGlobal(Key.second), Members);
    if (none_of(Members, [](Member &Next) { return Next.Kept; }))
      continue;
    IRBuilder<> B(callsTo(*Key.first, "__kmpc_target_init").front());
    for (Member &Next : Members)
      if (Next.Kept)
        Next.keep(B);
    callRuntime(B, "__kmpc_barrier_simple_spmd", B.getVoidTy(),
                {ConstantPointerNull::get(B.getPtrTy()), B.getInt32(0)});
  }
  return !Groups.empty();
}

} // namespace teamstack
