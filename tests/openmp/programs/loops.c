// Worksharing loops and distribute: every schedule, width and sign runs each iteration once.
#include "parts.h"
#include <limits.h>

enum { N = 101, THREADS = 37, TEAMS = 3 };

#pragma omp begin declare target
static int visits[N];

__attribute__((noinline)) static void visit(long i) {
  CHECK(0 <= i && i < N);
  OMP(atomic) visits[i]++;
}

// For a whole team, after a loop's barrier.
__attribute__((noinline)) static void check_visits(int line, int trips) {
  for (int i = omp_get_thread_num(); i < N; i += omp_get_num_threads())
    check_equal(line, visits[i], i < trips), visits[i] = 0;
  OMP(barrier)
}
#pragma omp end declare target

static void check_visits_from_host(int line, int trips) {
  OMP(target parallel num_threads(32)) check_visits(line, trips);
}

#define LOOP(type, first, trips, step, ...)                                 \
  OMP(for __VA_ARGS__)                                                      \
  for (type i = first; i < (type)((first) + (trips) * (step)); i += step)   \
    visit((i - (first)) / (step));                                          \
  check_visits(__LINE__, trips);

// Zero trips, fewer than the threads, and several rounds with a ragged end.
static const int trip_counts[] = {0, 1, 5, N};

// clang picks the _4, _4u, _8 or _8u entry point from the type of the loop's variable.
static void static_schedules(void) {
  for (int t = 0; t < COUNT(trip_counts); t++) {
    int n = trip_counts[t];
    OMP(target parallel num_threads(THREADS)) {
      LOOP(int, -50, n, 1)
      LOOP(int, 0, n, 1, schedule(static))
      LOOP(unsigned, UINT_MAX - N, n, 1, schedule(static, 2))
      LOOP(long, LONG_MIN / 2, n, 1L << 40, schedule(static))
      LOOP(unsigned long, ULONG_MAX - 3 * N, n, 3, schedule(monotonic : static, 7))
      LOOP(int, 0, n, 1, schedule(static, 1 << 30))
      LOOP(int, 0, n, 1, simd schedule(simd : static, 3))
    }
  }
}

static void dispatched_schedules(void) {
  for (int t = 0; t < COUNT(trip_counts); t++) {
    int n = trip_counts[t];
    OMP(target parallel num_threads(THREADS)) {
      LOOP(int, -50, n, 1, schedule(dynamic))
      LOOP(unsigned, UINT_MAX - N, n, 1, schedule(monotonic : dynamic, 4))
      LOOP(long, LONG_MIN / 2, n, 1L << 40, schedule(guided))
      LOOP(unsigned long, ULONG_MAX - 3 * N, n, 3, schedule(nonmonotonic : guided, 5))
      LOOP(int, 0, n, 1, schedule(dynamic, INT_MAX))
      LOOP(int, 0, n, 1, schedule(auto))
    }
  }
}

static void runtime_schedules(void) {
  OMP(target parallel num_threads(THREADS))
  for (int kind = omp_sched_static; kind <= omp_sched_auto; kind++)
    for (int chunk = 0; chunk <= 3; chunk += 3) {
      omp_sched_t got_kind;
      int got_chunk;
      omp_set_schedule(kind, chunk);
      omp_get_schedule(&got_kind, &got_chunk);
      CHECK_EQ(got_kind & ~omp_sched_monotonic, kind);
      if (chunk && kind != omp_sched_auto) CHECK_EQ(got_chunk, chunk);
      LOOP(int, 0, N, 1, schedule(runtime))
    }
}

static void downward_collapsed_and_linear(void) {
  int last = 0, linear = 5, row = 0, column = 0;
  OMP(target parallel num_threads(THREADS) map(last, linear, row, column)) {
    OMP(for schedule(monotonic : dynamic, 3) lastprivate(last))
    for (int i = INT_MAX; i > INT_MAX - 7 * N; i -= 7) visit((INT_MAX - i) / 7), last = i;
    check_visits(__LINE__, N);
    OMP(for collapse(2) schedule(static) lastprivate(row, column))
    for (row = 9; row >= 0; row--)
      for (column = 0; column < 20; column += 2) visit(row * 10 + column / 2);
    check_visits(__LINE__, 100);
    OMP(for linear(linear : 2))
    for (int i = 0; i < N; i++) visit((linear - 5) / 2), linear += 2;
    check_visits(__LINE__, N);
  }
  CHECK_EQ(last, INT_MAX - 7 * (N - 1));
  CHECK_EQ(row, -1), CHECK_EQ(column, 20), CHECK_EQ(linear, 5 + 2 * N);
}

// The specification fixes who runs what under `static`, and keeps a dynamic chunk on one thread.
static void owners(void) {
  int blocked[N], chunked[N], dynamic[N], width;
  OMP(target parallel num_threads(7) map(from : blocked, chunked, dynamic, width)) {
    int me = omp_get_thread_num(), previous = -1;
    if (me == 0) width = omp_get_num_threads();
    OMP(for schedule(static) nowait) for (int i = 0; i < N; i++) blocked[i] = me;
    OMP(for schedule(static) nowait) for (int i = 0; i < N; i++) CHECK_EQ(blocked[i], me);
    OMP(for schedule(static, 3) nowait) for (int i = 0; i < N; i++) chunked[i] = me;
    OMP(for schedule(monotonic : dynamic, 4))
    for (int i = 0; i < N; i++) CHECK(i > previous), previous = i, dynamic[i] = me;
  }
  CHECK_EQ(width, 7), CHECK_EQ(blocked[N - 1], width - 1);
  for (int i = 1; i < N; i++) {
    CHECK(blocked[i] == blocked[i - 1] || blocked[i] == blocked[i - 1] + 1);
    CHECK_EQ(chunked[i], i / 3 % width);
    CHECK_EQ(dynamic[i], dynamic[i / 4 * 4]);
  }
}

