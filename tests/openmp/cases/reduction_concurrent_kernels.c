// Several launches of one cross-team reduction are in flight at once (nowait), for three rounds.
// Counters or scratch space shared between launches, or left dirty by one, give wrong sums.
#include "check.h"

enum { ROUNDS = 3, KERNELS = 6, N = 400 };

static void launch(int k, int round, long *sum, int *host) {
  int n = N + 17 * k;
#pragma omp target teams distribute parallel for nowait num_teams(3 + k) thread_limit(32) \
    reduction(+ : sum[0 : 1]) map(tofrom : sum[0 : 1], host[0 : 1])
  for (int i = 0; i < n; i++) {
    if (i == 0) host[0] = omp_is_initial_device();
    sum[0] += (long)i * (k + 1) + round;
  }
}

int main(void) {
  int any_host = 0;
  for (int round = 0; round < ROUNDS; round++) {
    long sum[KERNELS];
    int host[KERNELS] = {0};
    for (int k = 0; k < KERNELS; k++) sum[k] = 1000 * k;
    for (int k = 0; k < KERNELS; k++) launch(k, round, &sum[k], &host[k]);
#pragma omp taskwait
    for (int k = 0; k < KERNELS; k++) {
      long n = N + 17 * k;
      expect("sum", round * KERNELS + k, sum[k], 1000 * k + (k + 1) * n * (n - 1) / 2 + round * n);
      any_host |= host[k];
    }
  }
  return finish(any_host);
}
