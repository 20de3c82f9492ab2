// A dot product: one reduction across teams of TEAM_SIZE threads. The terms are small integers, so
// the sum is exact in any order.
#include "bench.h"

#ifndef TEAM_SIZE
#define TEAM_SIZE THREADS
#endif

int main(int argc, char **argv) {
  struct size size = parse_size(argc, argv);
  int stride = size.teams * TEAM_SIZE, n = stride * size.rounds;
  double *x = zeroed(n, sizeof *x), *y = zeroed(n, sizeof *y), want = 0;
  for (int i = 0; i < n; i++) x[i] = i % 13, y[i] = 1 + i % 7, want += x[i] * y[i];

#pragma omp target data map(to : x[:n], y[:n])
  for (int launch = 0; launch < size.launches; launch++) {
    double sum = 0;
#ifdef BARE
#pragma omp target teams ompx_bare num_teams(size.teams) thread_limit(TEAM_SIZE) map(sum)
    {
      static double TEAM_SHARED of_warp[TEAM_SIZE / WARP];
      double own = 0;
      for (int i = team_id() * TEAM_SIZE + thread_id(); i < n; i += stride) own += x[i] * y[i];
      own = warp_sum(own);
      if (TEAM_SIZE > WARP) {
        if (thread_id() % WARP == 0) of_warp[thread_id() / WARP] = own;
        sync_team();
      }
      if (thread_id() == 0) {
        for (int warp = 1; warp < TEAM_SIZE / WARP; warp++) own += of_warp[warp];
        add_to(&sum, own);
      }
    }
#else
#pragma omp target teams distribute parallel for num_teams(size.teams) thread_limit(TEAM_SIZE) \
    reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += x[i] * y[i];
#endif
    expect("sum", launch, sum, want);
  }
  return ok();
}
