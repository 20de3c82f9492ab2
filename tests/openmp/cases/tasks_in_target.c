// task, depend, taskwait, taskgroup and taskloop link and give the right values in a target region.
// Running every task at once, in the thread that creates it, is a valid way to pass.
#include "check.h"

enum { N = 90, CHAIN = 10 };

int main(void) {
  int by_task[N] = {0}, by_loop[N] = {0}, host = 0, last = -1, seen_in_group = 0;
  unsigned chain = 1, seen_after_wait = 0;
#pragma omp target parallel num_threads(8) \
    map(tofrom : by_task, by_loop, host, last, seen_in_group, chain, seen_after_wait)
  {
#pragma omp for
    for (int i = 0; i < N; i++) {
      int payload[3] = {i, 2 * i, 7};
#pragma omp task firstprivate(i, payload) shared(by_task)
      by_task[i] += payload[0] + payload[1] + payload[2];
      payload[2] = -1; // The task has its own copy.
    }
#pragma omp single
    {
      host = omp_is_initial_device();
      for (int step = 0; step < CHAIN; step++) {
#pragma omp task depend(inout : chain) firstprivate(step) shared(chain)
        chain = chain * 3 + step;
      }
#pragma omp taskwait
      seen_after_wait = chain;

      int grandchild = 0;
#pragma omp taskgroup
      {
#pragma omp task shared(grandchild)
        {
#pragma omp task shared(grandchild)
          grandchild = 42;
        }
      }
      seen_in_group = grandchild;

#pragma omp taskloop grainsize(7) lastprivate(last) shared(by_loop)
      for (int i = 0; i < N; i++) by_loop[i] += i + 1, last = 2 * i;
    }
  }

  unsigned want = 1;
  for (int step = 0; step < CHAIN; step++) want = want * 3 + step;
  expect("dependent chain after taskwait", 0, seen_after_wait, want);
  expect("grandchild after taskgroup", 0, seen_in_group, 42);
  expect("taskloop lastprivate", 0, last, 2 * (N - 1));
  for (int i = 0; i < N; i++) {
    expect("task", i, by_task[i], 3 * i + 7);
    expect("taskloop", i, by_loop[i], i + 1);
  }
  return finish(host);
}
