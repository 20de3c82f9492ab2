// Every thread recurses DEPTH calls deep, with a globalized 48-byte frame in each.
#include "bench.h"

struct frame {
  struct frame *up;
  unsigned seed, sum, pad[8];
};

#pragma omp begin declare target
__attribute__((noinline)) static unsigned descend(struct frame *up, int depth, unsigned seed,
                                                  void *volatile *slot) {
  struct frame local;
  struct frame *frame = pin(&local, slot);
  frame->up = up, frame->seed = seed, frame->sum = 0;
  unsigned below = depth > 1 ? descend(frame, depth - 1, seed * 3 + 1, slot) : 0;
  if (frame->up) frame->up->sum = frame->sum + frame->seed;
  return below ^ frame->sum;
}

static unsigned work(unsigned seed, void *volatile *slot) { return descend(0, DEPTH, seed, slot); }
#pragma omp end declare target

#include "per_thread.h"
