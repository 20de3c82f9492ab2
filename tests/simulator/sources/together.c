// Two kernels that each wait for the other, so they end only if both are in flight.
#include <omp.h>
#include <stdio.h>

#pragma omp declare target
int arrived;
#pragma omp end declare target

int main(void) {
  for (int kernel = 0; kernel < 2; kernel++) {
#pragma omp target nowait
    {
      __atomic_add_fetch(&arrived, 1, __ATOMIC_RELAXED);
      // Reading the clock bounds the wait, and shows that it is no deadlock.
      double deadline = omp_get_wtime() + 60;
      while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < 2)
        if (omp_get_wtime() > deadline)
          __builtin_trap();
    }
  }
#pragma omp taskwait
#pragma omp target update from(arrived)
  puts(arrived == 2 ? "ok" : "wrong");
}
