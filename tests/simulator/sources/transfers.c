// Sends a buffer from the host to one device, on to another and back. A kernel changes it on each,
// by an amount that it reads from pinned host memory.
#include <omp.h>
#include <stdio.h>

// Beyond 1 MiB, the AMD plugin pins the program's memory and does not stage it.
enum { BYTES = 3 << 20, LAST = BYTES - 1 };

void *llvm_omp_target_alloc_host(size_t bytes, int device);

static char sent[BYTES], received[BYTES];

int main(void) {
  int from_device = omp_get_initial_device(), failed = 0;
  char *from = sent;
  for (int i = 0; i < BYTES; i++)
    sent[i] = i % 101;
  for (int device = 0; device < 2; device++) {
    char *to = omp_target_alloc(BYTES, device), *step = llvm_omp_target_alloc_host(1, device);
    failed |= omp_target_memcpy(to, from, BYTES, 0, 0, device, from_device);
    *step = 10;
#pragma omp target device(device) is_device_ptr(to, step)
    to[LAST] += *step + omp_get_device_num();
    from = to, from_device = device;
  }
  failed |= omp_target_memcpy(received, from, BYTES, 0, 0, omp_get_initial_device(), from_device);
  sent[LAST] += 21;
  for (int i = 0; i < BYTES; i++)
    failed |= received[i] != sent[i];
  puts(failed ? "wrong" : "ok");
}
