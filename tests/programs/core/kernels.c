// Aborts while a kernel runs (`park`), or after one has failed (`stray`). The file is its own kernel source.
#ifndef __OPENCL_C_VERSION__
#include <sched.h>

#include "../driver/device.h"

enum { items = 64 };
static volatile int out[items + 1];

int main(int argc, char** argv) {
  size_t size;
  const size_t global = 4 * items, local = items;
  open_device();
  cl_program program = built(from_source(read_file(__FILE__, &size)), "-g -cl-opt-disable -s " __FILE__);
  cl_kernel kernel = clCreateKernel(program, argv[1], NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof out, (void*)out, NULL);
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
  clFlush(queue);
  if (strcmp(argv[1], "stray") == 0)
    clFinish(queue);
  while (strcmp(argv[1], "park") == 0 && out[items] < 100000)
    sched_yield();
  abort();  // @abort
}

#else

int meet(local int* tile, int value) {
  tile[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);  // @meet
  return tile[0];
}

// The first sub-group of the last work-group runs for ever, and the rest of that group waits for it.
kernel void park(volatile global int* out) {
  local int tile[64];
  int id = get_global_id(0);
  int triple = 3 * id;
  while (id == 192)
    out[64]++;
  out[id % 64] = meet(tile, triple);  // @call
}

kernel void stray(global int* out) {
  int id = get_global_id(0);
  global int* target = id == 21 ? (global int*)8 : out;
  if (id % 2 == 1)
    *target = id;  // @stray
  out[1] = 1;      // @after
}

#endif
