// Every thread holds a globalized local of 256 bytes across a barrier, in teams of the default size.
// The arguments are the teams to launch, or 0 for the host runtime's choice, and how many threads
// must hold their locals before any lets go.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 32, MOST_THREADS = 1 << 20 };

// Few enough registers for all of a compute unit's waves, whatever the allocator would like.
#ifdef __AMDGPU__
#define ALL_WAVES ompx_attribute(__attribute__((amdgpu_waves_per_eu(8, 8))))
#else
#define ALL_WAVES
#endif

#pragma omp begin declare target
unsigned long *volatile published[MOST_THREADS];
int arrived, wrong;

static void hold(int id, int neighbour, int together) {
  unsigned long local[WORDS];
  for (int k = 0; k < WORDS; k += 8) local[k] = local[k + 7] = id * 64ul + k;
  published[id] = local;
#pragma omp barrier
  if (omp_get_thread_num() == 0) {
    __atomic_add_fetch(&arrived, omp_get_num_threads(), __ATOMIC_RELAXED);
    while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < together) {}
  }
#pragma omp barrier
  unsigned long *theirs = published[neighbour], difference = 0;
  for (int k = 0; k < WORDS; k += 8)
    difference |= (theirs[k] ^ (neighbour * 64ul + k)) | (theirs[k + 7] ^ (neighbour * 64ul + k));
  if (difference) __atomic_add_fetch(&wrong, 1, __ATOMIC_RELAXED);
#pragma omp barrier
}
#pragma omp end declare target

int main(int argc, char **argv) {
  int teams = atoi(argv[1]), together = atoi(argv[2]);
#pragma omp target teams num_teams(teams) ALL_WAVES
#pragma omp parallel
  {
    int threads = omp_get_num_threads(), me = omp_get_thread_num();
    int first = omp_get_team_num() * threads;
    hold(first + me, first + (me + threads / 2) % threads, together);
  }
#pragma omp target update from(arrived, wrong)
  printf("%d threads, %d wrong\n", arrived, wrong);
}
