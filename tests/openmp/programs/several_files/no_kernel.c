// Device functions in a file that starts no kernel: they must see the team state that another
// file's kernel set up.
#include "shared.h"
#include <omp.h>

// Called from a team's sequential code.
long team_sum(int trips) {
  long sum = 0;
#pragma omp parallel for num_threads(37) schedule(dynamic, 3) reduction(+ : sum)
  for (int i = 0; i < trips; i++) sum += i + 1000 * omp_get_num_threads();
  return sum;
}

int thread_and_level(void) { return omp_get_thread_num() * 10 + omp_get_level(); }

int through_a_local(int value, void *volatile *slot) {
  int local[3] = {value, value, value};
  *slot = local;
#pragma omp barrier
  return ((int *)*slot)[2];
}
