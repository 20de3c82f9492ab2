// Kernels that clang emits in generic mode, for the optimizer to make SPMD or give a state machine.
#include "callees.h"
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define OMP(...) _Pragma(#__VA_ARGS__)
#define KERNEL(name) void name(int *out, int n) { OMP(omp target teams map(out[:n]))
#define FORK OMP(omp parallel for) for (int i = 0; i < n; i++) out[i] += i;
#ifdef __AMDGCN__
#define PRINT(n) // The peer has no printf to link here.
#else
#define PRINT(n) printf("%d\n", n)
#endif

KERNEL(guarded_store) { out[0] = 1; FORK out[1] = 2; } }
KERNEL(fork_in_a_loop) for (int step = 0; step < n; step++) { FORK } }
KERNEL(fork_in_another_file) fill_in_parallel(out, n); }
KERNEL(store_in_another_file) { increment(out); FORK } }
KERNEL(team_queries) { out[omp_get_team_num()] = omp_get_num_teams(); FORK } }
KERNEL(thread_queries) { out[omp_get_thread_num()] = omp_get_max_threads(); FORK } }
KERNEL(sets_a_team_size) { omp_set_num_threads(n); FORK } }
KERNEL(allocates) { int *p = malloc(n); *(int *volatile *)out = p; FORK free(p); } }
KERNEL(prints) { PRINT(n); FORK } }
KERNEL(never_forks) out[0] = n; }

KERNEL(inner_reduction) {
  int sum = 0;
  OMP(omp parallel for reduction(+ : sum)) for (int i = 0; i < n; i++) sum += out[i];
  out[0] = sum;
} }

KERNEL(inner_dynamic_loop) {
  out[0] = 1;
  OMP(omp parallel for schedule(dynamic)) for (int i = 0; i < n; i++) out[i] += i;
} }

KERNEL(nested_fork) { out[0] = 1; OMP(omp parallel) { FORK } } }

void distribute_then_fork(int *out, int n) {
  OMP(omp target teams distribute map(out[:n]))
  for (int row = 0; row < n; row++) { FORK }
}

void outer_reduction(int *out, int n) {
  int sum = 0;
  OMP(omp target teams distribute reduction(+ : sum) map(out[:n]))
  for (int row = 0; row < n; row++) { FORK sum += row; }
}

int main(void) {}
