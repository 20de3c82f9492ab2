#include "fortran_host.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/IntrinsicInst.h"

namespace teamstack {
namespace {

Value *storedAt(Value &Local, unsigned Index) {
  StoreInst *Store = isa<AllocaInst>(Local) ? storeTo(cast<AllocaInst>(Local), Index) : nullptr;
  return Store ? Store->getValueOperand() : nullptr;
}

/// With `nowait` the request is made by a task, whose parameters after the first are copies of the
/// arrays. They are made in that order, right after the task itself.
Value *originalOf(Value *Array) {
  Array = Array ? Array->stripPointerCasts() : nullptr;
  auto *Copy = dyn_cast_or_null<Argument>(Array);
  auto *Start = Copy && Copy->getParent()->hasOneUser()
                    ? dyn_cast<CallInst>(Copy->getParent()->user_back())
                    : nullptr;
  auto *Task = Start && Start->getFunction()->hasOneUser()
                   ? dyn_cast<CallInst>(Start->getFunction()->user_back())
                   : nullptr;
  unsigned Number = 0;
  for (Instruction *I = Task; I; I = I->getNextNode())
    if (auto *Copying = dyn_cast<MemCpyInst>(I))
      if (auto *Local = dyn_cast<AllocaInst>(Copying->getSource());
          Local && Local->getAllocatedType()->isArrayTy() && ++Number == Copy->getArgNo())
        return Local;
  return Array;
}

/// A constant array itself, or the one that a local array is copied from.
GlobalVariable *tableOf(Value *Array) {
  Array = originalOf(Array);
  if (isa_and_nonnull<AllocaInst>(Array))
    for (User *U : Array->users())
      if (auto *Copy = dyn_cast<MemCpyInst>(U); Copy && Copy->getDest() == Array)
        return tableOf(Copy->getSource());
  auto *Table = dyn_cast_or_null<GlobalVariable>(Array);
  return Table && Table->hasInitializer() ? Table : nullptr;
}

Constant *contentsOf(Value *Array) {
  GlobalVariable *Table = tableOf(Array);
  return Table ? Table->getInitializer() : nullptr;
}

/// Sets an element of an array that has a table.
void setNumber(Value &Array, unsigned Index, uint64_t To) {
  GlobalVariable &Table = *tableOf(&Array);
  Constant *Number = ConstantInt::get(Table.getValueType()->getArrayElementType(), To);
  Table.setInitializer(ConstantFoldInsertValueInstruction(Table.getInitializer(), Number, Index));
  if (auto *Local = dyn_cast<AllocaInst>(&Array))
    if (StoreInst *Store = storeTo(*Local, Index))
      Store->setOperand(0, Number);
}

uint64_t numberAt(Constant *Array, unsigned Index) {
  auto *Number = Array ? dyn_cast_or_null<ConstantInt>(Array->getAggregateElement(Index)) : nullptr;
  return Number ? Number->getZExtValue() : 0;
}

/// The function that this call has the teams or threads of a region run, if it is such a call.
Function *forkedBy(CallInst &Call) {
  return asCallTo(Call, "__kmpc_fork_") ? dyn_cast<Function>(Call.getArgOperand(2)) : nullptr;
}

} // namespace

std::optional<MapList> MapList::of(CallInst &Request) {
  // Both kinds of request have the bases, addresses, sizes, kinds and names in a row.
  constexpr unsigned FirstField = 2, FirstArgument = 3;
  bool IsLaunch = asCallTo(Request, "__tgt_target_kernel");
  if (!IsLaunch && !asCallTo(Request, "__tgt_target_data_"))
    return std::nullopt;
  auto Array = [&](unsigned Which) {
    return IsLaunch ? storedAt(*Request.getArgOperand(Launch::Arguments), FirstField + Which)
                    : Request.getArgOperand(FirstArgument + Which);
  };
  MapList List;
  List.Bases = originalOf(Array(0));
  List.Values = dyn_cast_or_null<AllocaInst>(originalOf(Array(1)));
  List.Sizes = originalOf(Array(2));
  List.Kinds = originalOf(Array(3));
  List.Names = contentsOf(Array(4));
  bool IsReadable = List.Values && List.Values->getAllocatedType()->isArrayTy() && List.Names;
  return IsReadable ? std::optional(List) : std::nullopt;
}

unsigned MapList::size() const { return Values->getAllocatedType()->getArrayNumElements(); }

Value *MapList::value(unsigned Entry) const { return storedAt(*Values, Entry); }

Value *MapList::base(unsigned Entry) const { return Bases ? storedAt(*Bases, Entry) : nullptr; }

uint64_t MapList::kind(unsigned Entry) const { return numberAt(contentsOf(Kinds), Entry); }

uint64_t MapList::bytes(unsigned Entry) const { return numberAt(contentsOf(Sizes), Entry); }

bool MapList::widen(unsigned Entry, uint64_t Bytes, uint64_t MoreKind) {
  if (!tableOf(Kinds) || !tableOf(Sizes) || !base(Entry) || !value(Entry))
    return false;
  storeTo(*Values, Entry)->setOperand(0, base(Entry));
  setNumber(*Sizes, Entry, Bytes);
  setNumber(*Kinds, Entry, kind(Entry) | MoreKind);
  return true;
}

MapList::Source MapList::source(unsigned Entry) const {
  StringRef Name;
  if (Constant *Address = Names->getAggregateElement(Entry))
    getConstantStringInfo(Address, Name);
  SmallVector<StringRef> Fields;
  Name.split(Fields, ';');
  Source Found;
  if (Fields.size() > 3 && !Fields[3].getAsInteger(10, Found.Line)) {
    Found.File = Fields[TEAMSTACK_NAMES_COME_FIRST ? 2 : 1];
    Found.Text = Fields[TEAMSTACK_NAMES_COME_FIRST ? 1 : 2];
  }
  if (Found.Text == "unknown")
    Found.Text = "";
  return Found;
}

SmallVector<CallInst *> requestsIn(Module &M) {
  SmallVector<CallInst *> Requests;
  for (Function &F : M)
    Requests.append(callsTo(F, "__tgt_target_"));
  return Requests;
}

std::vector<Launch> launchesIn(Module &M) {
  std::vector<Launch> Launches;
  for (CallInst *Request : requestsIn(M)) {
    if (!asCallTo(*Request, "__tgt_target_kernel"))
      continue;
    StringRef Region = Request->getArgOperand(Launch::Kernel)->getName();
    if (!Region.consume_front(".") || !Region.consume_back(".region_id"))
      continue;
    for (BasicBlock *Next : successors(Request->getParent()))
      for (Instruction &I : *Next)
        if (CallInst *Fallback = asCallTo(I, Region);
            Fallback && Fallback->getCalledFunction()->getName() == Region)
          Launches.push_back({*Request, *Fallback});
  }
  return Launches;
}

bool Launch::hasThreadLimit() const {
  auto *Limit = dyn_cast<ConstantInt>(Request.getArgOperand(ThreadLimit));
  return !Limit || !Limit->isZero();
}

Launch::ArgumentList Launch::arguments(const MapList &List) const {
  ArgumentList Found;
  // They are the region's last parameters.
  unsigned Position = region().arg_size();
  for (unsigned Entry = List.size(); Entry-- > 0 && Position > 0;)
    if (List.isArgument(Entry))
      Found.emplace_back(Entry, region().getArg(--Position));
  return Found;
}

std::string Launch::place() const {
  unsigned Line = 0;
  region().getName().rsplit("_l").second.consumeInteger(10, Line);
  // A variable may be declared in another file, but an entry with no name is placed in the
  // region's.
  StringRef File = "<source>";
  if (auto List = MapList::of(Request))
    for (unsigned Entry = 0; Entry < List->size(); ++Entry)
      if (MapList::Source Place = List->source(Entry);
          Place.Line && (Place.Text.empty() || Entry == 0))
        File = Place.File;
  return (File + ":" + Twine(Line)).str();
}

void warnAt(const Twine &Place, const Twine &Text) {
  // flang tells its plugins none of its flags, so `teamstack fc` passes `-w` on in this way.
  if (!std::getenv("TEAMSTACK_NO_WARNINGS"))
    errs() << "teamstack: warning: " << Place << ": " << Text << '\n';
}

SmallVector<CallInst *> callsFrom(Function &Start) {
  SmallVector<CallInst *> Calls;
  SetVector<Function *> Reached;
  Reached.insert(&Start);
  for (unsigned Next = 0; Next < Reached.size(); ++Next)
    for (CallInst *Call : callsTo(*Reached[Next], "")) {
      Calls.push_back(Call);
      Reached.insert(forkedBy(*Call) ? forkedBy(*Call) : Call->getCalledFunction());
    }
  return Calls;
}

} // namespace teamstack
