// flang's code for the host. It keeps much that the device's code has lost, because it has a copy
// of each target region to fall back on.
#pragma once

#include "fortran.h"

#include <optional>
#include <vector>

namespace teamstack {

/// The variables that a construct maps.
class MapList {
public:
  /// `Request` is any call of the host runtime. Only some have a list that can be read.
  static std::optional<MapList> of(CallInst &Request);

  /// The bits of an entry's `kind`.
  enum : uint64_t { To = 1, From = 2, Parameter = 0x20, Literal = 0x100, Implicit = 0x200 };

  unsigned size() const;
  uint64_t kind(unsigned Entry) const;
  /// The address of the variable that an entry is a section or a component of.
  Value *base(unsigned Entry) const;
  /// An entry's address, or the variable's own bits if it `isCopy`.
  Value *value(unsigned Entry) const;
  bool isCopy(unsigned Entry) const { return kind(Entry) & Literal; }
  bool isImplicitCopy(unsigned Entry) const { return isCopy(Entry) && (kind(Entry) & Implicit); }
  /// Whether it lies in an earlier entry.
  bool isPart(unsigned Entry) const { return kind(Entry) >> 48; }
  /// Whether it is one of the kernel's arguments, and not just a part of one.
  bool isArgument(unsigned Entry) const { return kind(Entry) & Parameter; }
  /// Zero if only the running program knows.
  uint64_t bytes(unsigned Entry) const;

  struct Source {
    StringRef File, Text;
    /// Of the variable's declaration.
    unsigned Line = 0;
  };
  /// The `Text` is empty for an entry that no clause names.
  Source source(unsigned Entry) const;

  /// Has an entry cover `Bytes` from its `base` on, with `MoreKind` added. False if it cannot.
  bool widen(unsigned Entry, uint64_t Bytes, uint64_t MoreKind);

private:
  AllocaInst *Values;
  Value *Bases, *Sizes, *Kinds;
  Constant *Names;
};

/// A kernel's launch.
struct Launch {
  enum { ThreadLimit = 3, Kernel = 4, Arguments = 5 };
  CallInst &Request;
  /// Runs the region on the host if the request fails.
  CallInst &Fallback;

  Function &region() const { return *Fallback.getCalledFunction(); }
  bool hasThreadLimit() const;
  /// Each entry of its list that is an argument, with the region's parameter for that.
  using ArgumentList = SmallVector<std::pair<unsigned, Argument *>>;
  ArgumentList arguments(const MapList &List) const;
  /// Its file and line.
  std::string place() const;
};

/// The calls of the host runtime, in the order of the source.
SmallVector<CallInst *> requestsIn(Module &M);

std::vector<Launch> launchesIn(Module &M);

/// Leaves `Words` for a device's compilation, about a kernel or one of its region's parameters.
void noteForDevice(const Launch &Kernel, StringRef Topic, const Argument *Parameter,
                   ArrayRef<std::string> Words = {});

struct HostNote {
  Function &Kernel;
  Argument *Parameter;
  SmallVector<std::string> Words;
};
std::vector<HostNote> notesFromHost(Module &M, StringRef Topic);

void warnAt(const Twine &Place, const Twine &Text);

/// The calls in `Start`, and in all of this file that it runs.
SmallVector<CallInst *> callsFrom(Function &Start);

} // namespace teamstack
