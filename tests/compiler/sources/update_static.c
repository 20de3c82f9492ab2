static int hidden;
#pragma omp declare target(hidden)

void fetch(void) {
#pragma omp target update from(hidden)
}
