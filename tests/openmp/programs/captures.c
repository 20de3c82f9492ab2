// A region that captures 128 variables, handed to workers and called directly.
#include "parts.h"

#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
// Numbered 100 to 227.
#define EACH_OF_128(f)                                                                    \
  TEN(f, 10) TEN(f, 11) TEN(f, 12) TEN(f, 13) TEN(f, 14) TEN(f, 15) TEN(f, 16) TEN(f, 17) \
  TEN(f, 18) TEN(f, 19) TEN(f, 20) TEN(f, 21)                                             \
  f(220) f(221) f(222) f(223) f(224) f(225) f(226) f(227)
#define DECLARE(n) int v##n = n;
#define WEIGH(n) +v##n *n

// Any two captures swapped would lower the sum of squares.
enum { SQUARES = 227 * 228 * 455 / 6 - 99 * 100 * 199 / 6 };

// The variables are mapped, since 128 globalized ones would cost the optimizer half a minute.
static void generic(void) {
  EACH_OF_128(DECLARE)
  OMP(target thread_limit(128) defaultmap(to : scalar)) {
    CHECK_EQ(omp_get_level(), 0);
    OMP(parallel num_threads(3)) CHECK_EQ(EACH_OF_128(WEIGH), SQUARES);
  }
}

static void spmd(void) {
  EACH_OF_128(DECLARE)
  OMP(target parallel num_threads(3)) CHECK_EQ(EACH_OF_128(WEIGH), SQUARES);
}

MAIN(PART(generic), PART(spmd))
