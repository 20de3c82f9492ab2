// Threads that share their local variables.
//
// Each team smooths a signal. Its main thread keeps the weights in a local array, and every thread
// keeps its samples in another, which the thread beside it reads. A GPU thread cannot see another's
// stack, so the compiler "globalizes" both arrays: it asks the device runtime for their memory.

#include <omp.h>
#include <stdio.h>

enum { TEAMS = 8, THREADS = 64, SAMPLES = 32, TAPS = 3 };

static int sample(int team, int thread, int i) { return (team * 7 + thread * 13 + i * i) % 101; }

static int weight(int team, int tap) { return 1 + (team + tap) % TAPS; }

// The filter runs off the end of a thread's samples into its neighbour's.
static long smooth(const int *weights, const int *own, const int *next) {
  long sum = 0;
  for (int i = 0; i < SAMPLES; i++)
    for (int tap = 0; tap < TAPS; tap++)
      sum += (i + 1) * weights[tap] * (i + tap < SAMPLES ? own[i + tap] : next[i + tap - SAMPLES]);
  return sum;
}

// Every thread of a team calls this.
static long share_and_smooth(int team, const int *weights, int **samples_of) {
  int me = omp_get_thread_num(), next = (me + 1) % omp_get_num_threads();
  int samples[SAMPLES];
  for (int i = 0; i < SAMPLES; i++)
    samples[i] = sample(team, me, i);
  samples_of[me] = samples;
#pragma omp barrier
  long sum = smooth(weights, samples, samples_of[next]);
  // A thread's samples must outlive its neighbour's reading.
#pragma omp barrier
  return sum;
}

static long expected(int team, int thread, int threads) {
  int weights[TAPS], own[SAMPLES], next[SAMPLES];
  for (int tap = 0; tap < TAPS; tap++)
    weights[tap] = weight(team, tap);
  for (int i = 0; i < SAMPLES; i++) {
    own[i] = sample(team, thread, i);
    next[i] = sample(team, (thread + 1) % threads, i);
  }
  return smooth(weights, own, next);
}

int main(void) {
  static long result[TEAMS][THREADS];
  int team_size[TEAMS] = {0};
  int on_host = 1;

#pragma omp target teams distribute num_teams(TEAMS) map(tofrom : result, team_size, on_host)
  for (int team = 0; team < TEAMS; team++) {
    int weights[TAPS];
    int *samples_of[THREADS];
    for (int tap = 0; tap < TAPS; tap++)
      weights[tap] = weight(team, tap);
    if (team == 0)
      on_host = omp_is_initial_device();

#pragma omp parallel num_threads(THREADS)
    {
      result[team][omp_get_thread_num()] = share_and_smooth(team, weights, samples_of);
#pragma omp masked
      team_size[team] = omp_get_num_threads();
    }
  }

  int checked = 0, wrong = 0;
  for (int team = 0; team < TEAMS; team++)
    for (int thread = 0; thread < team_size[team]; thread++, checked++)
      wrong += result[team][thread] != expected(team, thread, team_size[team]);

  printf("%d threads in %d teams read each other's local arrays on %s.\n", checked, TEAMS,
         on_host ? "the host" : "an OpenMP device");
  if (on_host || wrong || checked <= TEAMS) {
    printf("FAILED: %d results are wrong\n", wrong);
    return 1;
  }
  printf("ok: all %d results match the host's\n", checked);
  return 0;
}
