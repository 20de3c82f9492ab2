// Ordered regions and doacross loops, whose iterations wait for each other: also within one wave.
// @flags -fopenmp-version=52
#include "parts.h"

enum { N = 90, THREADS = 70, SIDE = 9 };

// Odd iterations skip the region when `sparse`, which must not hold up the next.
#define IN_ORDER(type, sparse, ...)           \
  OMP(for ordered __VA_ARGS__)                \
  for (type i = 0; i < N; i++)                \
    if (!sparse || i % 2 == 0) {              \
      OMP(ordered) {                          \
        CHECK_EQ(i, next);                    \
        next += 1 + sparse;                   \
      }                                       \
    }                                         \
  OMP(single) CHECK_EQ(next, N), next = 0;

static void ordered_regions(void) {
  int next = 0, last = 0;
  OMP(target parallel num_threads(THREADS) map(next, last)) {
    IN_ORDER(int, 0, schedule(static))
    IN_ORDER(unsigned, 1, schedule(static, 1))
    IN_ORDER(long, 0, schedule(dynamic, 3))
    IN_ORDER(unsigned long, 1, schedule(guided))
    IN_ORDER(int, 0, schedule(runtime))
    OMP(for ordered lastprivate(last))
    for (int i = N; i > 0; i -= 2) {
      OMP(ordered) next = next * 3 % 1009 + i;
      last = i;
    }
  }
  int want = 0;
  for (int i = N; i > 0; i -= 2) want = want * 3 % 1009 + i;
  CHECK_EQ(next, want), CHECK_EQ(last, 2);
}

static void ordered_in_generic_mode(void) {
  OMP(target teams num_teams(2) thread_limit(128)) {
    int next = 0;
    OMP(parallel num_threads(THREADS)) { IN_ORDER(int, 0, schedule(dynamic)) }
    OMP(parallel num_threads(3)) { IN_ORDER(int, 1, schedule(static, 2)) }
  }
}

static void doacross_chain(void) {
  int prefix[N] = {0};
  OMP(target parallel num_threads(THREADS) map(prefix)) {
    OMP(for ordered(1))
    for (int i = 1; i < N; i++) {
      OMP(ordered doacross(sink : i - 1))
      prefix[i] = prefix[i - 1] + i;
      OMP(ordered doacross(source :))
    }
    OMP(for ordered(1) schedule(dynamic, 2))
    for (int i = N - 4; i >= 0; i--) {
      OMP(ordered doacross(sink : i + 3))
      prefix[i] += prefix[i + 3];
      OMP(ordered doacross(source :))
    }
    // An ordinary loop afterwards is shared out as usual.
    OMP(for schedule(static, 1))
    for (int i = 0; i < N; i++) CHECK_EQ(omp_get_thread_num(), i % omp_get_num_threads());
  }
  for (int i = 0; i < N; i++) {
    int want = 0;
    for (int j = i; j < N; j += 3) want += j * (j + 1) / 2;
    CHECK_EQ(prefix[i], want);
  }
}

// Pascal's triangle on its side: each cell needs the one above and the one to its left.
static void doacross_wavefront(void) {
  int paths[2][SIDE][SIDE];
  OMP(target teams distribute num_teams(2) thread_limit(128) map(from : paths))
  for (int team = 0; team < 2; team++) {
    OMP(parallel for ordered(2) schedule(static, 1) num_threads(4 + team * 65))
    for (int i = 0; i < SIDE; i++)
      for (int j = 0; j < SIDE; j++) {
        OMP(ordered doacross(sink : i - 1, j) doacross(sink : i, j - 1))
        paths[team][i][j] = i && j ? paths[team][i - 1][j] + paths[team][i][j - 1] : 1;
        OMP(ordered doacross(source :))
      }
  }
  for (int team = 0; team < 2; team++) CHECK_EQ(paths[team][SIDE - 1][SIDE - 1], 12870);
}

MAIN(PART(ordered_regions), PART(ordered_in_generic_mode), PART(doacross_chain),
     PART(doacross_wavefront))
