// What the plugins must know of each version of LLVM.
#pragma once

#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 22
#define TEAMSTACK_PASS_PLUGIN_HEADER "llvm/Plugins/PassPlugin.h"
#define TEAMSTACK_PARALLEL "__kmpc_parallel_60"
#define TEAMSTACK_HAS_GROUPPRIVATE 1
#else
#define TEAMSTACK_PASS_PLUGIN_HEADER "llvm/Passes/PassPlugin.h"
#define TEAMSTACK_PARALLEL "__kmpc_parallel_51"
#define TEAMSTACK_HAS_GROUPPRIVATE 0
#endif

#define TEAMSTACK_FUSES_LOOPS (LLVM_VERSION_MAJOR >= 23)
#define TEAMSTACK_MISREADS_TABLES (LLVM_VERSION_MAJOR < 22)
/// How flang spells a mapped variable's name and place, and the start of a mapped section.
#define TEAMSTACK_NAMES_COME_FIRST (LLVM_VERSION_MAJOR >= 23)
#define TEAMSTACK_SUMS_STRIDES (LLVM_VERSION_MAJOR < 22)
/// Whether flang takes each element of a mapped `character` array for one byte.
#define TEAMSTACK_MAPS_ONE_CHARACTER (LLVM_VERSION_MAJOR < 22)
/// Whether flang's reductions on a GPU know that a value may lie behind a descriptor.
#define TEAMSTACK_REDUCES_DESCRIPTORS (LLVM_VERSION_MAJOR >= 22)
