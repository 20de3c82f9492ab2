// What the benchmarks share. Each is run as `PROGRAM TEAMS ROUNDS LAUNCHES`, launches its one kernel
// LAUNCHES times, checks every answer and prints "ok". They are built with no host fallback.
//
// The build defines THREADS (the vendor's default team size), WARP, and for the limit side either
// PRIVATE_FRAMES (-fopenmp-cuda-mode) or BARE (the hand-written kernel, which calls no runtime).
#pragma once
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__NVPTX__) || defined(__AMDGPU__)
#include <gpuintrin.h>
#define ON_DEVICE(...) __VA_ARGS__
#else
#define ON_DEVICE(...)
#endif

struct size {
  int teams, rounds, launches;
};

static inline struct size parse_size(int argc, char **argv) {
  struct size size = {0};
  if (argc == 4) size = (struct size){atoi(argv[1]), atoi(argv[2]), atoi(argv[3])};
  if (size.teams < 1 || size.rounds < 1 || size.launches < 1) {
    fprintf(stderr, "usage: %s TEAMS ROUNDS LAUNCHES\n", argv[0]);
    exit(2);
  }
  return size;
}

static inline void *zeroed(size_t count, size_t each) {
  void *memory = calloc(count, each);
  if (!memory) {
    fprintf(stderr, "no host memory for %zu elements\n", count);
    exit(2);
  }
  return memory;
}

static inline void expect(const char *what, long at, double got, double want) {
  if (got == want) return;
  fprintf(stderr, "wrong %s at %ld: got %.17g, want %.17g\n", what, at, got, want);
  exit(1);
}

static inline int ok(void) { return puts("ok") < 0; }

// The host recomputes this sample of a large result: all of a small one, about 4,000 of a large one.
#define FOR_SAMPLE(i, n) for (long i = (n) - 1; i >= 0; i -= (n) / 4096 | 1)

#pragma omp begin declare target
// Lets an address escape, so the optimizer has to leave the variable globalized.
__attribute__((always_inline)) static inline void *pin(void *local, void *volatile *slot) {
  *slot = local;
  return *slot;
}

// Whether this side should have its frames on the private stack. On the others, a frame there means
// that the call to __kmpc_alloc_shared did not survive, and nothing was measured.
#ifdef PRIVATE_FRAMES
#define IN_PLACE(is_private) (is_private)
#else
#define IN_PLACE(is_private) (!(is_private))
#endif

// Whether the frame last pinned in `slot` was where this side should have it.
static inline int frame_in_place(void *volatile *slot) {
  int is_private = 0;
  ON_DEVICE(is_private = __gpu_is_ptr_private(*slot));
  return IN_PLACE(is_private);
}

#ifdef BARE
#define TEAM_SHARED __attribute__((loader_uninitialized, address_space(3)))
static inline int thread_id(void) { return 0 ON_DEVICE(+__gpu_thread_id(0)); }
static inline int team_id(void) { return 0 ON_DEVICE(+__gpu_block_id(0)); }
static inline void sync_team(void) { ON_DEVICE(__gpu_sync_threads()); }

// The sum over a full warp, in its first lane.
static inline double warp_sum(double value) {
  for (int step = WARP / 2; step; step /= 2) {
    ON_DEVICE(value += __gpu_shuffle_idx_f64(~0ull >> (64 - WARP), __gpu_lane_id() ^ step, value, WARP));
  }
  return value;
}

static inline void add_to(double *total, double value) {
  __scoped_atomic_fetch_add(total, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}
#endif
#pragma omp end declare target
