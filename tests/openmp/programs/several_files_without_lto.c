// NVIDIA's default mode, in which clang copies the runtime into each file.
// @only nvidia: AMD always links with LTO
// @needs-gpu it embeds no bitcode; tests/compiler simulates the same files' IR
// @flags --no-lto
// @with several_files/no_kernel.c
// @with several_files/own_kernels.c
#include "several_files.c"
