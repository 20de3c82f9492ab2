// Each rank sums its share of the squares on its own device.

#include <mpi.h>
#include <omp.h>
#include <stdio.h>

enum { N = 1000 };

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  int devices = omp_get_num_devices();
  if (devices == 0) {
    fprintf(stderr, "rank %d has no device\n", rank);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  omp_set_default_device(rank % devices);

  long part = 0, total = 0;
  int device = -1;
#pragma omp target teams distribute parallel for reduction(+ : part) reduction(max : device)
  for (long i = 1 + rank; i <= N; i += ranks) {
    part += i * i;
    device = omp_get_device_num();
  }
  printf("rank %d used device %d of %d\n", rank, device, devices);

  MPI_Allreduce(&part, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    printf("sum of squares: %ld\n", total);
  MPI_Finalize();
  return total != N * (N + 1L) * (2 * N + 1) / 6 || device != rank % devices;
}
