// A team of 1,024 threads has 64 registers for each on NVIDIA, and the program does not link if it
// can reach a function that needs more. This one reaches the runtime's hungriest.
#include "parts.h"

static void wide_loops(void) {
  long n = 2000, sum = 0;
  OMP(target teams distribute parallel for num_teams(2) thread_limit(1024) schedule(static, 3) reduction(+ : sum))
  for (long i = 0; i < n; i++) sum += i;
  OMP(target parallel for num_threads(1024) thread_limit(1024) schedule(guided) reduction(+ : sum))
  for (unsigned long i = 0; i < n; i++) sum += i;
  CHECK_EQ(sum, n * (n - 1));
}

static void tasks(void) {
  int x = 0, cells[3] = {0};
  OMP(target parallel num_threads(1024) thread_limit(1024) map(x, cells))
  if (omp_get_thread_num() == omp_get_num_threads() - 1) {
    omp_event_handle_t event;
    OMP(task detach(event) depend(out : x) shared(x)) x = 1;
    omp_fulfill_event(event);
    OMP(task if (0) depend(inout : x) shared(x)) x *= 5;
    OMP(taskloop shared(cells) grainsize(1)) for (int i = 0; i < 3; i++) cells[i] = i;
  }
  CHECK_EQ(x, 5), CHECK_EQ(cells[2], 2);
}

static void quotients(void) {
  float _Complex narrow = __builtin_complex(0.f, 2.f);
  double _Complex wide = __builtin_complex(0., 4.);
  OMP(target parallel num_threads(1024) thread_limit(1024) map(narrow, wide))
  OMP(masked) narrow = 4 / narrow, wide = 4 / wide;
  CHECK_EQ(__imag__ narrow, -2), CHECK_EQ(__imag__ wide, -1);
}

MAIN(PART(wide_loops), PART(tasks), PART(quotients))
