#pragma once

#pragma omp begin declare target
// In no_kernel.c.
long team_sum(int trips);
int thread_and_level(void);
int through_a_local(int value, void *volatile *slot);
#pragma omp end declare target

// In own_kernels.c.
long sum_in_own_kernel(int trips);
int bump_own_counter(void);
void greet_from_own_kernel(void);
