// Where a pointer may have come from, in code that no optimizer has touched.
#pragma once

#include "repairs.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace teamstack {

/// Follows pointers back through variables, fields, the module's own calls and its regions. It does
/// not tell one field of an object from another, so it may find too much.
class Origins {
public:
  /// Locals on a private stack, and parameters that are passed there by value.
  SetVector<Value *> Locals;
  /// The calls that allocate globalized locals.
  SetVector<CallInst *> Globalized;
  /// Whether it may be a globalized local that no region shares, which the optimizer can move back.
  bool MayBeUnshared = false;
  /// Parameters of functions that have callers elsewhere.
  SetVector<Argument *> Parameters;
  /// Whether some trail was lost.
  bool IsIncomplete = false;

  /// Follows the pointer that `Loads` loads in a row lead to from `Pointer`. Gives up after
  /// `Steps`.
  void follow(Value *Pointer, unsigned Loads = 0, unsigned Steps = ~0u);

  /// Follows the addresses that are kept at `Captures`, and the pointers that those lead to.
  void followCaptures(Value *Captures);

  /// Moves each of the `Locals` that `IsWanted` to the runtime's stack.
  bool globalizeLocals(function_ref<bool(Function &)> IsWanted);

private:
  struct Trail {
    Value *Pointer;
    unsigned Loads;
    bool IsShared;
  };
  SmallVector<Trail> Open;
  DenseSet<std::pair<Value *, unsigned>> Seen;

  void add(Trail Next);
  void step(Trail Here);
  void addStoredIn(Value *Place, Trail Here);
  void addCallers(Argument &Parameter, Trail Here);
};

/// What a region can reach through its arguments, and through the pointers that those lead to.
Origins reachedBy(CallInst &Fork);

/// The forks whose region is `F`.
SmallVector<CallInst *> forksOf(Function &F);

} // namespace teamstack
