// Parallel regions in SPMD, SPMD-ized and generic kernels: sizes, nesting and settings.
#include "parts.h"

#pragma omp begin declare target
// Run by a whole team. Returns, in thread 0, the team's size, having checked the numbering.
static int roll_call(int *sum) {
  int me = omp_get_thread_num(), n = omp_get_num_threads();
  CHECK(0 <= me && me < n);
  CHECK_EQ(omp_in_parallel(), n > 1), CHECK_EQ(omp_get_active_level(), n > 1);
  OMP(atomic) *sum += me + 1;
  OMP(barrier)
  CHECK_EQ(*sum, n * (n + 1) / 2);
  return n;
}

static void check_sequential(void) {
  CHECK_EQ(omp_get_thread_num(), 0), CHECK_EQ(omp_get_num_threads(), 1);
  CHECK_EQ(omp_get_level(), 0), CHECK_EQ(omp_get_active_level(), 0), CHECK(!omp_in_parallel());
}
#pragma omp end declare target

static const int sizes[] = {1, 2, 20, 31, 32, 33, 63, 64, 65, 96, 127};

static void spmd_sizes(void) {
  for (int s = 0; s < COUNT(sizes); s++) {
    int n = sizes[s], sum = 0;
    OMP(target parallel num_threads(n) map(sum)) CHECK_EQ(roll_call(&sum), n);
  }
}

// One kernel forks teams of every size in turn, so workers sit regions out and come back.
static void generic_sizes(void) {
  OMP(target teams num_teams(2) thread_limit(256) map(to : sizes))
  for (int s = 0; s < COUNT(sizes); s++) {
    int n = sizes[s * 5 % COUNT(sizes)], sum = 0;
    check_sequential();
    OMP(parallel num_threads(n)) CHECK_EQ(roll_call(&sum), n);
    CHECK_EQ(sum, n * (n + 1) / 2);
  }
}

// The main thread's warp comes out of the limit, which can leave no worker at all.
static void thread_limits(void) {
  for (int s = 0; s < COUNT(sizes); s++) {
    int limit = sizes[s];
    OMP(target teams num_teams(2) thread_limit(limit)) {
      int sum = 0, more = 0, width = 0;
      check_sequential();
      OMP(parallel) {
        int n = roll_call(&sum);
        CHECK(n <= omp_get_thread_limit() && omp_get_thread_limit() <= limit);
        OMP(masked) width = n;
      }
      CHECK(width >= 1);
      OMP(parallel num_threads(1000)) CHECK(roll_call(&more) <= limit);
    }
  }
}

// Nothing here has a side effect that cannot be guarded, so the optimizer makes it SPMD. Only the
// region's own threads may then run it, and the sequential part must happen once.
static void spmdized(void) {
  int sequential[3] = {0}, hits[3][2] = {0}, widths[3][2];
  OMP(target teams distribute num_teams(3) thread_limit(128) map(sequential, hits) map(from : widths))
  for (int team = 0; team < 3; team++) {
    // Atomic, or the whole team would read what thread 0 is about to write.
    OMP(atomic) sequential[team]++;
    OMP(parallel num_threads(37)) {
      OMP(atomic) hits[team][0]++;
      OMP(barrier)
      if (omp_get_thread_num() == 36) widths[team][0] = hits[team][0];
    }
    OMP(atomic) sequential[team] += 10 * hits[team][0];
    OMP(parallel if (team == 1)) {
      OMP(atomic) hits[team][1]++;
      if (omp_get_thread_num() == 0) widths[team][1] = omp_get_num_threads();
    }
  }
  for (int team = 0; team < 3; team++) {
    CHECK_EQ(sequential[team], 371), CHECK_EQ(widths[team][0], 37);
    CHECK_EQ(hits[team][1], widths[team][1]), CHECK_EQ(widths[team][1] > 1, team == 1);
  }
}

#pragma omp begin declare target
__attribute__((noinline)) static void add_twice(int *cell) {
  OMP(parallel num_threads(2)) OMP(atomic) ++*cell;
}

__attribute__((noinline)) static void add_thrice(int *cell) {
  OMP(parallel num_threads(3)) OMP(atomic) ++*cell;
}

