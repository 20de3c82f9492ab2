#pragma once

#pragma omp begin declare target
// How many steps of the Collatz rule take `n` to 1.
int steps(unsigned long n);
#pragma omp end declare target
