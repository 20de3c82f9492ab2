// Two arrays sized at run time (4 B to 4 KiB) are declared per row and shared with parallel regions.
// Clang rejects variable-length arrays for NVPTX, so there the arrays have their largest size.
#include "check.h"

enum { ROWS = 12, MAX_LEN = 1025 };
#ifdef __NVPTX__
#define LENGTH(n) MAX_LEN
#else
#define LENGTH(n) (n)
#endif

#pragma omp declare target
static long row_total(int row, int n, void *volatile *slot) {
  int value[LENGTH(n)];
  char weight[LENGTH(n)];
  int *v = pin(value, slot);
  char *w = pin(weight, slot);
  long total = 0;
#pragma omp parallel for
  for (int k = 0; k < n; k++) v[k] = row * 10 + k, w[k] = k % 7;
#pragma omp parallel for reduction(+ : total)
  for (int k = 0; k < n; k++) total += v[n - 1 - k] * w[k];
  return total;
}
#pragma omp end declare target

int main(void) {
  int len[ROWS] = {1, 3, 4, 5, 63, 64, 65, 257, MAX_LEN, 2, 600, 17}, host = 0;
  long first[ROWS], second[ROWS];
  void *slot[ROWS];
  // Once from each team's initial thread...
#pragma omp target teams distribute num_teams(3) thread_limit(64) \
    map(to : len) map(from : first) map(alloc : slot) map(tofrom : host)
  for (int row = 0; row < ROWS; row++) {
    if (row == 0) host |= omp_is_initial_device();
    first[row] = row_total(row, len[row], &slot[row]);
  }
  // ...and once from neighbouring threads, each asking for a different size.
#pragma omp target parallel for num_threads(ROWS) \
    map(to : len) map(from : second) map(alloc : slot) map(tofrom : host)
  for (int row = 0; row < ROWS; row++) {
    if (row == 0) host |= omp_is_initial_device();
    second[row] = row_total(row, len[row], &slot[row]);
  }

  for (int row = 0; row < ROWS; row++) {
    long want = 0;
    for (int k = 0; k < len[row]; k++) want += (row * 10 + len[row] - 1 - k) * (k % 7);
    expect("row total, one thread per team", row, first[row], want);
    expect("row total, one thread per row", row, second[row], want);
  }
  return finish(host);
}
