// Every thread has one 32-byte local that stays globalized.
#pragma omp declare target
__attribute__((noinline)) static int pick(int i, void *volatile *slot) {
  int local[8];
  *slot = local;
  int *p = *slot;
  for (int j = 0; j < 8; j++) p[j] = i + j;
  return p[i & 7];
}
#pragma omp end declare target
void fill(int n, int *y, void **slots) {
#pragma omp target teams distribute parallel for map(y[:n], slots[:n])
  for (int i = 0; i < n; i++) y[i] = pick(i, slots + i);
}
