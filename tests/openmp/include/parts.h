// For programs made of independent parts, which check their answers on the device too.
// Linking costs far more than running, so a program holds many parts; naming some on its command
// line runs those alone.
#pragma once
#include "check.h"
#include <string.h>

#define STRING(...) #__VA_ARGS__
#define OMP(...) _Pragma(STRING(omp __VA_ARGS__))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

// Both work in device code and in host code.
#define CHECK_EQ(got, want) check_equal(__LINE__, (long long)(got), (long long)(want))
#define CHECK(condition) CHECK_EQ(!!(condition), 1)

struct mismatch {
  int count, line;
  long long got, want;
};

#pragma omp begin declare target
static struct mismatch first_mismatch;

__attribute__((noinline, unused)) static void check_equal(int line, long long got, long long want) {
  if (got != want && __atomic_fetch_add(&first_mismatch.count, 1, __ATOMIC_RELAXED) == 0)
    first_mismatch.line = line, first_mismatch.got = got, first_mismatch.want = want;
}

static volatile long unknown_zero;

// Hides a value from the optimizer, so that the runtime computes what the compiler could fold.
static inline long opaque(long value) {
  return value + unknown_zero;
}

// Like `pin`, for callers that have no slot of their own.
static void *last_escaped;
static inline void *escape(void *p) {
  __atomic_store_n((void *volatile *)&last_escaped, p, __ATOMIC_RELAXED);
  return (void *)opaque((long)p);
}

// Whether `p` is in the team's on-chip memory: NVIDIA's shared memory or AMD's LDS.
static inline int in_shared_memory(const void *p) {
#if defined __NVPTX__
  return __nvvm_isspacep_shared(p);
#elif defined __AMDGCN__
  return __builtin_amdgcn_is_shared((const __attribute__((address_space(0))) void *)p);
#else
  return 1;
#endif
}
#pragma omp end declare target

struct part {
  const char *name;
  void (*run)(void);
  int only_by_name;
};
#define PART(function) {#function, function, 0}
// A part that stops the program, or needs settings of its own.
#define PART_BY_NAME(function) {#function, function, 1}

static void report_mismatch(const char *part, const char *side, struct mismatch m) {
  if (m.count)
    failures++, printf("%s, line %d, on the %s: got %lld, want %lld (first of %d)\n", part, m.line,
                       side, m.got, m.want, m.count);
}

// Returns whether it ran on the host.
static int run_part(const struct part *part) {
  struct mismatch on_device;
  int on_host;
  part->run();
#pragma omp target map(from : on_device, on_host)
  on_device = first_mismatch, first_mismatch.count = 0, on_host = omp_is_initial_device();
  report_mismatch(part->name, "device", on_device);
  report_mismatch(part->name, "host", first_mismatch);
  first_mismatch.count = 0;
  // A later part may stop the program, and the host runtime does not flush before it aborts.
  fflush(stdout);
  return on_host;
}

static int run_parts(const struct part *parts, int count, int argc, char **argv) {
  int on_host = 0;
  for (int p = 0; argc == 1 && p < count; p++)
    if (!parts[p].only_by_name) on_host |= run_part(&parts[p]);
  for (int a = 1; a < argc; a++) {
    int p = 0;
    while (p < count && strcmp(parts[p].name, argv[a])) p++;
    if (p == count) return printf("no part is called %s\n", argv[a]), 1;
    on_host |= run_part(&parts[p]);
  }
  return finish(on_host);
}

#define MAIN(...)                                      \
  int main(int argc, char **argv) {                    \
    static const struct part parts[] = {__VA_ARGS__};  \
    return run_parts(parts, COUNT(parts), argc, argv); \
  }
