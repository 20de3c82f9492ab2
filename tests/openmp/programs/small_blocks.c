// Small `malloc`ed blocks lie side by side, with no headers.
// @flags --heap 4M
// @run
// @env LIBOMPTARGET_HEAP_SIZE=0
#include "parts.h"
#include <stdint.h>
#include <stdlib.h>

enum { HEAP = 4 << 20, THREADS = 128 };

struct node {
  struct node *next;
  long key, value;
};

// Another kernel frees the lists, each in another thread, and then all the room is one block again.
static void lists_fill_the_heap(void) {
  enum { EACH = 800 };
  struct node *lists[THREADS];
  OMP(target teams distribute parallel for num_teams(2) thread_limit(THREADS / 2) map(from : lists))
  for (int i = 0; i < THREADS; i++) {
    struct node *list = 0, *node;
    for (int n = 0; n < EACH && (node = malloc(sizeof *node)); n++) *node = (struct node){list, i, n}, list = node;
    lists[i] = list;
  }
  OMP(target teams distribute parallel for num_teams(2) thread_limit(THREADS / 2) map(to : lists))
  for (int i = 0; i < THREADS; i++) {
    int owner = (i + 37) % THREADS, n = EACH;
    for (struct node *node = lists[owner], *next; node; node = next) {
      CHECK(node->key == owner && node->value == --n);
      next = node->next, free(node);
    }
    CHECK_EQ(n, 0);
  }
  OMP(target) {
    void *most = escape(malloc(HEAP * 0.9));
    CHECK(most);
    free(most);
  }
}

static void sizes_and_alignments(void) {
  OMP(target parallel for num_threads(70))
  for (int size = 0; size < 280; size++) {
    int align = 8 << size % 7, longer = size + size % 5 * 40;
    char *block = escape(aligned_alloc(align, size)), *zeros = escape(calloc(size, 1));
    CHECK(block && zeros), CHECK_EQ((uintptr_t)block % align, 0), CHECK_EQ((uintptr_t)zeros % 16, 0);
    for (int at = 0; at < size; at++) block[at] = size + at, zeros[0] |= zeros[at];
    CHECK(!size || !zeros[0]);
    block = realloc(block, longer + 1);
    for (int at = 0; at < size; at++) CHECK_EQ(block[at], (char)(size + at));
    free(block), free(zeros);
  }
}

// Whichever page is the heap's last, nothing past it is given back or taken for a slot.
static void aligned_blocks_at_the_end_of_the_heap(void) {
  OMP(target)
  for (int spare = 1; spare < 12; spare++) {
    void *most = escape(malloc(HEAP - 128 * spare - 16));
    for (int align = 256; most && align <= 1024; align *= 2)
      for (int size = 0; size <= 128; size += 128) free(escape(aligned_alloc(align, size)));
    CHECK(most);
    free(most);
  }
}

MAIN(PART(lists_fill_the_heap), PART(sizes_and_alignments), PART(aligned_blocks_at_the_end_of_the_heap))
