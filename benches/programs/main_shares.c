// In generic mode, a team's main thread fills a local array that its workers then read, once a round.
// The array's length is known only at run time, so the optimizer cannot make it a static.
#include "bench.h"

enum { WORKERS = THREADS - WARP, LENGTH = 256, FILLED = 4, STRIDE = LENGTH / FILLED };

#pragma omp begin declare target
static void fill(unsigned *table, int round) {
  for (int k = 0; k < FILLED; k++) table[k * STRIDE] = round + k;
}

#ifndef BARE
__attribute__((noinline)) static void share(unsigned *out, int length, int round, void *volatile *slot) {
  unsigned table[length];
  fill(pin(table, slot), round);
#pragma omp parallel for firstprivate(out)
  for (int i = 0; i < WORKERS; i++) out[i] += table[i % FILLED * STRIDE];
}
#endif
#pragma omp end declare target

int main(int argc, char **argv) {
  struct size size = parse_size(argc, argv);
  int teams = size.teams, n = teams * WORKERS, rounds = size.rounds, length = LENGTH;
  unsigned *out = zeroed(n, sizeof *out);
  char *in_place = zeroed(teams, 1);
  void **slots = zeroed(teams, sizeof *slots);

  for (int launch = 1; launch <= size.launches; launch++) {
#ifdef BARE
#pragma omp target teams ompx_bare num_teams(teams) thread_limit(WORKERS) map(out[:n])
    for (int round = 0; round < rounds; round++) {
      static unsigned TEAM_SHARED shared_table[LENGTH];
      if (thread_id() == 0) fill((unsigned *)shared_table, round);
      sync_team();
      out[team_id() * WORKERS + thread_id()] += shared_table[thread_id() % FILLED * STRIDE];
      sync_team();
    }
#else
#pragma omp target teams distribute num_teams(teams) thread_limit(THREADS) \
    map(out[:n], in_place[:teams]) map(alloc : slots[:teams])
    for (int team = 0; team < teams; team++) {
      for (int round = 0; round < rounds; round++) share(out + team * WORKERS, length, round, &slots[team]);
      in_place[team] = frame_in_place(&slots[team]);
    }
    FOR_SAMPLE(team, teams) expect("place of the frame", team, in_place[team], 1);
#endif
    FOR_SAMPLE(i, n) expect("sum", i, out[i], launch * (rounds * (rounds - 1) / 2 + rounds * (i % FILLED)));
  }
  return ok();
}
