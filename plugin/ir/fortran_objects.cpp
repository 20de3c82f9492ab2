// If a kernel uses an allocatable component of a variable that no clause names, flang maps that
// component and leaves out the rest of the variable, so `grid%n` beside `grid%cells` is garbage.
// Version 21 does so for `map(grid)` too. The variable's entry is widened to all of it.

#include "fortran_host.h"

namespace teamstack {
namespace {

/// The derived type of the variable at `Base`, of which `Part` is a component. Null if it has none.
StructType *typeOf(Value *Base, Value *Part) {
  Type *Ty = nullptr;
  if (auto *Variable = dyn_cast_or_null<GlobalVariable>(Base))
    Ty = Variable->getValueType();
  while (auto *Step = dyn_cast_or_null<GetElementPtrInst>(Part)) {
    Part = Step->getPointerOperand();
    // With one index, `Base` is an array and `Part` lies in some element of it.
    if (Part == Base) {
      Ty = Step->getNumIndices() > 1 ? Step->getSourceElementType() : nullptr;
      break;
    }
  }
  auto *Derived = dyn_cast_or_null<StructType>(Ty);
  return Derived && !Derived->isLiteral() ? Derived : nullptr;
}

/// How the variable of this entry should be copied, if flang was to map it whole and has not.
std::optional<uint64_t> missingKind(const MapList &List, unsigned Entry) {
  constexpr uint64_t Copies = MapList::To | MapList::From;
  auto IsPart = [&](unsigned Next) { return Next < List.size() && List.isPart(Next); };
  if (IsPart(Entry) || !IsPart(Entry + 1) || (List.kind(Entry) & Copies))
    return std::nullopt;
  // As an implicit one, it also accepts a variable of which only a part is present.
  if (List.kind(Entry + 1) & MapList::Implicit)
    return Copies | MapList::Implicit;
  StringRef Name = List.source(Entry).Text;
  unsigned Last = Entry;
  while (IsPart(Last + 1) && List.source(Last + 1).Text == Name)
    ++Last;
  if (Name.empty() || IsPart(Last + 1))
    return std::nullopt;
  return List.kind(Last) & Copies;
}

} // namespace

bool repairObjects(Module &M) {
  bool Changed = false;
  for (CallInst *Request : requestsIn(M)) {
    auto List = MapList::of(*Request);
    for (unsigned Entry = 0; List && Entry < List->size(); ++Entry)
      if (auto Kind = missingKind(*List, Entry))
        if (StructType *Ty = typeOf(List->base(Entry), List->value(Entry)))
          Changed |= List->widen(Entry, M.getDataLayout().getTypeAllocSize(Ty), *Kind);
  }
  return Changed;
}

} // namespace teamstack
