// Cross-section look-ups, as in Monte Carlo particle transport: pick a material and an energy, search
// the grid, and gather each nuclide's reactions in scratch arrays that are passed by address.
// Fixed-point arithmetic lets the host check the answer exactly.
#include "bench.h"

enum { GRID = 1024, NUCLIDES = 8, REACTIONS = 5 };

struct scratch {
  unsigned micro[REACTIONS], macro[REACTIONS], by_nuclide[NUCLIDES];
};

#pragma omp begin declare target
static unsigned grid_energy(unsigned point) { return point * point; }

static unsigned tabulated(unsigned nuclide, unsigned point, int reaction) {
  return ((nuclide * GRID + point) * REACTIONS + reaction) * 2654435761u >> 20;
}

static unsigned search(unsigned energy) {
  unsigned low = 0;
  for (unsigned half = GRID / 2; half; half /= 2) low += grid_energy(low + half) <= energy ? half : 0;
  return low;
}

static void interpolate(unsigned nuclide, unsigned point, unsigned energy, unsigned *micro) {
  unsigned from = grid_energy(point), weight = (energy - from) * 256 / (grid_energy(point + 1) - from);
  for (int r = 0; r < REACTIONS; r++)
    micro[r] = tabulated(nuclide, point, r) * (256 - weight) + tabulated(nuclide, point + 1, r) * weight;
}

__attribute__((noinline)) static unsigned work(unsigned seed, void *volatile *slot) {
  struct scratch local;
  struct scratch *scratch = pin(&local, slot);
  seed = seed * 1664525 + 1013904223;
  unsigned energy = seed >> 12, point = search(energy), nuclides = 1 + (seed >> 9) % NUCLIDES;

  for (int r = 0; r < REACTIONS; r++) scratch->macro[r] = 0;
  for (unsigned nuclide = 0; nuclide < nuclides; nuclide++) {
    interpolate(nuclide, point, energy, scratch->micro);
    for (int r = 0; r < REACTIONS; r++) scratch->macro[r] += scratch->micro[r] * (nuclide + 1);
    scratch->by_nuclide[nuclide] = scratch->macro[0];
  }
  return seed + scratch->macro[seed % REACTIONS] + scratch->by_nuclide[seed % nuclides];
}
#pragma omp end declare target

#include "per_thread.h"
