// Uses as much of the runtime as one program can, and has no atomic, fence or volatile access of its own.
// It is linked and disassembled, never run.
#include <omp.h>
#include <ompx.h>
#include <stdio.h>
#include <stdlib.h>

#pragma omp begin declare target
static omp_lock_t lock;

__attribute__((noinline)) static int globalized(int i, int **slot) {
  int small[4], large[300];
  slot[0] = small, slot[1] = large;
  slot[i & 1][i & 3] = i;
  return small[0] + large[0];
}
#pragma omp end declare target

void memory(int n, int **slots, int *out) {
#pragma omp target teams distribute parallel for map(slots[:2 * n], out[:n])
  for (int i = 0; i < n; i++) {
    free(slots[2 * i]);
    out[i] = globalized(i, slots + 2 * i);
    slots[2 * i] = malloc(out[i]);
    if (!slots[2 * i]) printf("no memory for %d\n", i);
  }
}

double loops(int n, double *x) {
  double sum = 0;
#pragma omp target teams distribute parallel for schedule(dynamic, 4) map(x[:n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += x[i];
  return sum;
}

void regions(int n, int *out) {
#pragma omp target teams map(out[:n])
  {
    omp_init_lock(&lock);
#pragma omp parallel num_threads(n)
    {
      omp_set_num_threads(n);
      omp_set_lock(&lock);
      out[0]++;
      omp_unset_lock(&lock);
#pragma omp critical
      out[1]++;
#pragma omp barrier
#pragma omp parallel
      out[2] = omp_get_level();
#pragma omp task
      out[3] = n;
#pragma omp taskwait
    }
  }
}

void ids(int axis, int *out) {
#pragma omp target teams ompx_bare num_teams(2, 2) thread_limit(4, 4, 4) map(out[:4])
  {
    out[0] = ompx_thread_id(axis), out[1] = ompx_block_id(axis);
    out[2] = ompx_block_dim(axis), out[3] = ompx_grid_dim(axis);
  }
}

int main(void) {}
