// For an array whose shape is known only at run time, flang finds the start of a mapped section as
// if each dimension with a single subscript had one element. So `a(:, j, k)` maps other elements
// than it names. Version 21 is wrong about `a(:, j)` too. If the array has a descriptor, the offset
// is worked out again from that.

#include "fortran_host.h"

#include "llvm/IR/PatternMatch.h"

namespace teamstack {
namespace {
using namespace PatternMatch;

/// Fields of a descriptor, and of each of its dimensions.
constexpr unsigned Dimensions = 7, Extent = 1;

/// The type of the descriptor that starts at this address, if that is known to be one.
Type *descriptorAt(Value *Address, const DataLayout &Layout) {
  APInt Offset(64, 0);
  Type *Ty = nullptr;
  if (auto *Field = dyn_cast<GetElementPtrInst>(Address); Field && Field->hasAllZeroIndices())
    Ty = Field->getSourceElementType();
  else if (auto *Variable = dyn_cast<GlobalVariable>(
               Address->stripAndAccumulateConstantOffsets(Layout, Offset, true)))
    Ty = Variable->getValueType();
  while (Ty && !isDescriptor(Ty))
    if (!Layout.getGEPIndexForOffset(Ty, Offset))
      return nullptr;
  return Offset.isZero() ? Ty : nullptr;
}

/// The section's first subscripts, counted from 0. None if constants among them have been merged.
SmallVector<Value *> subscriptsIn(Value *Offset, unsigned Rank) {
  SmallVector<Value *> Subscripts;
  // A product of constants has been folded, and is of use only if it is 0.
  auto Unscaled = [](Value *Term) -> Value * {
    Value *Factor;
    return match(Term, m_Mul(m_Value(Factor), m_Value())) ? Factor
           : match(Term, m_Zero())                        ? Term
                                                          : nullptr;
  };
  while (Offset && Subscripts.size() + 1 < Rank) {
    Value *Rest = Offset, *Own = Offset;
    if (!match(Offset, m_Zero()) && !match(Offset, m_Add(m_Value(Rest), m_Value(Own))))
      return {};
    // The offset is either (s2 * e1 + s1) * e0 + s0, or s2 * p2 + s1 * p1 + s0 * 1.
    bool IsFirstConstant = Subscripts.empty() && isa<Constant>(Own);
    Subscripts.push_back(TEAMSTACK_SUMS_STRIDES && !IsFirstConstant ? Unscaled(Own) : Own);
    Offset = TEAMSTACK_SUMS_STRIDES ? Rest : Unscaled(Rest);
  }
  Subscripts.push_back(TEAMSTACK_SUMS_STRIDES && Offset ? Unscaled(Offset) : Offset);
  return is_contained(Subscripts, nullptr) ? SmallVector<Value *>() : Subscripts;
}

bool findStartAgain(GetElementPtrInst &Start) {
  auto *Base = dyn_cast<LoadInst>(Start.getPointerOperand());
  Type *Ty = Base ? descriptorAt(Base->getPointerOperand(), Start.getDataLayout()) : nullptr;
  if (!Ty || Ty->getStructNumElements() <= Dimensions ||
      !Ty->getStructElementType(Dimensions)->isArrayTy())
    return false;
  SmallVector<Value *> Subscripts = subscriptsIn(
      Start.getOperand(1), Ty->getStructElementType(Dimensions)->getArrayNumElements());
  if (Subscripts.empty())
    return false;
  IRBuilder<> B(&Start);
  Value *Offset = Subscripts.pop_back_val();
  while (!Subscripts.empty()) {
    Value *Field = B.CreateGEP(Ty, Base->getPointerOperand(),
                               {B.getInt32(0), B.getInt32(Dimensions),
                                B.getInt32(Subscripts.size() - 1), B.getInt32(Extent)});
    Offset = B.CreateAdd(B.CreateMul(Offset, B.CreateLoad(Offset->getType(), Field)),
                         Subscripts.pop_back_val());
  }
  Start.setOperand(1, Offset);
  return true;
}

/// No extent matters to a section that starts where its array does.
bool isNothing(Value *Offset) {
  Value *Left, *Right;
  return match(Offset, m_Zero()) ||
         (match(Offset, m_Mul(m_Value(Left), m_Value())) && isNothing(Left)) ||
         (match(Offset, m_Add(m_Value(Left), m_Value(Right))) && isNothing(Left) &&
          isNothing(Right));
}

/// Whether flang's extents are wrong for a section such as `a(1:n,j,k)`, as its messages spell it.
bool hasWrongExtents(StringRef Section) {
  if (!Section.consume_back(")"))
    return false;
  // From the last subscript back to the first.
  SmallVector<bool> IsRange{false};
  int Depth = 0;
  for (char C : reverse(Section)) {
    if ((Depth += (C == ')') - (C == '(')) < 0)
      break;
    if (Depth == 0 && C == ',')
      IsRange.push_back(false);
    IsRange.back() |= Depth == 0 && C == ':';
  }
  return TEAMSTACK_SUMS_STRIDES ? IsRange.size() > 1 : is_contained(drop_begin(IsRange), false);
}

} // namespace

bool repairSections(Module &M) {
  bool Changed = false;
  SmallPtrSet<Value *, 8> Seen;
  for (CallInst *Request : requestsIn(M)) {
    auto List = MapList::of(*Request);
    // A section's descriptor and its elements have entries of their own, of which the first is
    // named.
    MapList::Source Section;
    for (unsigned Entry = 0; List && Entry < List->size(); ++Entry) {
      if (!List->source(Entry).Text.empty())
        Section = List->source(Entry);
      auto *Start = dyn_cast_or_null<GetElementPtrInst>(List->value(Entry));
      if (!Start || Start->getNumIndices() != 1 || !Start->isInBounds() ||
          isNothing(Start->getOperand(1)) || !hasWrongExtents(Section.Text) ||
          !Seen.insert(Start).second)
        continue;
      if (findStartAgain(*Start)) {
        Changed = true;
        continue;
      }
      unsigned Line = Request->getDebugLoc() ? Request->getDebugLoc().getLine() : Section.Line;
      warnAt(Section.File + ":" + Twine(Line),
             "flang works out the wrong start for " + Section.Text +
                 ", so other elements are mapped. Map a pointer to that section instead");
      Section = {};
    }
  }
  return Changed;
}

} // namespace teamstack
