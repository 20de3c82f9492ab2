// Constructs that get a warning, each in a part that checks what OpenMP promises of it. A loop near
// its type's maximum is missing, because it takes two billion iterations to go wrong.
#include "parts.h"

enum { N = 96 };

static void scan(void) {
  int sums[N], sum = 0;
  OMP(target map(from : sums) map(sum))
  OMP(parallel for num_threads(8) reduction(inscan, + : sum)) for (int i = 0; i < N; i++) {
    sum += i;
    OMP(scan inclusive(sum))
    sums[i] = sum;
  }
  for (int i = 0; i < N; i++) CHECK_EQ(sums[i], i * (i + 1) / 2);
}

static void conditional_lastprivate(void) {
  for (int divisor = 7; divisor <= 50; divisor += 43) {
    int last = -1;
    OMP(target map(last))
    OMP(parallel for num_threads(8) lastprivate(conditional : last)) for (int i = 0; i < N; i++)
      if (i % divisor == 0) last = i;
    CHECK_EQ(last, (N - 1) / divisor * divisor);
  }
}

// A nested region has one thread. It should then stop the program, with the message.
static void strict_threads(void) {
  OMP(target parallel num_threads(2))
  OMP(parallel num_threads(strict : 5) severity(fatal) message("too few"))
  CHECK_EQ(omp_get_num_threads(), 5);
}

MAIN(PART(scan), PART(conditional_lastprivate), PART(strict_threads))