// With no barrier between them, a fast thread may be many loops ahead of a slow one.
static void nowait_chain(void) {
  enum { LOOPS = 20, TRIPS = 45 };
  int runs[LOOPS][TRIPS] = {0};
  OMP(target parallel num_threads(100) map(runs))
  for (int loop = 0; loop < LOOPS; loop++) {
    OMP(for schedule(dynamic, 1 + loop % 3) nowait)
    for (int i = 0; i < TRIPS - loop; i++) {
      OMP(atomic) runs[loop][i]++;
    }
  }
  for (int loop = 0; loop < LOOPS; loop++)
    for (int i = 0; i < TRIPS; i++) CHECK_EQ(runs[loop][i], i < TRIPS - loop);
}

#pragma omp begin declare target
static int orphaned_sum(int n) {
  int sum = 0;
  OMP(for schedule(dynamic, 2)) for (int i = 0; i < n; i++) sum += i;
  OMP(for) for (int i = 0; i < n; i++) sum += i;
  return sum;
}
#pragma omp end declare target

// Loops that only some of the block's threads meet must not wait for the others.
static void part_of_a_block(void) {
  OMP(target teams num_teams(1) thread_limit(128)) {
    OMP(parallel num_threads(5)) { LOOP(int, 0, N, 1, schedule(dynamic)) }
    OMP(parallel num_threads(70)) { LOOP(int, 0, N, 1, schedule(guided)) }
  }
  OMP(target) CHECK_EQ(orphaned_sum(10), 90);
  // An inner loop must also leave the enclosing loop's progress alone.
  OMP(target parallel num_threads(THREADS)) {
    OMP(for schedule(dynamic, 2))
    for (int i = 0; i < N; i++) {
      visit(i);
      if (i % 9 == 0) {
        OMP(parallel num_threads(1)) CHECK_EQ(orphaned_sum(i % 7), i % 7 * (i % 7 - 1));
      }
    }
    check_visits(__LINE__, N);
  }
}

#define ACROSS_TEAMS(type, ...)                                                                  \
  OMP(target teams __VA_ARGS__ num_teams(TEAMS) thread_limit(THREADS) lastprivate(last) map(last)) \
  for (type i = 0; i < (type)n; i++) visit(i), last = 3 * i + __LINE__;                          \
  check_visits_from_host(__LINE__, n);                                                           \
  if (n) CHECK_EQ(last, 3 * (n - 1) + __LINE__);

static void distribute(void) {
  for (int t = 0; t < COUNT(trip_counts); t++) {
    int n = trip_counts[t], last = 0;
    ACROSS_TEAMS(int, distribute)
    ACROSS_TEAMS(unsigned long, distribute dist_schedule(static, 4))
    ACROSS_TEAMS(long, distribute parallel for)
    ACROSS_TEAMS(int, distribute parallel for schedule(static, 3))
    ACROSS_TEAMS(unsigned, distribute parallel for dist_schedule(static, 50) schedule(static, 1))
    ACROSS_TEAMS(int, distribute parallel for dist_schedule(static) schedule(monotonic : guided))
  }
  int team_of[N], teams;
  OMP(target teams distribute dist_schedule(static, 4) num_teams(TEAMS) map(from : team_of, teams))
  for (int i = 0; i < N; i++) {
    team_of[i] = omp_get_team_num();
    if (i == 0) teams = omp_get_num_teams();
  }
  for (int i = 0; i < N; i++) CHECK_EQ(team_of[i], i / 4 % teams);
  OMP(target teams distribute parallel for dist_schedule(static, 10) schedule(static, 3) num_teams(TEAMS))
  for (int i = 0; i < N; i++) visit(i);
  check_visits_from_host(__LINE__, N);
  OMP(target teams loop) for (int i = 0; i < N; i++) visit(i);
  check_visits_from_host(__LINE__, N);
}

// Trip counts at the top of each width. Only the optimizer makes these affordable: it turns each
// chunk into a closed form.
#ifdef __OPTIMIZE__
#define HUGE(type, trips, ...)                                                               \
  {                                                                                          \
    unsigned long count = 0, sum = 0, n = trips;                                             \
    OMP(target parallel for num_threads(5) schedule(__VA_ARGS__) reduction(+ : count, sum))  \
    for (type i = 0; i < (type)n; i++) count++, sum += i;                                    \
    CHECK_EQ(count, n), CHECK_EQ(sum, (unsigned __int128)n * (n - 1) / 2);                   \
  }
#else
#define HUGE(...)
#endif

static void huge_ranges(void) {
  HUGE(int, INT_MAX, static)
  HUGE(int, INT_MAX, dynamic, 1 << 29)
  HUGE(unsigned, UINT_MAX - 1, guided, 1 << 20)
  HUGE(long, LONG_MAX, static)
  HUGE(unsigned long, ULONG_MAX - 1, dynamic, 1L << 61)
}

MAIN(PART(static_schedules), PART(dispatched_schedules), PART(runtime_schedules),
     PART(downward_collapsed_and_linear), PART(owners), PART(nowait_chain), PART(part_of_a_block),
     PART(distribute), PART(huge_ranges))
