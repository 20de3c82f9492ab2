// Globalized locals keep their type's alignment after odd-sized neighbours, on the stack and spilled.
// The 64-byte type reaches the runtime as a size only; -DSKIP_OVERALIGNED leaves that one check out.
#include "check.h"

enum { ITEMS = 80, KINDS = 4 };
struct pair { _Alignas(16) double re; double im; };
struct line { _Alignas(64) int word[16]; };

#pragma omp declare target
// Each level first takes 1 and 37 bytes, so the next level starts at an awkward offset.
static void probe(int level, int seed, int *off, int *sum, void *volatile *slot) {
  char one;
  double real;
  char odd[37];
  struct pair z;
  short half;
  struct line wide;
  char *c = pin(&one, slot), *o = pin(odd, slot);
  double *d = pin(&real, slot);
  struct pair *p = pin(&z, slot);
  short *h = pin(&half, slot);
  struct line *w = pin(&wide, slot);
  off[0] |= (unsigned long)h % _Alignof(short);
  off[1] |= (unsigned long)d % _Alignof(double);
  off[2] |= (unsigned long)p % 16;
  off[3] |= (unsigned long)w % 64;
  *c = 1, o[0] = 2, o[36] = 3, *h = 4, *d = seed;
  *p = (struct pair){seed, level};
  w->word[1] = 5, w->word[15] = 6;
  if (level > 0) probe(level - 1, seed, off, sum, slot);
  *sum += *c + o[0] + o[36] + *h + (int)(*d + p->re + p->im) + w->word[1] + w->word[15];
}
#pragma omp end declare target

int main(void) {
  static int off[ITEMS + 1][KINDS], sum[ITEMS + 1];
  void *slot[ITEMS + 1];
  int host = 0;
#pragma omp target thread_limit(64) map(tofrom : off, sum, host) map(alloc : slot)
  {
    host = omp_is_initial_device();
    probe(4, ITEMS, off[ITEMS], &sum[ITEMS], &slot[ITEMS]);
#pragma omp parallel for
    for (int i = 0; i < ITEMS; i++) probe(i % 5, i, off[i], &sum[i], &slot[i]);
  }

  for (int i = 0; i <= ITEMS; i++) {
    int top = i == ITEMS ? 4 : i % 5;
    expect("low address bits of a short", i, off[i][0], 0);
    expect("low address bits of a double", i, off[i][1], 0);
    expect("low address bits of a 16-byte-aligned struct", i, off[i][2], 0);
#ifndef SKIP_OVERALIGNED
    expect("low address bits of a 64-byte-aligned struct", i, off[i][3], 0);
#endif
    expect("contents", i, sum[i], (top + 1) * (21 + 2 * i) + top * (top + 1) / 2);
  }
  return finish(host);
}
