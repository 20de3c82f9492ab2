// Prints the most threads that were ever in the kernel at once.
// Nothing waits, so the simulator has no reason to widen its window.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int teams = atoi(argv[1]), now = 0, most = 0;
#pragma omp target teams ompx_bare num_teams(teams) thread_limit(256) map(tofrom : now, most)
  {
    int inside = __atomic_add_fetch(&now, 1, __ATOMIC_RELAXED);
    __atomic_fetch_max(&most, inside, __ATOMIC_RELAXED);
    for (volatile int i = 0; i < 8; i++) {}
    __atomic_sub_fetch(&now, 1, __ATOMIC_RELAXED);
  }
  printf("%d\n", most);
}
