// What the runtime cannot do stops the program with a message that names it. It never hangs.
// @run interop
// @stops
// @stderr teamstack: .*interop construct
// @run lock_set_twice
// @stops
// @stderr teamstack: a thread waits for a lock
// @run lock_within_a_wave
// @only amd: NVIDIA's lanes can wait for each other, as synchronization.c shows
// @stops
// @stderr teamstack: .*lock.*own wave
// @run too_many_captures
// @stops
// @stderr teamstack: .*captures 200 variables
#include "parts.h"

static void interop(void) {
  OMP(target) {
    omp_interop_t object = omp_interop_none;
    OMP(interop init(target : object))
  }
}

static void lock_set_twice(void) {
  OMP(target) {
    omp_lock_t lock;
    omp_init_lock(&lock), omp_set_lock(&lock), omp_set_lock(&lock);
  }
}

static void lock_within_a_wave(void) {
  OMP(target) {
    omp_lock_t lock;
    omp_init_lock(&lock);
    OMP(parallel num_threads(2)) omp_set_lock(&lock), omp_unset_lock(&lock);
  }
}

#define HUNDRED(f, n)                                                                          \
  TEN(f, n##0) TEN(f, n##1) TEN(f, n##2) TEN(f, n##3) TEN(f, n##4) TEN(f, n##5) TEN(f, n##6)   \
  TEN(f, n##7) TEN(f, n##8) TEN(f, n##9)
#define DECLARE(n) int v##n = n;
#define ADD(n) +v##n

static void too_many_captures(void) {
  HUNDRED(DECLARE, 1) HUNDRED(DECLARE, 2)
  OMP(target parallel num_threads(2)) opaque(HUNDRED(ADD, 1) HUNDRED(ADD, 2));
}

MAIN(PART(interop), PART(lock_set_twice), PART(lock_within_a_wave), PART(too_many_captures))
