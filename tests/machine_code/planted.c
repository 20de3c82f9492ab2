// Has each fault that the audits look for, and beside it something like it that is sound.
// It is linked and disassembled, never run.
#pragma omp begin declare target
// Static, so that the optimizer makes no copies under other names.
#define KEPT __attribute__((noinline)) static

#ifdef __NVPTX__
KEPT void system_fence(void) { __asm__ volatile("fence.sc.sys;"); }
KEPT void system_store(int *word) { __atomic_store_n(word, 5, __ATOMIC_RELAXED); }
KEPT void third_barrier(void) { __asm__ volatile("barrier.sync 2;"); }
KEPT void device_fence(void) { __asm__ volatile("fence.sc.gpu;"); }
#define FAULTS(word) system_fence(), system_store(word), third_barrier()
#define SOUND(word) device_fence()
#else
// No GPU has an instruction for this operation.
KEPT void made_into_a_loop(int *word) { __atomic_fetch_nand(word, 5, __ATOMIC_RELAXED); }
KEPT void swaps_once(int *word) { __sync_val_compare_and_swap(word, 4, 5); }
#define FAULTS(word) made_into_a_loop(word)
#define SOUND(word) swaps_once(word)
#endif
#pragma omp end declare target

void faulty(int *word) {
#pragma omp target teams ompx_bare num_teams(1) thread_limit(64) firstprivate(word)
  FAULTS(word);
}

void sound(int *word) {
#pragma omp target teams ompx_bare num_teams(1) thread_limit(64) firstprivate(word)
  SOUND(word);
}

int main(void) {}
