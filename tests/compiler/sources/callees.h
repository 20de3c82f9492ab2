#pragma once

#pragma omp begin declare target
void increment(int *value);
void fill_in_parallel(int *out, int n);
#pragma omp end declare target
