// Threads of different warps add to one variable with nothing to order them.

int main(void) {
  int total = 0;
#pragma omp target parallel num_threads(128) map(tofrom : total)
  *(volatile int *)&total += 1;
}
