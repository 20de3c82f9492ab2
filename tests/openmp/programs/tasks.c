// Explicit tasks. The checks hold whether a task runs at once or later.
#include "parts.h"

enum { THREADS = 35, N = 50 };

#pragma omp begin declare target
static int fibonacci(int n) {
  int a, b;
  if (n < 2) return n;
  OMP(task shared(a) final(n < 4) mergeable) a = fibonacci(n - 1);
  OMP(task shared(b) if (n % 2)) b = fibonacci(n - 2);
  OMP(taskwait)
  return a + b;
}
#pragma omp end declare target

static void recursion(void) {
  static const int want[] = {0, 1, 1, 2, 3, 5, 8};
  OMP(target parallel for num_threads(THREADS) map(to : want))
  for (int i = 0; i < THREADS; i++) CHECK_EQ(fibonacci(i % 7), want[i % 7]);
}

static void dependences(void) {
  OMP(target) {
    int x = 1, y = 0, cells[4] = {0};
    omp_depend_t on_x;
    OMP(depobj(on_x) depend(inout : x))
    OMP(task depend(out : x) shared(x) priority(3) affinity(cells)) x = 2;
    OMP(task depend(in : x) depend(out : y) shared(x, y)) y = x * 10;
    OMP(task depend(depobj : on_x) shared(x)) x += 5;
    for (int k = 0; k < 4; k++) {
      OMP(task depend(mutexinoutset : y) depend(out : cells[k]) shared(y, cells)) y++, cells[k] = k;
    }
    OMP(task depend(iterator(k = 0 : 4), in : cells[k]) depend(inout : x) shared(x, cells))
    x += cells[1] + cells[3];
    OMP(task if (0) depend(in : y) shared(y)) CHECK_EQ(y, 24);
    OMP(taskwait depend(in : x))
    CHECK_EQ(x, 11);
    OMP(depobj(on_x) destroy)
  }
}

static void task_state(void) {
  OMP(target parallel num_threads(THREADS)) {
    omp_set_num_threads(4);
    OMP(task final(omp_get_thread_num() >= 0)) {
      CHECK(omp_in_final()), CHECK(omp_in_explicit_task()), CHECK_EQ(omp_get_max_threads(), 4);
      OMP(task) CHECK(omp_in_final());
      omp_set_num_threads(7);
    }
    OMP(task) CHECK(!omp_in_final()), CHECK_EQ(omp_get_level(), 1);
    OMP(task if (0)) CHECK(omp_in_explicit_task()), omp_set_num_threads(8);
    OMP(taskwait)
    CHECK(!omp_in_final()), CHECK(!omp_in_explicit_task()), CHECK_EQ(omp_get_max_threads(), 4);
  }
}

// Settings are not copied until one changes. Here the first change comes after the copy was skipped.
static void first_change_of_a_setting(void) {
  OMP(target parallel num_threads(2)) {
    int usual = omp_get_max_threads();
    OMP(task) omp_set_num_threads(usual + 1);
    CHECK_EQ(omp_get_max_threads(), usual);
  }
  OMP(target parallel num_threads(2)) {
    int usual = omp_get_max_threads();
    OMP(parallel) omp_set_num_threads(usual + 1);
    CHECK_EQ(omp_get_max_threads(), usual);
  }
  OMP(target parallel num_threads(1)) {
    omp_event_handle_t event;
    int usual = omp_get_max_threads(), seen = 0;
    OMP(task detach(event) depend(out : seen)) CHECK(omp_in_explicit_task());
    OMP(task depend(inout : seen) shared(seen)) seen = omp_get_max_threads();
    omp_set_num_threads(usual + 1);
    omp_fulfill_event(event);
    OMP(taskwait)
    CHECK_EQ(seen, usual), CHECK_EQ(omp_get_max_threads(), usual + 1);
  }
}

// An untied task hands itself back to the runtime at each of its scheduling points.
static void untied(void) {
  OMP(target parallel num_threads(THREADS))
  for (int deferred = 0; deferred < 2; deferred++) {
    int steps = 0, seed = omp_get_thread_num(), left = 30;
    // The counter is a private, since clang loses the task's own locals between parts.
    OMP(task untied if (deferred) shared(steps) firstprivate(seed, left)) {
      while (left--) {
        OMP(taskyield)
        seed++;
      }
      steps = seed;
    }
    OMP(taskwait)
    CHECK_EQ(steps, seed + 30);
  }
}

static void aligned_privates(void) {
  OMP(target parallel num_threads(3)) {
    struct { _Alignas(16) long word[300]; } big;
    big.word[0] = 1, big.word[299] = omp_get_thread_num();
    int me = omp_get_thread_num();
    OMP(task firstprivate(big, me)) {
      CHECK_EQ(opaque((long)&big) % 16, 0);
      CHECK_EQ(big.word[0] + big.word[299], 1 + me);
    }
    big.word[0] = 9;
  }
}

