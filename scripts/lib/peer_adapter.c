// Lets clang 22's code call LLVM 19's device runtime, the peer that tests and benchmarks compare
// with. Their interfaces differ in this one entry point, which gained a trailing `strict` flag.

void __kmpc_parallel_51(void *ident, int thread, int condition, int threads, int bind, void *region,
                        void *wrapper, void **args, long count);

__attribute__((always_inline)) void __kmpc_parallel_60(void *ident, int thread, int condition,
                                                       int threads, int bind, void *region,
                                                       void *wrapper, void **args, long count,
                                                       int strict) {
  (void)strict;
  __kmpc_parallel_51(ident, thread, condition, threads, bind, region, wrapper, args, count);
}

#ifdef __AMDGPU__
// On AMD, LLVM 19 also relied on three things that 22's toolchain no longer provides.

// The code object version, which clang used to define in every file.
const __attribute__((address_space(4))) int __oclc_ABI_version = 600;

// The GPU C library's output, for the runtime's own diagnostics. They are dropped.
void *stdout;
int rpc_fprintf(void *stream, const char *format, void *args, unsigned long size) {
  (void)stream, (void)format, (void)args, (void)size;
  return -1;
}

// The pool behind `malloc`, which the host library used to allocate. Its stated size is no limit,
// because LLVM 19 counts that from the address of this struct and not from the pool's start.
static _Alignas(16) char pool[256 << 20];
__attribute__((visibility("protected"))) struct {
  void *start;
  unsigned long size;
} __omp_rtl_device_memory_pool = {pool, 1ul << 62};
#endif
