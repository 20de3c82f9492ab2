// Follows a pointer into the functions that flang outlines, which get their variables in a struct.

#include "fortran.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

namespace teamstack {
namespace {

/// The parameter that receives an argument. The runtime passes one on as the last parameter of the
/// function that it is given. Null if it is not known.
Argument *receiverOf(Use &Given) {
  auto *Call = dyn_cast<CallInst>(Given.getUser());
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee)
    return nullptr;
  if (!Callee->getName().starts_with("__kmpc_"))
    return Given.getOperandNo() < Callee->arg_size() ? Callee->getArg(Given.getOperandNo())
                                                     : nullptr;
  for (Value *Operand : Call->args())
    if (auto *Body = dyn_cast<Function>(Operand); Body && !Body->arg_empty())
      return std::prev(Body->arg_end());
  return nullptr;
}

SmallVector<Value *> loadsFrom(Value &Base, int64_t Offset, Function &F) {
  SmallVector<Value *> Loads;
  for (Instruction &I : instructions(F))
    if (auto *Load = dyn_cast<LoadInst>(&I);
        Load && placeOf(*Load->getPointerOperand(), F.getDataLayout()) == std::pair(&Base, Offset))
      Loads.push_back(Load);
  return Loads;
}

/// A task's record begins with the address of its own copy of the struct.
SmallVector<Value *> copiesInTask(MemCpyInst &Copy) {
  auto *Address = dyn_cast<LoadInst>(Copy.getDest());
  auto *Record = Address ? dyn_cast<CallInst>(Address->getPointerOperand()) : nullptr;
  Argument *Parameter = Record && asCallTo(*Record, "__kmpc_omp_task_alloc")
                            ? receiverOf(Record->getOperandUse(0))
                            : nullptr;
  return Parameter ? loadsFrom(*Parameter, 0, *Parameter->getParent()) : SmallVector<Value *>();
}

/// A struct's address in the functions that get it: directly, in a fork's list, or in a task.
SmallVector<Value *> receiversOf(Value &Struct) {
  SmallVector<Value *> Found;
  for (Use &U : Struct.uses()) {
    auto *Store = dyn_cast<StoreInst>(U.getUser());
    if (isa<AddrSpaceCastInst>(U.getUser()))
      Found.append(receiversOf(*U.getUser()));
    else if (auto *Copy = dyn_cast<MemCpyInst>(U.getUser()))
      Found.append(copiesInTask(*Copy));
    else if (Argument *Parameter = receiverOf(U))
      Found.push_back(Parameter);
    else if (Store && Store->getValueOperand() == &Struct)
      if (auto *List = dyn_cast<AllocaInst>(getUnderlyingObject(Store->getPointerOperand()));
          List && List->getAllocatedType()->isArrayTy())
        Found.append(receiversOf(*List));
  }
  return Found;
}

/// Adds what is loaded from the field that `Capture` fills, by the functions that get its struct.
void addCaptures(StoreInst &Capture, SetVector<Value *> &Pointers) {
  auto [Struct, Offset] = placeOf(*Capture.getPointerOperand(), Capture.getDataLayout());
  if (!isa<AllocaInst, CallInst>(Struct))
    return;
  for (Value *Received : receiversOf(*Struct)) {
    auto *Parameter = dyn_cast<Argument>(Received);
    Function *F = Parameter ? Parameter->getParent() : cast<LoadInst>(Received)->getFunction();
    Pointers.insert_range(loadsFrom(*Received, Offset, *F));
  }
}

} // namespace

std::pair<Value *, int64_t> placeOf(Value &Address, const DataLayout &Layout) {
  int64_t Offset = 0;
  Value *Base = GetPointerBaseWithConstantOffset(&Address, Offset, Layout);
  return {Base->stripPointerCasts(), Offset};
}

SetVector<Value *> copiesOf(ArrayRef<Value *> Pointers) {
  SetVector<Value *> Copies(Pointers.begin(), Pointers.end());
  for (unsigned Next = 0; Next < Copies.size(); ++Next)
    for (Use &U : Copies[Next]->uses())
      if (auto *Store = dyn_cast<StoreInst>(U.getUser()); Store && Store->getValueOperand() == U)
        addCaptures(*Store, Copies);
      else if (Argument *Parameter = receiverOf(U))
        Copies.insert(Parameter);
  return Copies;
}

} // namespace teamstack
