// `--report` counts each kernel's allocations and peak bytes by tier, and names a cure for spilling.
// @flags --report --shared-stack 4096
// @run
// @stdout ^teamstack: globalization report, with --shared-stack 4096$
// @stdout kernel at .*report\.c:34$
// @stdout shared stack +384 allocations, peak \d+ bytes
// @stdout nothing spilled
// @stdout kernel at .*report\.c:41$
// @stdout spill region +(4[89]|5\d|6[0-4]) allocations, peak 1[2-6]\d\d\d bytes
// @stdout kernel at .*report\.c:47$
// @stdout spill region +8 allocations, peak 3[23]\d\d\d bytes
// @stdout --shared-stack 3\d{4} would avoid spilling
#include "parts.h"

#pragma omp begin declare target
// All threads hold their local at once, so the peak does not depend on the interleaving.
#define HOLD(name, bytes)                            \
  __attribute__((noinline)) static void name(void) { \
    char local[bytes], *p = escape(local);           \
    p[bytes - 1] = 1;                                \
    OMP(barrier)                                     \
    CHECK_EQ(p[bytes - 1], 1);                       \
    OMP(barrier)                                     \
  }
HOLD(hold_small, 16)
HOLD(hold_large, 256)
HOLD(hold_huge, 4112)
#pragma omp end declare target

// Two launches of three teams of 64 threads.
static void fits(void) {
  for (int launch = 0; launch < 2; launch++) {
    // The directives above name this line, and the like ones below.
    OMP(target teams num_teams(3) thread_limit(64))
    OMP(parallel) hold_small();
  }
}

// A few of these fit. How many depends on which lanes ask together.
static void spills(void) {
  OMP(target teams num_teams(1) thread_limit(64))
  OMP(parallel) hold_large();
}

// Each local is larger than the whole stack.
static void all_spill(void) {
  OMP(target teams num_teams(1) thread_limit(8))
  OMP(parallel) hold_huge();
}

MAIN(PART(fits), PART(spills), PART(all_spill))
