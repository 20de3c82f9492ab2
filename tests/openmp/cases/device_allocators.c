// omp_alloc, omp_calloc, omp_aligned_alloc and omp_free link and work inside a target region,
// with the default allocator and with the team allocator, whose fallback is default memory.
#include "check.h"

enum { ROWS = 6, LEN = 100 };

int main(void) {
  int total[ROWS] = {0}, nulls[ROWS] = {0}, low_bits[ROWS] = {0}, host = 0;
#pragma omp target teams distribute num_teams(2) thread_limit(32) \
    uses_allocators(omp_default_mem_alloc, omp_pteam_mem_alloc) map(tofrom : total, nulls, low_bits, host)
  for (int row = 0; row < ROWS; row++) {
    int *plain, *team, *zeroed, *aligned, sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
      if (omp_get_thread_num() == 0) {
        if (row == 0) host = omp_is_initial_device();
        plain = omp_alloc(LEN * sizeof(int), omp_default_mem_alloc);
        team = omp_alloc(LEN * sizeof(int), omp_pteam_mem_alloc);
        zeroed = omp_calloc(LEN, sizeof(int), omp_default_mem_alloc);
        aligned = omp_aligned_alloc(256, 512, omp_default_mem_alloc);
        nulls[row] = !plain + 2 * !team + 4 * !zeroed + 8 * !aligned;
      }
#pragma omp barrier
      if (!nulls[row]) {
#pragma omp for
        for (int k = 0; k < LEN; k++) plain[k] = k, team[k] = row, aligned[k] = 2 * k, zeroed[k] += 3;
#pragma omp for
        for (int k = 0; k < LEN; k++) {
          int j = LEN - 1 - k;
          sum += plain[j] + team[j] + aligned[j] + zeroed[j];
        }
      }
#pragma omp barrier
      if (omp_get_thread_num() == 0) {
        volatile unsigned long address = (unsigned long)aligned;
        low_bits[row] = address % 256;
        // Not in reverse order: these are not a stack.
        omp_free(plain, omp_default_mem_alloc);
        omp_free(zeroed, omp_default_mem_alloc);
        omp_free(team, omp_pteam_mem_alloc);
        omp_free(aligned, omp_default_mem_alloc);
        omp_free(0, omp_default_mem_alloc);
      }
    }
    total[row] = sum;
  }

  for (int row = 0; row < ROWS; row++) {
    expect("null results (1 default, 2 team, 4 calloc, 8 aligned)", row, nulls[row], 0);
    expect("low address bits of the aligned block", row, low_bits[row], 0);
    expect("contents", row, total[row], 3 * LEN * (LEN - 1) / 2 + LEN * (row + 3));
  }
  return finish(host);
}
