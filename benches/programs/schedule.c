// Each team shares out a loop of short iterations under SCHEDULE (dynamic or guided), in chunks of at
// least CHUNK. The hand-written kernel takes a chunk per lane from a shared counter, a warp at a time.
#include "bench.h"

enum { CHUNK = 4 };

#ifdef BARE
#pragma omp begin declare target
static int next_chunk(int *taken) {
  int lane = thread_id() % WARP, first = 0;
  if (lane == 0)
    first = __scoped_atomic_fetch_add(taken, WARP * CHUNK, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  ON_DEVICE(first = __gpu_shuffle_idx_u32(~0ull >> (64 - WARP), 0, first, WARP));
  return first + lane * CHUNK;
}
#pragma omp end declare target
#endif

int main(int argc, char **argv) {
  struct size size = parse_size(argc, argv);
  int per_team = THREADS * CHUNK * size.rounds, n = size.teams * per_team;
  int *out = zeroed(n, sizeof *out);

#pragma omp target data map(out[:n])
  for (int launch = 0; launch < size.launches; launch++) {
#ifdef BARE
#pragma omp target teams ompx_bare num_teams(size.teams) thread_limit(THREADS)
    {
      static int TEAM_SHARED taken;
      int *own = out + team_id() * per_team;
      if (thread_id() == 0) taken = 0;
      sync_team();
      for (int first = next_chunk((int *)&taken); first < per_team; first = next_chunk((int *)&taken))
        for (int i = first; i < first + CHUNK; i++) own[i] += i + 1;
    }
#else
#pragma omp target teams num_teams(size.teams) thread_limit(THREADS)
#pragma omp parallel
    {
      int *own = out + omp_get_team_num() * per_team;
#pragma omp for schedule(SCHEDULE, CHUNK)
      for (int i = 0; i < per_team; i++) own[i] += i + 1;
    }
#endif
  }
  for (int i = 0; i < n; i++) expect("element", i, out[i], size.launches * (i % per_team + 1));
  return ok();
}
