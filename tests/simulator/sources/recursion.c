// Recurses as deep as its argument says, with at least 64 bytes of private stack a level.
#include <stdio.h>
#include <stdlib.h>

#pragma omp declare target
__attribute__((noinline)) static int descend(int depth) {
  volatile int frame[16];
  frame[depth % 16] = 1;
  return depth ? descend(depth - 1) + frame[depth % 16] : 0;
}
#pragma omp end declare target

int main(int argc, char **argv) {
  int depth = atoi(argv[1]), levels = -1;
#pragma omp target map(from : levels)
  levels = descend(depth);
  printf("%d\n", levels);
}
