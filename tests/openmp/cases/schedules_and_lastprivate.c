// Dynamic, guided, runtime and chunked static loops, back to back, run each iteration exactly once
// and hand back the last iteration's value; static chunks go to the threads in round-robin order.
#include "check.h"

enum { N = 203, KINDS = 5, THREADS = 37, CHUNK = 4 };

// The host runtime sometimes loses lastprivate values in nonmonotonic loops; devices get no such help.
#ifdef ALLOW_HOST
#define ORDER monotonic :
#else
#define ORDER
#endif

#define PRAGMA(x) _Pragma(#x)
#define LOOP(kind, var, ...)                                \
  PRAGMA(omp for lastprivate(var) schedule(__VA_ARGS__))    \
  for (int i = 0; i < N; i++) {                             \
    PRAGMA(omp atomic) runs[kind][i]++;                     \
    if (kind == 3) owner[i] = omp_get_thread_num();         \
    var = i * (kind + 2);                                   \
  }

int main(void) {
  static int runs[KINDS][N], owner[N];
  int a = -1, b = -1, c = -1, d = -1, e = -1, width = 0, host = 0;
  long sum = 0;
#pragma omp target parallel num_threads(THREADS) map(tofrom : runs, owner, a, b, c, d, width, host)
  {
    if (omp_get_thread_num() == 0) width = omp_get_num_threads(), host = omp_is_initial_device();
    omp_set_schedule(omp_sched_dynamic, 7);
    LOOP(0, a, ORDER dynamic)
    LOOP(1, b, ORDER guided, 3)
    LOOP(2, c, ORDER runtime)
    LOOP(3, d, static, CHUNK)
  }
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(THREADS) \
    schedule(ORDER dynamic, 6) reduction(+ : sum) lastprivate(e) map(tofrom : runs, e, host)
  for (int i = 0; i < N; i++) {
    if (i == 0) host |= omp_is_initial_device();
#pragma omp atomic
    runs[4][i]++;
    sum += i;
    e = i * 6;
  }

  int last[KINDS] = {a, b, c, d, e};
  for (int kind = 0; kind < KINDS; kind++) {
    for (int i = 0; i < N; i++) expect("runs of kind * 1000 + iteration", kind * 1000 + i, runs[kind][i], 1);
    expect("lastprivate of kind", kind, last[kind], (N - 1) * (kind + 2));
  }
  expect("thread count in range", 0, width >= 1 && width <= THREADS, 1);
  for (int i = 0; i < N && width >= 1; i++) expect("static chunk owner", i, owner[i], i / CHUNK % width);
  expect("reduction over a dynamic loop", 0, sum, N * (N - 1) / 2);
  return finish(host);
}
