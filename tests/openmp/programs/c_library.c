// printf, assert, the error directive, malloc and the mem functions. AMD prints through the host's
// RPC server. The heap is small, so that memory which is not reused runs out.
// @flags --heap 8M
// @run
// @stdout ^plain text$
// @stdout ^-7 4000000000 -5000000000 ff 1\.50 2\.5e-01 x <  mid> <left > 100%$
// @stdout ^1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20$
// @stdout ^(0123456789){30} end$
// @stdout ^thread 0 of 70: even$
// @stdout ^thread 33 of 70: odd$
// @stdout ^lane 34 takes the other branch$
// @stdout ^thread 69 of 70: odd$
// @stdout ^by puts$
// @stdout ^!$
// @run warning
// @stdout ^teamstack: warning.*mind the gap$
// @run fatal_error
// @stops
// @stderr teamstack: .*no way on
// @run failed_assertion
// @stops
// @stderr c_library\.c:\d+.*omp_get_thread_num\(\) < 3
// @run aborted
// @stops
// @stderr teamstack: .*abort
#include "parts.h"
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

enum { THREADS = 70 };

static void printing(void) {
  OMP(target) {
    char text[301] = {0};
    for (int k = 0; k < 300; k++) text[k] = '0' + k % 10;
    CHECK(printf("plain text\n") >= 0);
    printf("%d %u %ld %x %.2f %.1e %c <%5s> <%-5s> 100%%\n", -7, 4000000000u, -5000000000L, 255,
           1.5f, 0.25, 'x', "mid", "left");
    printf("%d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d\n", 1, 2, 3, 4, 5, 6, 7, 8, 9,
           10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20);
    printf("%s end\n", text);
    puts("by puts");
#ifdef __OPTIMIZE__
    puts("!"); // glibc's header would turn putchar into putc on the host's stdout.
#else
    putchar('!'), putchar('\n');
#endif
  }
  OMP(target parallel num_threads(THREADS)) {
    int me = omp_get_thread_num();
    if (me % 3 == 0)
      printf("thread %d of %d: %s\n", me, omp_get_num_threads(), me % 2 ? "odd" : "even");
    else if (me % 17 == 0)
      printf("lane %d takes the other branch\n", me);
  }
}

// 70 MiB pass through the 8 MiB heap; on NVIDIA the driver's adds only 8 more.
static void malloc_reuses_memory(void) {
  OMP(target parallel num_threads(THREADS))
  for (int round = 0; round < 64; round++) {
    int me = omp_get_thread_num(), words = 1 + (me * 131 + round * 977) % 4096;
    long *p = escape(malloc(words * sizeof(long)));
    CHECK(p && (long)p % 16 == 0);
    if (!p) break;
    p[0] = p[words - 1] = me;
    if (round % 16 == 0) {
      OMP(barrier)
    }
    CHECK_EQ(p[0] + p[words - 1], 2 * me);
    free(p);
  }
}

static void blocks_outlive_kernels(void) {
  int *blocks[THREADS];
  OMP(target teams distribute parallel for num_teams(3) map(from : blocks))
  for (int i = 0; i < THREADS; i++) blocks[i] = calloc(i + 2, sizeof(int)), blocks[i][0] = i;
  OMP(target teams distribute parallel for num_teams(2) map(to : blocks))
  for (int i = THREADS - 1; i >= 0; i--) {
    int *grown = realloc(blocks[i], 5000);
    CHECK_EQ(grown[0], i), CHECK_EQ(grown[i + 1], 0);
    free(grown);
  }
  OMP(target) {
    free((void *)opaque(0));
    CHECK(!escape(malloc(opaque(-1)))), CHECK(!escape(calloc(opaque(1L << 40), 1L << 40)));
    void *page = escape(aligned_alloc(4096, 4096));
    CHECK(page && (long)page % 4096 == 0);
    free(page);
  }
}

// Every pairing of alignments, with lengths that the compiler cannot see.
static void memory_functions(void) {
  OMP(target parallel for num_threads(THREADS))
  for (int i = 0; i < THREADS; i++) {
    unsigned char a[64], b[64];
    int from = i % 8, to = i / 8, size = opaque(i % 41);
    for (int k = 0; k < 64; k++) a[k] = 100 + k;
    CHECK(memset(b, 200, opaque(64)) == b), CHECK(memcpy(b + to, a + from, size) == b + to);
    CHECK_EQ(memcmp(b + to, a + from, size), 0), CHECK(memcmp(b + to, a + from, size + 1) > 0);
    CHECK(memmove(a + to, a + from, size) == a + to);
    int wrong = 0;
    for (int k = 0; k < 64; k++) {
      int inside = to <= k && k < to + size;
      wrong += a[k] != 100 + k + inside * (from - to) || b[k] != (inside ? a[k] : 200);
    }
    CHECK_EQ(wrong, 0);
    b[size] = 0;
    CHECK_EQ(strlen((char *)b), size), CHECK_EQ(abs(-size), size);
    assert(size < 41);
  }
}

static void warning(void) {
  OMP(target) {
    OMP(error at(execution) severity(warning) message("mind the gap"))
  }
}

static void fatal_error(void) {
  OMP(target teams num_teams(3))
  OMP(parallel) {
    OMP(error at(execution) message("no way on"))
  }
}

static void failed_assertion(void) {
  OMP(target teams num_teams(3))
  OMP(parallel) assert(omp_get_thread_num() < 3);
}

static void aborted(void) {
  OMP(target parallel num_threads(THREADS))
  if (omp_get_thread_num() == 40) abort();
}

MAIN(PART(printing), PART(malloc_reuses_memory), PART(blocks_outlive_kernels),
     PART(memory_functions), PART_BY_NAME(warning), PART_BY_NAME(fatal_error),
     PART_BY_NAME(failed_assertion), PART_BY_NAME(aborted))
