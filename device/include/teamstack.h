/* Teamstack's additions to OpenMP. SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception */
#ifndef TEAMSTACK_H
#define TEAMSTACK_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__NVPTX__) || defined(__AMDGPU__)
#pragma omp begin declare target

/* One block for the whole team, in shared memory if it fits. Every thread of the team makes the
 * same call and gets the same address. Both wait for the whole team. Never returns null. */
void *teamstack_team_alloc(size_t size);
void teamstack_team_free(void *block, size_t size);

/* The bytes claimed from this image's heap, and its size. The first reads the whole heap's map. */
size_t teamstack_heap_in_use(void);
size_t teamstack_heap_capacity(void);

#pragma omp end declare target
#else

/* The host's version of a target region must link too. There the team is OpenMP's, and there is
 * no device heap to count. */
static inline void *teamstack_team_alloc(size_t size) {
  void *block;
#pragma omp single copyprivate(block)
  if (!(block = __builtin_malloc(size ? size : 1))) __builtin_abort();
  return block;
}

static inline void teamstack_team_free(void *block, size_t size) {
  (void)size;
#pragma omp barrier
#pragma omp single
  __builtin_free(block);
}

static inline size_t teamstack_heap_in_use(void) { return 0; }
static inline size_t teamstack_heap_capacity(void) { return 0; }

#endif

#ifdef __cplusplus
}
#endif

#endif
