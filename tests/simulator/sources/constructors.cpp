// Device constructors run in order of priority before the first kernel, and destructors at exit.
#include <omp.h>
#include <stdio.h>

#pragma omp declare target
static int history;

struct Step {
  Step(int digit) { *(volatile int *)&history = 10 * history + digit; }
  ~Step() {
    if (!omp_is_initial_device())
      printf("destroyed\n");
  }
};

Step second __attribute__((init_priority(300))) (2);
Step first __attribute__((init_priority(200))) (1);
#pragma omp end declare target

int main() {
  int seen = 0;
#pragma omp target map(from : seen)
  seen = history;
  printf("%d\n", seen);
}
