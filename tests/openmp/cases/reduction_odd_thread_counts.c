// Sum, max and xor reductions with team sizes below, between and just past whole warps,
// both across teams and in a parallel region started from a team's sequential code.
#include "check.h"

enum { N = 301, ROWS = 3 };

int main(void) {
  static const int sizes[] = {1, 2, 3, 7, 31, 33, 63, 65, 97, 129};
  int data[N], host = 0, want_max = -1000;
  long long want_sum = 0;
  unsigned want_xor = 0;
  for (int i = 0; i < N; i++) {
    data[i] = i * 7919 % 1009 - 500;
    want_sum += data[i] * 100000007LL;
    want_xor ^= data[i] * 2654435761u;
    if (data[i] > want_max) want_max = data[i];
  }

  for (unsigned s = 0; s < sizeof sizes / sizeof *sizes; s++) {
    int threads = sizes[s], top = -1000;
    long long sum = 11, row_sum[ROWS];
    unsigned bits = 0;
#pragma omp target teams distribute parallel for num_teams(5) thread_limit(threads) \
    reduction(+ : sum) reduction(max : top) reduction(^ : bits) map(to : data) map(tofrom : host)
    for (int i = 0; i < N; i++) {
      if (i == 0) host |= omp_is_initial_device();
      sum += data[i] * 100000007LL;
      bits ^= data[i] * 2654435761u;
      if (data[i] > top) top = data[i];
    }
    expect("sum across teams, threads", threads, sum, want_sum + 11);
    expect("max across teams, threads", threads, top, want_max);
    expect("xor across teams, threads", threads, bits, want_xor);

#pragma omp target teams distribute num_teams(2) thread_limit(160) \
    map(to : data) map(from : row_sum) map(tofrom : host)
    for (int row = 0; row < ROWS; row++) {
      // Not `|=`: OpenMPOpt lets the whole team read what thread 0 is about to write.
      if (row == 0 && omp_is_initial_device()) host = 1;
      long long local = row;
#pragma omp parallel for num_threads(threads) reduction(+ : local)
      for (int i = 0; i < N; i++) local += data[i] * 100000007LL;
      row_sum[row] = local;
    }
    for (int row = 0; row < ROWS; row++)
      expect("sum inside a team, threads", threads, row_sum[row], want_sum + row);
  }
  return finish(host);
}