// Regions nest to any depth; past the first active one, each has one thread.
static void descend(int level, int outer_thread) {
  CHECK_EQ(omp_get_level(), level), CHECK_EQ(omp_get_active_level(), 1), CHECK(omp_in_parallel());
  CHECK_EQ(omp_get_ancestor_thread_num(opaque(0)), 0), CHECK_EQ(omp_get_team_size(opaque(0)), 1);
  CHECK_EQ(omp_get_ancestor_thread_num(level + 1), -1), CHECK_EQ(omp_get_team_size(-level), -1);
  CHECK_EQ(omp_get_ancestor_thread_num(level), omp_get_thread_num());
  CHECK_EQ(omp_get_team_size(level), omp_get_num_threads());
  if (level < 2 + outer_thread % 3) {
    omp_set_num_threads(level + 10);
    OMP(parallel num_threads(1)) {
      CHECK_EQ(omp_get_max_threads(), level + 10);
      descend(level + 1, outer_thread);
    }
    CHECK_EQ(omp_get_max_threads(), level + 10), CHECK_EQ(omp_get_level(), level);
  }
}
#pragma omp end declare target

// The state machine that the optimizer writes cannot know these regions, and must fall back.
static void unknown_regions(void) {
  OMP(target thread_limit(128)) {
    void (*table[])(int *) = {add_twice, add_thrice};
    int cell = 0;
    for (int k = 0; k < 5; k++) table[opaque(k % 2)](&cell);
    CHECK_EQ(cell, 12);
  }
}

static void nesting(void) {
  OMP(target parallel num_threads(35)) descend(1, omp_get_thread_num());
  OMP(target thread_limit(128)) {
    check_sequential();
    OMP(parallel num_threads(35)) descend(1, omp_get_thread_num());
    // An inactive region counts as a level, but not as an active one.
    int sum = 0;
    OMP(parallel if (opaque(0))) {
      CHECK_EQ(omp_get_level(), 1), CHECK_EQ(omp_get_active_level(), 0), CHECK(!omp_in_parallel());
      OMP(parallel num_threads(4)) roll_call(&sum), CHECK_EQ(omp_get_level(), 2);
    }
    check_sequential();
  }
}

// Each implicit task starts with its parent's settings, and its changes end with it.
static void settings(void) {
  OMP(target thread_limit(128)) {
    omp_sched_t kind;
    int chunk;
    omp_set_num_threads(6);
    omp_set_schedule(omp_sched_guided, 9);
    for (int round = 0; round < 2; round++) {
      OMP(parallel private(kind, chunk)) {
        int me = omp_get_thread_num();
        CHECK_EQ(omp_get_num_threads(), 6), CHECK_EQ(omp_get_max_threads(), 6);
        omp_get_schedule(&kind, &chunk);
        CHECK_EQ(kind, omp_sched_guided), CHECK_EQ(chunk, 9);
        if (me % 2) omp_set_schedule(omp_sched_dynamic, me), omp_set_num_threads(20 + me);
        OMP(barrier)
        omp_get_schedule(&kind, &chunk);
        CHECK_EQ(chunk, me % 2 ? me : 9), CHECK_EQ(omp_get_max_threads(), me % 2 ? 20 + me : 6);
      }
      omp_get_schedule(&kind, &chunk);
      CHECK_EQ(chunk, 9), CHECK_EQ(omp_get_max_threads(), 6);
    }
    OMP(parallel num_threads(3) proc_bind(close)) CHECK_EQ(omp_get_num_threads(), 3);
    omp_set_max_active_levels(0);
    CHECK_EQ(omp_get_max_active_levels(), 0);
    OMP(parallel num_threads(3)) CHECK_EQ(omp_get_num_threads(), 1);
  }
}

static void queries(void) {
  int devices = omp_get_num_devices(), device = omp_get_default_device(), seen[5] = {0};
  OMP(target teams num_teams(5) map(seen)) {
    CHECK_EQ(omp_get_num_teams(), 5);
    seen[omp_get_team_num()]++;
  }
  for (int team = 0; team < 5; team++) CHECK_EQ(seen[team], 1);
  OMP(target) {
    double start = omp_get_wtime();
    CHECK_EQ(omp_get_num_teams(), 1), CHECK_EQ(omp_get_team_num(), 0);
    CHECK_EQ(omp_get_device_num(), device), CHECK_EQ(omp_get_num_devices(), devices);
    CHECK(omp_get_num_procs() >= 1), CHECK(omp_get_supported_active_levels() >= 1);
    CHECK(omp_get_max_active_levels() <= omp_get_supported_active_levels());
    CHECK_EQ(omp_get_num_places(), 0), CHECK_EQ(omp_get_place_num(), -1);
    CHECK_EQ(omp_get_proc_bind(), omp_proc_bind_false), CHECK(!omp_get_dynamic());
    CHECK(!omp_in_final()), CHECK(!omp_in_explicit_task());
    CHECK(0 < omp_get_wtick() && omp_get_wtick() < 1e-3), CHECK(omp_get_wtime() >= start);
  }
}

MAIN(PART(spmd_sizes), PART(generic_sizes), PART(thread_limits), PART(spmdized),
     PART(unknown_regions), PART(nesting), PART(settings), PART(queries))
