// Prints a digest of the order in which 256 threads reached one counter, on each device.
// With an argument it then aborts.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { TEAMS = 4, THREADS = 64, ALL = TEAMS * THREADS };

int main(int argc, char **argv) {
  for (int device = 0; device < omp_get_num_devices(); device++) {
    int order[ALL], next = 0, on_host = 1;
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS) \
    map(from : order, on_host) map(next) device(device)
    for (int i = 0; i < ALL; i++) {
      order[__atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)] = i;
      if (i == 0)
        on_host = omp_is_initial_device();
    }
    unsigned digest = 0, sum = 0;
    for (int i = 0; i < ALL; i++) {
      digest = 31 * digest + order[i];
      sum += order[i];
    }
    if (on_host || next != ALL || sum != ALL * (ALL - 1) / 2)
      return 1;
    printf("device %d: %08x\n", device, digest);
  }
  if (argc > 1)
    abort();
}
