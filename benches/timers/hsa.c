// Times each kernel by the stamps that the GPU's packet processor leaves in its completion signal.
// See timer.h. Layouts and constants are those of hsa.h and hsa_ext_amd.h.
#include "timer.h"

enum { KERNEL_DISPATCH = 2, CONDITION_LESS = 2, WAIT_ACTIVE = 1, TIMESTAMP_FREQUENCY = 3, MAX_QUEUES = 64 };

struct packet {
  uint8_t type, rest[55];
  uint64_t completion_signal;
};

struct queue {
  uint32_t type, features;
  struct packet *packets;
  uint64_t doorbell;
  uint32_t size;
};

int hsa_amd_profiling_set_profiler_enabled(struct queue *queue, int enable);
int hsa_amd_profiling_get_dispatch_time(uint64_t agent, uint64_t signal, uint64_t start_and_end[2]);
int hsa_system_get_info(int attribute, void *value);
int64_t hsa_signal_wait_scacquire(uint64_t signal, int condition, int64_t value, uint64_t timeout, int state);

static struct {
  struct queue *queue;
  uint64_t agent;
} known[MAX_QUEUES];
static int known_count;

int hsa_queue_create(uint64_t agent, uint32_t size, uint32_t type, void *callback, void *data,
                     uint32_t private_bytes, uint32_t group_bytes, struct queue **queue) {
  int error = REAL(hsa_queue_create)(agent, size, type, callback, data, private_bytes, group_bytes, queue);
  if (error || known_count == MAX_QUEUES) return error;
  known[known_count].queue = *queue;
  known[known_count++].agent = agent;
  return REAL(hsa_amd_profiling_set_profiler_enabled)(*queue, 1);
}

static void time_dispatch(uint64_t agent, uint64_t completion) {
  uint64_t ticks[2], ticks_per_second;
  while (REAL(hsa_signal_wait_scacquire)(completion, CONDITION_LESS, 1, UINT64_MAX, WAIT_ACTIVE) >= 1) {}
  if (!REAL(hsa_amd_profiling_get_dispatch_time)(agent, completion, ticks) &&
      !REAL(hsa_system_get_info)(TIMESTAMP_FREQUENCY, &ticks_per_second))
    report_time((ticks[1] - ticks[0]) * 1e6 / ticks_per_second);
}

// A launch is a store of its packet's index to the queue's doorbell.
void hsa_signal_store_relaxed(uint64_t signal, int64_t value) {
  struct packet packet = {0};
  uint64_t agent = 0;
  for (int k = 0; k < known_count; k++) {
    struct queue *queue = known[k].queue;
    if (queue->doorbell == signal) packet = queue->packets[value % queue->size], agent = known[k].agent;
  }
  REAL(hsa_signal_store_relaxed)(signal, value);
  if (packet.type == KERNEL_DISPATCH && packet.completion_signal)
    time_dispatch(agent, packet.completion_signal);
}
