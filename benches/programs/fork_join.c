// Generic mode: a team's main thread takes a step alone, then forks a short parallel loop, once a round.
// It is built with SPMD-ization off, and checks that it stayed in generic mode.
#include "bench.h"

enum { WORKERS = THREADS - WARP };

#pragma omp begin declare target
signed char __kmpc_is_spmd_exec_mode(void);
static unsigned advance(unsigned step) { return step * 5 + 1; }
#pragma omp end declare target

int main(int argc, char **argv) {
  struct size size = parse_size(argc, argv);
  int teams = size.teams, n = teams * WORKERS, rounds = size.rounds, spmd = 0;
  unsigned *out = zeroed(n, sizeof *out);

  for (int launch = 1; launch <= size.launches; launch++) {
#ifdef BARE
#pragma omp target teams ompx_bare num_teams(teams) thread_limit(WORKERS) map(out[:n])
    for (int round = 0; round < rounds; round++) {
      static unsigned TEAM_SHARED shared_step;
      if (thread_id() == 0) shared_step = advance(round ? shared_step : team_id());
      sync_team();
      out[team_id() * WORKERS + thread_id()] += shared_step;
      sync_team();
    }
#else
#pragma omp target teams distribute num_teams(teams) thread_limit(THREADS) map(out[:n], spmd)
    for (int team = 0; team < teams; team++) {
      unsigned step = team;
      for (int round = 0; round < rounds; round++) {
        step = advance(step);
#pragma omp parallel for firstprivate(team, step)
        for (int i = 0; i < WORKERS; i++) out[team * WORKERS + i] += step;
      }
      if (0 ON_DEVICE(+__kmpc_is_spmd_exec_mode())) spmd = 1;
    }
#endif
    expect("execution mode", 0, spmd, 0);
    FOR_SAMPLE(i, n) {
      unsigned step = i / WORKERS, sum = 0;
      for (int round = 0; round < rounds; round++) sum += step = advance(step);
      expect("sum", i, out[i], sum * launch);
    }
  }
  return ok();
}
