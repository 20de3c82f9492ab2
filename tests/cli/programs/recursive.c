// Recursion hides this kernel's stack need from the linker.

#include <stdio.h>
#include <stdlib.h>

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(void) {
  int n = 10;
#pragma omp target map(tofrom : n)
  n = fibonacci(n);
  printf("%d with a stack of %s\n", n, getenv("LIBOMPTARGET_STACK_SIZE"));
}
