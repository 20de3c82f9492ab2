// Critical regions entered by all threads, and by only some lanes of a warp, lose no update.
// Locks are contended by one thread per 64 only, since lanes in lock step cannot wait for each other.
#include "check.h"

enum { TEAMS = 2, THREADS = 130, ROUNDS = 4 };
struct tally { int width, all, some, locked, retaken; };

int main(void) {
  struct tally tally[TEAMS] = {0};
  int host = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) map(tofrom : tally, host)
  {
    // Exclusion is promised within a team only, so each team has its own counters.
    volatile struct tally *t = &tally[omp_get_team_num()];
    omp_lock_t lock;
#pragma omp parallel num_threads(THREADS)
    {
      int me = omp_get_thread_num();
      if (me == 0) {
        t->width = omp_get_num_threads();
        if (omp_get_team_num() == 0) host = omp_is_initial_device();
        omp_init_lock(&lock);
      }
#pragma omp barrier
#pragma omp critical
      t->all = t->all + me + 1;
      if (me % 3 == 1) {
#pragma omp critical(some)
        t->some = t->some + me;
      }
#pragma omp barrier
      if (me % 64 == 1 || omp_get_num_threads() == 1)
        for (int r = 0; r < ROUNDS; r++) {
          omp_set_lock(&lock);
          t->locked = t->locked + 1;
          omp_unset_lock(&lock);
        }
#pragma omp barrier
      if (me == 0) {
        t->retaken = omp_test_lock(&lock) != 0;
        if (t->retaken) omp_unset_lock(&lock);
        omp_destroy_lock(&lock);
      }
    }
  }

  expect("team 0 ran", 0, tally[0].width >= 1, 1);
  for (int team = 0; team < TEAMS; team++) {
    int n = tally[team].width, some = 0, lockers = n == 1;
    if (n == 0) continue;
    for (int me = 0; me < n; me++) some += me % 3 == 1 ? me : 0, lockers += me % 64 == 1;
    expect("critical, all threads", team, tally[team].all, n * (n + 1) / 2);
    expect("critical, some lanes", team, tally[team].some, some);
    expect("updates under the lock", team, tally[team].locked, lockers * ROUNDS);
    expect("omp_test_lock on a free lock", team, tally[team].retaken, 1);
  }
  return finish(host);
}
