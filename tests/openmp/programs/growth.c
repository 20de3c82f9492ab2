// With no --heap, a full heap goes on into more of the device's memory.
// @run
// @env LIBOMPTARGET_HEAP_SIZE=1073741824
#include "parts.h"
#include <stdlib.h>

enum { MIB = 1 << 20, TEAMS = 3, THREADS = 40 };

#pragma omp begin declare target
__attribute__((noinline)) static void hold_4_mib(int me) {
  int local[MIB], *p = escape(local);
  p[0] = p[MIB - 1] = me;
  OMP(barrier)
  CHECK_EQ(p[0] + p[MIB - 1], 2 * me);
}
#pragma omp end declare target

// One team needs 320 MiB at once, and the second launch finds it again.
static void for_globalized_locals(void) {
  for (int launch = 0; launch < 2; launch++) OMP(target parallel num_threads(80)) hold_4_mib(omp_get_thread_num());
}

// 360 MiB, from lanes and teams that all find the heap full together.
static void for_malloc(void) {
  int *blocks[TEAMS * THREADS];
  OMP(target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS) map(from : blocks))
  for (int i = 0; i < TEAMS * THREADS; i++) {
    CHECK(blocks[i] = malloc(3 * MIB));
    if (blocks[i]) blocks[i][0] = blocks[i][3 * MIB / 4 - 1] = i;
  }
  OMP(target parallel for map(to : blocks))
  for (int i = 0; i < TEAMS * THREADS; i++) {
    CHECK(blocks[i] && blocks[i][0] + blocks[i][3 * MIB / 4 - 1] == 2 * i);
    free(blocks[i]);
  }
}

// More than any device has.
static void not_without_end(void) { OMP(target) CHECK(!escape(malloc(1L << 40))); }

MAIN(PART(for_malloc), PART(for_globalized_locals), PART(not_without_end))
