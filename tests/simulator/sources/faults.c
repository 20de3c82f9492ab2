// One planted fault for each argument. Team 2, thread 5 commits those that one thread can.
#include <omp.h>
#include <stdio.h>
#include <string.h>

#define KERNEL(...)                                                                   \
  _Pragma("omp target teams num_teams(4) thread_limit(64) map(tofrom : data[0 : 64])") \
  _Pragma("omp parallel num_threads(64)") {                                           \
    int thread = omp_get_thread_num();                                                \
    int culprit = omp_get_team_num() == 2 && thread == 5;                             \
    __VA_ARGS__                                                                       \
  }

#pragma omp declare target
__attribute__((noinline)) static void store(volatile int *to) {
  *to = 1; // The faulting line.
}

// The test builds with -fopenmp-cuda-mode, so `local` stays on the private stack.
__attribute__((noinline)) static void touch_neighbour(int thread, int culprit, int *volatile *slot) {
  int local = 0;
  if (thread == 0)
    *slot = &local;
#pragma omp barrier
  if (culprit)
    store(*slot);
#pragma omp barrier
}

__attribute__((noinline)) static int add_atomically(int *to) {
  return __atomic_add_fetch(to, 1, __ATOMIC_RELAXED);
}

// The lane that wins leaves the loop, and in lock-step waits there for those that lost.
__attribute__((noinline)) static void take(int *lock) {
  while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE)) {
  }
}

__attribute__((noinline)) static void shuffle_without_self(int *data) {
#ifdef __NVPTX__
  *data = __nvvm_shfl_sync_idx_i32(1, *data, 0, 31);
#endif
}

__attribute__((noinline)) static void aligned_barriers(int thread, volatile int *data) {
#ifdef __NVPTX__
  if (thread & 1) {
    data[0] = 1;
    __nvvm_bar_sync(0);
    data[1] = 1;
  } else {
    __nvvm_bar_sync(0);
  }
#endif
}

__attribute__((noinline)) static void unknown_instruction(void) {
#if defined(__NVPTX__)
  __asm__ volatile("pmevent 1;");
#elif defined(__AMDGCN__)
  __asm__ volatile("s_ttracedata");
#endif
}
#pragma omp end declare target

int main(int argc, char **argv) {
  _Alignas(8) int words[64] = {0}, *data = words;
#define IS(name) (argc > 1 && !strcmp(argv[1], name))
  if (IS("bounds"))
    KERNEL(if (culprit) store(data + (1 << 20));)
  if (IS("misaligned"))
    KERNEL(if (culprit) store((int *)((char *)data + 2));)
  if (IS("foreign-stack"))
    KERNEL(touch_neighbour(thread, culprit, (int **)data + omp_get_team_num());)
  if (IS("private-atomic"))
    KERNEL(int local = 0; int *volatile to = &local; if (culprit) data[0] = add_atomically(to);)
  if (IS("shuffle"))
    KERNEL(if (culprit) shuffle_without_self(data);)
  if (IS("barrier"))
    KERNEL(aligned_barriers(thread, data);)
  if (IS("deadlock"))
    KERNEL(while (culprit && !__atomic_load_n(data, __ATOMIC_RELAXED)){})
  if (IS("trap"))
    KERNEL(if (culprit) __builtin_trap();)
  if (IS("unknown"))
    KERNEL(if (culprit) unknown_instruction();)
  if (IS("race"))
    KERNEL(if (thread == 0) data[2]++;)
  if (IS("spin-lock"))
    KERNEL(take(data); data[1]++; __atomic_store_n(data, 0, __ATOMIC_RELEASE);)
  printf("finished %d\n", data[1]);
}
