// Every thread holds globalized locals of 12 B, 200 B and 12 KiB at once, far more than shared memory.
// No two live variables may overlap, and the heap must cope with 1.5 MiB per team (12 MiB in all).
#include "check.h"

enum { TEAMS = 8, THREADS = 128, BIG = 3072, STEP = 128 };

#pragma omp declare target
static unsigned hold(unsigned id, void *volatile *slot) {
  unsigned tiny[3], medium[50], big[BIG];
  unsigned *t = pin(tiny, slot), *m = pin(medium, slot), *b = pin(big, slot);
  for (int k = 0; k < 3; k++) t[k] = id * 3 + k;
  for (int k = 0; k < 50; k++) m[k] = id * 5 + k;
  for (int k = 0; k < BIG; k += STEP) b[k] = b[k + STEP - 1] = id * 7 + k;
  // Everyone has written, and nobody frees until everyone has read.
#pragma omp barrier
  unsigned sum = 0;
  for (int k = 0; k < 3; k++) sum += t[k];
  for (int k = 0; k < 50; k++) sum += m[k];
  for (int k = 0; k < BIG; k += STEP) sum += b[k] + b[k + STEP - 1];
#pragma omp barrier
  return sum;
}
#pragma omp end declare target

int main(void) {
  static unsigned sum[TEAMS * THREADS];
  static void *slot[TEAMS * THREADS];
  int width[TEAMS] = {0}, teams = 0, host = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) \
    map(tofrom : sum, width, teams, host) map(alloc : slot)
#pragma omp parallel num_threads(THREADS)
  {
    int team = omp_get_team_num(), id = team * THREADS + omp_get_thread_num();
    if (omp_get_thread_num() == 0) width[team] = omp_get_num_threads();
    if (id == 0) teams = omp_get_num_teams(), host = omp_is_initial_device();
    sum[id] = hold(id, &slot[id]);
  }

  expect("team count in range", 0, teams >= 1 && teams <= TEAMS, 1);
  for (int team = 0; team < teams && team < TEAMS; team++) {
    expect("thread count in range", team, width[team] >= 1 && width[team] <= THREADS, 1);
    for (int t = 0; t < width[team] && t < THREADS; t++) {
      long long id = team * THREADS + t, n = BIG / STEP;
      expect("sum of own locals", id, sum[id],
             (9 * id + 3) + (250 * id + 1225) + (14 * n * id + STEP * n * (n - 1)));
    }
  }
  return finish(host);
}
