// What docs/repairs.md advises in place of each construct that clang miscompiles.
#include "parts.h"

enum { N = 96, THREADS = 8, EACH = N / THREADS };

static void scan_in_two_passes(void) {
  int sums[N], totals[THREADS];
  OMP(target parallel num_threads(THREADS) map(from : sums) map(alloc : totals)) {
    OMP(for) for (int t = 0; t < THREADS; t++) {
      totals[t] = 0;
      for (int i = t * EACH; i < (t + 1) * EACH; i++) sums[i] = totals[t] += i;
    }
    OMP(for) for (int i = 0; i < N; i++)
      for (int t = 0; t < i / EACH; t++) sums[i] += totals[t];
  }
  for (int i = 0; i < N; i++) CHECK_EQ(sums[i], i * (i + 1) / 2);
}

static void scan_with_simd(void) {
  int sums[2][N];
  OMP(target parallel for map(from : sums)) for (int row = 0; row < 2; row++) {
    int sum = row;
    OMP(simd reduction(inscan, + : sum)) for (int i = 0; i < N; i++) {
      sum += i;
      OMP(scan inclusive(sum))
      sums[row][i] = sum;
    }
  }
  for (int i = 0; i < N; i++) CHECK_EQ(sums[1][i], 1 + i * (i + 1) / 2);
}

static void last_by_a_max_reduction(void) {
  for (int divisor = 7; divisor <= 50; divisor += 43) {
    int last = -1;
    OMP(target teams distribute parallel for num_teams(3) reduction(max : last) map(last))
    for (int i = 0; i < N; i++)
      if (i % divisor == 0 && i > last) last = i;
    CHECK_EQ(last, (N - 1) / divisor * divisor);
  }
}

static void counting_the_threads(void) {
  OMP(target parallel num_threads(5)) OMP(parallel num_threads(5)) CHECK_EQ(omp_get_num_threads(), 1);
}

static void a_wider_loop_variable(void) {
  int count = 0;
  OMP(target teams distribute parallel for num_teams(2) reduction(+ : count) map(count))
  for (long i = 0x7fffffff - N; i <= 0x7fffffff; i++) count++;
  CHECK_EQ(count, N + 1);
}

static void testing_for_an_empty_taskloop(void) {
  int count = 0;
  OMP(target map(count)) for (unsigned n = opaque(0); n < 3; n++) {
    if (n == 0) continue;
    OMP(taskloop grainsize(1) shared(count)) for (unsigned i = 0; i < n; i++) count++;
  }
  CHECK_EQ(count, 3);
}

static void chars_for_bools(void) {
  char seen[6] = {0};
  OMP(target parallel for reduction(|| : seen) map(seen))
  for (int i = 0; i < 6; i++) seen[i] = seen[i] || i > 0;
  for (int i = 0; i < 6; i++) CHECK_EQ(seen[i], i > 0);
}

MAIN(PART(scan_in_two_passes), PART(scan_with_simd), PART(last_by_a_max_reduction), PART(counting_the_threads),
     PART(a_wider_loop_variable), PART(testing_for_an_empty_taskloop), PART(chars_for_bools))
