// The kernel and the check of a benchmark in which every thread calls `work` once a round.
// Include it after defining: unsigned work(unsigned seed, void *volatile *slot).
#pragma once

#pragma omp begin declare target
static unsigned all_rounds(unsigned id, int rounds, void *volatile *slot) {
  unsigned value = id;
  for (int round = 0; round < rounds; round++) value = work(value + round, slot);
  return value;
}
#pragma omp end declare target

int main(int argc, char **argv) {
  struct size size = parse_size(argc, argv);
  int n = size.teams * THREADS, rounds = size.rounds;
  unsigned *out = zeroed(n, sizeof *out);
  char *in_place = zeroed(n, 1);
  void **slots = zeroed(n, sizeof *slots);

  for (int launch = 0; launch < size.launches; launch++) {
#pragma omp target teams distribute parallel for num_teams(size.teams) thread_limit(THREADS) \
    map(from : out[:n], in_place[:n]) map(alloc : slots[:n])
    for (int i = 0; i < n; i++) {
      out[i] = all_rounds(i, rounds, &slots[i]);
      in_place[i] = frame_in_place(&slots[i]);
    }
    FOR_SAMPLE(i, n) {
      expect("value", i, out[i], all_rounds(i, rounds, &slots[i]));
      expect("place of the frame", i, in_place[i], 1);
    }
  }
  return ok();
}
