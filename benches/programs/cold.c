// The commonest shape: a loop gives each thread one iteration, so its first allocation, of BYTES bytes,
// is its only one. It takes one round, whatever ROUNDS says.
#include "bench.h"

enum { LAST = BYTES / 4 - 1 };

#pragma omp begin declare target
// Writes and reads the two ends of a globalized local. Returns i + 1, or -1 if the local is out of place.
__attribute__((noinline)) static int both_ends(int i, void *volatile *slot) {
  int local[LAST + 1];
  *slot = local;
  volatile int *words = *slot;
  words[0] = i;
  words[LAST] = 1;
  int sum = words[0] + words[LAST];
  return IN_PLACE(0 ON_DEVICE(+__gpu_is_ptr_private((void *)words))) ? sum : -1;
}
#pragma omp end declare target

int main(int argc, char **argv) {
  struct size size = parse_size(argc, argv);
  int n = size.teams * THREADS;
  int *out = zeroed(n, sizeof *out);
  void **slots = zeroed(n, sizeof *slots);

  for (int launch = 0; launch < size.launches; launch++) {
#pragma omp target teams distribute parallel for num_teams(size.teams) thread_limit(THREADS) \
    map(from : out[:n]) map(alloc : slots[:n])
    for (int i = 0; i < n; i++) out[i] = both_ends(i, &slots[i]);
    FOR_SAMPLE(i, n) expect("value, or place of the frame,", i, out[i], i + 1);
  }
  return ok();
}
