// Bare kernels, which skip the runtime's set-up, and the ompx_ calls made for them.
// @flags -fopenmp-extensions
#include "parts.h"
#include <ompx.h>
#include <stdlib.h>

#pragma omp begin declare target
// Out of the kernel's own body, clang globalizes locals as usual.
__attribute__((noinline)) static void share_locals(int me, int n, int **board) {
  int small[2], large[300];
  int *s = escape(small), *l = escape(large);
  s[1] = me, l[299] = 2 * me;
  board[2 * me] = s, board[2 * me + 1] = l;
  ompx_sync_block_acq_rel();
  int other = (me + 17) % n;
  CHECK_EQ(board[2 * other][1], other), CHECK_EQ(board[2 * other + 1][299], 2 * other);
  ompx_sync_block_acq_rel();
}
#pragma omp end declare target

static void geometry(void) {
  int seen[2][3][2][5][4] = {0};
  OMP(target teams ompx_bare num_teams(3, 2) thread_limit(4, 5, 2) map(seen)) {
    CHECK_EQ(ompx_grid_dim_x() * 100 + ompx_grid_dim_y() * 10 + ompx_grid_dim_z(), 321);
    CHECK_EQ(ompx_block_dim_x() * 100 + ompx_block_dim_y() * 10 + ompx_block_dim_z(), 452);
    seen[ompx_block_id_y()][ompx_block_id_x()][ompx_thread_id_z()][ompx_thread_id_y()][ompx_thread_id_x()]++;
  }
  for (int k = 0; k < 240; k++) CHECK_EQ(((int *)seen)[k], 1);
}

static void warps(void) {
  OMP(target teams ompx_bare num_teams(1) thread_limit(128)) {
    int me = ompx_thread_id_x(), width = __warpSize(), lane = me % width;
    uint64_t all = ~0UL >> (64 - width);
    CHECK_EQ(ompx_ballot_sync(all, me % 2), 0xAAAAAAAAAAAAAAAA & all);
    int from = lane + 3 < width ? me + 3 : me;
    CHECK_EQ(ompx_shfl_down_sync_i(all, me, 3, width), from);
    CHECK_EQ(ompx_shfl_down_sync_l(all, me * 0x100000001, 3, width), from * 0x100000001);
    CHECK_EQ(ompx_shfl_down_sync_f(all, me * 0.5f, 3, width) * 2, from);
    CHECK_EQ(ompx_shfl_down_sync_d(all, me * 0.25, 1, 8) * 4, me % 8 < 7 ? me + 1 : me);
  }
}

// Shared memory starts as garbage, and nothing has told the allocator so.
static void globalization(void) {
  enum { TEAMS = 5, THREADS = 70 };
  int *boards[TEAMS][2 * THREADS];
  for (int launch = 0; launch < 2; launch++) {
    OMP(target teams ompx_bare num_teams(TEAMS) thread_limit(THREADS) map(alloc : boards))
    for (int round = 0; round < 2; round++)
      share_locals(ompx_thread_id_x(), THREADS, boards[ompx_block_id_x()]);
  }
}

static void heap_and_dynamic_memory(void) {
  OMP(target teams ompx_bare num_teams(2) thread_limit(40) ompx_dyn_cgroup_mem(40 * sizeof(int *))) {
    int me = ompx_thread_id_x(), **board = llvm_omp_target_dynamic_shared_alloc();
    *(board[me] = malloc(sizeof(int))) = me;
    ompx_sync_block(ompx_seq_cst);
    CHECK_EQ(*board[39 - me], 39 - me);
    free(board[39 - me]);
  }
}

MAIN(PART(geometry), PART(warps), PART(globalization), PART(heap_and_dynamic_memory))
