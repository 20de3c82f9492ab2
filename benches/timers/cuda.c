// Times each kernel between two CUDA events on its own stream. See timer.h.
#include "timer.h"

int cuEventCreate(void **event, unsigned flags);
int cuEventRecord(void *event, void *stream);
int cuEventSynchronize(void *event);
int cuEventElapsedTime(float *milliseconds, void *start, void *end);

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,
                   void **parameters, void **extra) {
  static void *start, *end;
  // Looked up first, so that nothing but the launch lies between the events.
  typeof(cuLaunchKernel) *launch = REAL(cuLaunchKernel);
  typeof(cuEventRecord) *record = REAL(cuEventRecord);
  float milliseconds;
  int error = 0;

  if (!start) error = REAL(cuEventCreate)(&start, 0);
  if (!error && !end) error = REAL(cuEventCreate)(&end, 0);
  if (!error) error = record(start, stream);
  if (!error)
    error = launch(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
                   parameters, extra);
  if (!error) error = record(end, stream);
  if (!error) error = REAL(cuEventSynchronize)(end);
  if (!error) error = REAL(cuEventElapsedTime)(&milliseconds, start, end);
  if (!error) report_time(milliseconds * 1e3);
  return error;
}
