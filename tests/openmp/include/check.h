// Checks made on the host, and the verdict. A program prints `ok` and exits 0, or exits 1 when an
// answer is wrong and 2 when a target region ran on the host. -DALLOW_HOST accepts the host, for
// checking a program itself against LLVM's host runtime.
#pragma once
#include <omp.h>
#include <stdio.h>

static int failures;

static inline void expect(const char *what, long at, long long got, long long want) {
  if (got != want && failures++ < 10)
    printf("%s [%ld]: got %lld, want %lld\n", what, at, got, want);
}

static inline int finish(int ran_on_host) {
#ifdef ALLOW_HOST
  ran_on_host = 0;
#endif
  if (ran_on_host) {
    puts("a target region ran on the host");
    return 2;
  }
  if (!failures)
    puts("ok");
  return failures != 0;
}

#pragma omp begin declare target
// Lets an address escape, so the optimizer has to leave the variable globalized.
static inline void *pin(void *p, void *volatile *slot) {
  *slot = p;
  return *slot;
}
#pragma omp end declare target
