// Every thread of a parallel loop meets a construct once a round: a nested parallel region, or with
// TASKS a task and a taskwait. The hand-written kernel makes a plain call.
#include "bench.h"

#pragma omp begin declare target
__attribute__((noinline)) static void step(unsigned *value, int round) {
#if defined(BARE)
  *value += round + 2;
#elif defined(TASKS)
#pragma omp task
  *value += round + 2;
#pragma omp taskwait
#else
#pragma omp parallel firstprivate(value, round)
  if (omp_get_thread_num() == 0) *value += round + omp_get_level();
#endif
}
#pragma omp end declare target

int main(int argc, char **argv) {
  struct size size = parse_size(argc, argv);
  int n = size.teams * THREADS, rounds = size.rounds;
  unsigned *out = zeroed(n, sizeof *out);

  for (int launch = 1; launch <= size.launches; launch++) {
#ifdef BARE
#pragma omp target teams ompx_bare num_teams(size.teams) thread_limit(THREADS) map(out[:n])
    for (int round = 0; round < rounds; round++) step(&out[team_id() * THREADS + thread_id()], round);
#else
#pragma omp target teams distribute parallel for num_teams(size.teams) thread_limit(THREADS) map(out[:n])
    for (int i = 0; i < n; i++)
      for (int round = 0; round < rounds; round++) step(&out[i], round);
#endif
    for (int i = 0; i < n; i++) expect("sum", i, out[i], launch * (rounds * (rounds + 3) / 2));
  }
  return ok();
}
