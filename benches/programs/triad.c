// STREAM's triad, or with COPY its copy, which measures the bandwidth that the dot product is held to.
#include "bench.h"

#ifdef COPY
#define VALUE(i) b[i]
#else
#define VALUE(i) b[i] + 3 * c[i]
#endif

int main(int argc, char **argv) {
  struct size size = parse_size(argc, argv);
  int stride = size.teams * THREADS, n = stride * size.rounds;
  double *a = zeroed(n, sizeof *a), *b = zeroed(n, sizeof *b), *c = zeroed(n, sizeof *c);
  for (int i = 0; i < n; i++) b[i] = i, c[i] = i % 7;

#pragma omp target data map(from : a[:n]) map(to : b[:n], c[:n])
  for (int launch = 0; launch < size.launches; launch++) {
#ifdef BARE
#pragma omp target teams ompx_bare num_teams(size.teams) thread_limit(THREADS)
    for (int i = team_id() * THREADS + thread_id(); i < n; i += stride) a[i] = VALUE(i);
#else
#pragma omp target teams distribute parallel for num_teams(size.teams) thread_limit(THREADS)
    for (int i = 0; i < n; i++) a[i] = VALUE(i);
#endif
  }
  for (int i = 0; i < n; i++) expect("element", i, a[i], VALUE(i));
  return ok();
}
