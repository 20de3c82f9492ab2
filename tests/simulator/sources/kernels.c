// Kernels with no OpenMP runtime, for driver.c.
#include <gpuintrin.h>

__gpu_kernel void add(int *to, char small, long large) {
  to[__gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x()] += small + large;
}

// Raises its own flag, then waits for the other.
__gpu_kernel void meet(int *own, int *other) {
  __atomic_store_n(own, 1, __ATOMIC_RELEASE);
  while (!__atomic_load_n(other, __ATOMIC_ACQUIRE)) {
  }
}

// Keeps 100 values live at once.
__gpu_kernel void registers(volatile int *data) {
  int live[100];
#pragma unroll
  for (int i = 0; i < 100; i++)
    live[i] = data[i];
#pragma unroll
  for (int i = 0; i < 100; i++)
    data[i] = live[99 - i];
}

__gpu_kernel void shared(int *data) {
  static volatile __gpu_local int table[10240] __attribute__((loader_uninitialized));
  table[*data] = 1;
}

#ifdef __NVPTX__
int vprintf(const char *, void *);
void __assertfail(const char *, const char *, unsigned, const char *, unsigned long);

__gpu_kernel void print(int number, int then) {
  vprintf("kernel %d\n", &number);
  if (then == 1)
    __builtin_trap();
  if (then == 2)
    __assertfail("the last words", "kernels.c", 1, "print", 1);
}
#endif