// Each task has its own `first`, so counting the iterations that see it unset counts the tasks.
#define TASKLOOP(least, most, ...)                                 \
  {                                                                \
    int tasks = 0, sum = 0, first = 1, last = 0;                   \
    OMP(taskgroup)                                                 \
    OMP(taskloop firstprivate(first) lastprivate(last) shared(tasks, sum) __VA_ARGS__) \
    for (long i = 3 * N; i > 0; i -= 3) {                          \
      OMP(atomic) tasks += first;                                  \
      OMP(atomic) sum += i;                                        \
      first = 0, last = i;                                         \
    }                                                              \
    CHECK(least <= tasks && tasks <= most);                        \
    CHECK_EQ(sum, 3 * N * (N + 1) / 2), CHECK_EQ(last, 3);         \
  }

// In a function of its own, where clang globalizes locals: private memory has no atomics.
#pragma omp begin declare target
static void run_taskloops(void) {
  TASKLOOP(1, N)
  TASKLOOP(4, 7, grainsize(7))
  TASKLOOP(8, 8, grainsize(strict : 7))
  TASKLOOP(6, 6, num_tasks(6) nogroup)
  TASKLOOP(N, N, num_tasks(strict : 99) if (0))
  OMP(taskloop) for (int i = 0; i < opaque(0); i++) CHECK(!"an empty loop has no iteration");
}
#pragma omp end declare target

static void taskloops(void) { OMP(target parallel num_threads(2)) run_taskloops(); }

static void task_reductions(void) {
  int by_region = 0, by_loop = 0;
  OMP(target parallel num_threads(THREADS)) {
    int sum = 5, top = -1, bins[3] = {0};
    OMP(taskgroup task_reduction(+ : sum, bins) task_reduction(max : top))
    for (int i = 0; i < 6; i++) {
      OMP(task in_reduction(+ : sum, bins) in_reduction(max : top)) {
        sum += i, bins[i % 3]++, top = i > top ? i : top;
        OMP(task in_reduction(+ : sum)) sum += 100;
      }
    }
    CHECK_EQ(sum, 620), CHECK_EQ(top, 5), CHECK_EQ(bins[2], 2);
    OMP(taskloop reduction(+ : sum) num_tasks(3)) for (int i = 0; i < 10; i++) sum += i;
    CHECK_EQ(sum, 665);
  }
  OMP(target parallel num_threads(THREADS) reduction(task, + : by_region)) {
    by_region++;
    OMP(task in_reduction(+ : by_region)) by_region += 10;
  }
  OMP(target parallel num_threads(THREADS) map(by_loop))
  OMP(for reduction(task, + : by_loop))
  for (int i = 0; i < N; i++) {
    OMP(task in_reduction(+ : by_loop)) by_loop += i;
  }
  CHECK_EQ(by_region, 11 * THREADS), CHECK_EQ(by_loop, N * (N - 1) / 2);
}

static void detach(void) {
  OMP(target parallel num_threads(3)) {
    omp_event_handle_t inside, outside;
    int x = 0, y = 0;
    OMP(task detach(inside) shared(x)) x = 1, omp_fulfill_event(inside);
    OMP(task detach(outside) depend(out : y) shared(y)) y = 2;
    omp_fulfill_event(outside);
    OMP(task depend(inout : y) shared(y)) y *= 3;
    OMP(taskwait)
    CHECK_EQ(x, 1), CHECK_EQ(y, 6);
  }
}

// A detached task is not complete, and so not waited past, until another thread fulfils it.
static void detach_fulfilled_elsewhere(void) {
  unsigned long mailbox = 0;
  int payload = 0;
  OMP(target parallel num_threads(128) map(mailbox, payload)) {
    if (omp_get_thread_num() == 0) {
      omp_event_handle_t event;
      OMP(task detach(event)) CHECK(omp_in_explicit_task());
      OMP(atomic write release) mailbox = event;
      OMP(taskwait)
      CHECK_EQ(payload, 7);
    } else if (omp_get_thread_num() == 127) {
      unsigned long event = 0;
      while (!event) {
        OMP(atomic read acquire) event = mailbox;
      }
      payload = 7;
      omp_fulfill_event((omp_event_handle_t)event);
    }
  }
}

MAIN(PART(recursion), PART(dependences), PART(task_state), PART(untied), PART(aligned_privates),
     PART(taskloops), PART(task_reductions), PART(detach), PART(detach_fulfilled_elsewhere),
     PART(first_change_of_a_setting))
