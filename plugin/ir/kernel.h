// What the repairs that change how a kernel runs have in common.
#pragma once

#include "repairs.h"

namespace teamstack {

/// The first part of a kernel's environment, which the runtime and the host both read.
class KernelSettings {
public:
  enum Field : unsigned { UsesWorkerLoop = 0, Mode = 2, MaxThreads = 4, SlotBytes = 7 };

  /// `Start` is the kernel's call of `__kmpc_target_init`.
  explicit KernelSettings(CallInst &Start);

  int64_t get(Field Which) const;
  void set(Field Which, int64_t To);

  bool wasWrittenForMainThread() const;
  /// Has one thread run the kernel's code, and the others wait for its regions.
  void makeGeneric();

private:
  GlobalVariable &Environment;
};

/// The function through which workers run a region.
Function *makeWrapper(Function &Region);

/// An empty piece of assembly. OpenMPOpt takes it for code that may start any region, and that it
/// cannot leave to thread 0.
CallInst *opaqueCall(IRBuilder<> &B);

/// OpenMPOpt leaves alone a kernel whose main thread writes to memory in a way that it cannot
/// guard.
void forbidSpmdRewrite(IRBuilder<> &B);

} // namespace teamstack
