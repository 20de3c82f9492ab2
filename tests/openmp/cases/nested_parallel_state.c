// Level, ancestor and team-size queries in a nested parallel region, and per-thread ICVs around it.
// Holds for any team sizes, including an inner team of one; the inner reduction must be complete.
#include "check.h"

enum { TEAMS = 2, THREADS = 40, CHECKS = 12 };
static const char *const name[CHECKS] = {
    "outer level", "inner level", "inner active level", "ancestor at level 1",
    "ancestor at level 2", "team size at level 1", "team size at level 2",
    "ancestor past the last level", "inherited max threads", "inner reduction",
    "identity after the inner region", "own max threads after the inner region"};

#pragma omp declare target
// Out of line, so that the optimizer cannot merge queries about different levels.
__attribute__((noinline)) static int ancestor(int level) { return omp_get_ancestor_thread_num(level); }
__attribute__((noinline)) static int size_at(int level) { return omp_get_team_size(level); }
#pragma omp end declare target

int main(void) {
  static int got[TEAMS * THREADS][CHECKS], inner[TEAMS * THREADS];
  int width[TEAMS] = {0}, host = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) map(tofrom : got, inner, width, host)
#pragma omp parallel num_threads(THREADS)
  {
    int team = omp_get_team_num(), me = omp_get_thread_num(), id = team * THREADS + me;
    int *g = got[id], sum = 0;
    if (me == 0) width[team] = omp_get_num_threads();
    if (id == 0) host = omp_is_initial_device();
    g[0] = omp_get_level();
    omp_set_num_threads(2 + me % 3);
#pragma omp barrier
#pragma omp parallel reduction(+ : sum)
    {
      if (omp_get_thread_num() == 0) {
        inner[id] = omp_get_num_threads();
        g[1] = omp_get_level(), g[2] = omp_get_active_level();
        g[3] = ancestor(1), g[4] = ancestor(2);
        g[5] = size_at(1), g[6] = size_at(2);
        g[7] = ancestor(3), g[8] = omp_get_max_threads();
      }
      omp_set_num_threads(9);
#pragma omp for
      for (int k = 0; k < 10; k++) sum += me + k;
    }
    g[9] = sum;
    g[10] = omp_get_level() * 1000 + omp_get_thread_num();
    g[11] = omp_get_max_threads();
  }

  expect("team 0 ran", 0, width[0] >= 1, 1);
  for (int team = 0; team < TEAMS; team++) {
    int n = width[team];
    expect("thread limit kept", team, n <= THREADS, 1);
    for (int me = 0; me < n && me < THREADS; me++) {
      int id = team * THREADS + me, m = inner[id], asked = 2 + me % 3;
      int want[CHECKS] = {1, 2, (n > 1) + (m > 1), me, 0, n, m, -1, asked, 10 * me + 45, 1000 + me, asked};
      expect("inner team size in range", id, m >= 1 && m <= asked, 1);
      for (int c = 0; c < CHECKS; c++) expect(name[c], id, got[id][c], want[c]);
    }
  }
  return finish(host);
}
