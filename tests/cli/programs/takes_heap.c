// Linking this puts the heap in a program's image.

#include <stdlib.h>

void *take(void) {
  void *block;
#pragma omp target map(from : block)
  block = malloc(64);
  return block;
}
