// Recursion with a globalized frame per call, to a different depth in neighbouring threads.
// Leaves update all their ancestors, so frames must stay intact as the stack spills and unwinds.
#include "check.h"

enum { ITEMS = 150, MAX_DEPTH = 7, PAD = 20 };
struct frame { struct frame *up; unsigned seed, leaves, pad[PAD]; };

#pragma omp declare target
static unsigned descend(struct frame *up, int depth, unsigned seed, void *volatile *slot) {
  struct frame local;
  struct frame *f = pin(&local, slot);
  f->up = up, f->seed = seed, f->leaves = 0, f->pad[PAD - 1] = depth;
  unsigned r = 0;
  if (depth == 0) {
    for (struct frame *p = f; p; p = p->up) r += p->seed, p->leaves++;
  } else {
    r = descend(f, depth - 1, seed * 3 + 1, slot);
    if (depth % 3 == 0) r += descend(f, depth - 1, seed * 3 + 2, slot);
  }
  return r + f->leaves * 100 + f->pad[PAD - 1];
}
#pragma omp end declare target

// The same total without frames: a node at this depth has 2^(depth / 3) leaves below it.
static unsigned model(int depth, unsigned seed) {
  unsigned r = (1u << depth / 3) * (seed + 100) + depth;
  if (depth > 0) r += model(depth - 1, seed * 3 + 1);
  if (depth > 0 && depth % 3 == 0) r += model(depth - 1, seed * 3 + 2);
  return r;
}

int main(void) {
  unsigned out[ITEMS];
  void *slot[ITEMS];
  int host = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(64) \
    map(from : out) map(alloc : slot) map(tofrom : host)
  for (int i = 0; i < ITEMS; i++) {
    if (i == 0) host = omp_is_initial_device();
    out[i] = descend(0, i * 5 % (MAX_DEPTH + 1), i, &slot[i]);
  }
  for (int i = 0; i < ITEMS; i++)
    expect("tree total", i, out[i], model(i * 5 % (MAX_DEPTH + 1), i));
  return finish(host);
}
