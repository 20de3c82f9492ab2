// Device globals, and device code spread over three files. tests/compiler also links these files
// as an archive, as a shared library and file by file.
// @with several_files/no_kernel.c
// @with several_files/own_kernels.c
#include "parts.h"
#include "several_files/shared.h"

#pragma omp begin declare target
int table[4] = {1, 2, 3, 4};
static int counter = 10;
#pragma omp end declare target
double linked[2];
#pragma omp declare target link(linked)

static void globals(void) {
  table[1] = 20, table[2] = 30, linked[0] = 1.5;
  OMP(target update to(table[1]))
  OMP(target map(linked)) table[3] = table[0] + table[1] + table[2], linked[1] = 2 * linked[0];
  CHECK_EQ(table[3], 4), CHECK_EQ(linked[1], 3);
  OMP(target update from(table))
  CHECK_EQ(table[2], 3), CHECK_EQ(table[3], 24);
}

// clang refuses `target update` on a static, so a small kernel copies it.
static void statics_stay_apart(void) {
  int value = 70;
  OMP(target) CHECK_EQ(counter, 10), counter = value;
  CHECK_EQ(bump_own_counter(), 501), CHECK_EQ(bump_own_counter(), 502);
  OMP(target map(from : value)) value = counter + 1;
  CHECK_EQ(value, 71), CHECK_EQ(counter, 10);
}

static void one_team_state(void) {
  enum { TRIPS = 50, SUM = 1225 + TRIPS * 37000, THREADS = 40 };
  void *slots[THREADS];
  CHECK_EQ(sum_in_own_kernel(TRIPS), SUM);
  OMP(target map(alloc : slots)) {
    int held = 7, *main_local = escape(&held);
    CHECK_EQ(thread_and_level(), 0), CHECK_EQ(team_sum(TRIPS), SUM);
    // Two files' frames on one stack: a copy of the stack's top per file would overlap them.
    OMP(parallel num_threads(THREADS)) {
      int me = omp_get_thread_num(), own = -me, *local = escape(&own);
      CHECK_EQ(thread_and_level(), me * 10 + 1), CHECK_EQ(through_a_local(me, &slots[me]), me);
      CHECK_EQ(*local, -me), CHECK_EQ(*main_local, 7);
    }
  }
}

static void greetings(void) {
  OMP(target) printf("greeting %d\n", 1);
  greet_from_own_kernel();
}

MAIN(PART(globals), PART(statics_stay_apart), PART(one_team_state), PART_BY_NAME(greetings))
