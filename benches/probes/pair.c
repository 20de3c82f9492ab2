// One alloc/free pair in two shapes, which the runner finds in the disassembly. It is linked, never run.
// The build with -fopenmp-cuda-mode has no pair, and gives what the probe itself takes.

// The pair in the kernel lies between two instructions that nothing else emits.
#if defined(__NVPTX__)
#define BEGIN "pmevent 1;"
#define END "pmevent 2;"
#elif defined(__AMDGPU__)
#define BEGIN "s_incperflevel 1"
#define END "s_decperflevel 1"
#else
#define BEGIN ""
#define END ""
#endif

// In global memory, so that the probe's own store looks the same in both builds.
typedef void *volatile __attribute__((address_space(1))) *Slot;

#pragma omp begin declare target
__attribute__((always_inline)) static inline void pair(Slot slot) {
  int local[4];
  *slot = local;
  __asm__ volatile("" ::: "memory");
}

__attribute__((noinline)) static void pair_in_function(Slot slot) { pair(slot); }
#pragma omp end declare target

void call_pair(void **slot) {
#pragma omp target parallel is_device_ptr(slot)
  pair_in_function((Slot)slot);
}

// There is no loop, out of which the optimizer would move part of the pair.
void pair_in_kernel(void **slot) {
#pragma omp target parallel is_device_ptr(slot)
  {
    Slot global = (Slot)slot;
    __asm__ volatile(BEGIN ::: "memory");
    pair(global);
    __asm__ volatile(END ::: "memory");
  }
}

int main(void) {}
