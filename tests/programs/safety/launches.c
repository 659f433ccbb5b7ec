// Usage: launches THREADS COUNT. Each thread launches so many kernels on a queue of its own, and checks every result.
// With a COUNT of 0 they go on until the input ends, and each line of it is answered when all have launched again.
#ifndef __OPENCL_C_VERSION__
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../driver/device.h"

enum { kItems = 16,
       kMostThreads = 16 };
static cl_program program;
static int threads;
static long count;
static volatile long launched[kMostThreads];
static volatile int is_over;

void before_launch(long number) {}

static void* launch(void* argument) {
  volatile long* own = argument;
  int out[kItems] = {0};
  const size_t size = kItems;
  cl_command_queue own_queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "count", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof out, out, NULL);
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  for (; count == 0 ? !is_over : *own < count; ++*own) {
    before_launch(*own);
    OK(clEnqueueNDRangeKernel(own_queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(own_queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
    for (int i = 0; i < kItems; i++)
      EXPECT(out[i], *own + 1);
  }
  return NULL;
}

static void give_verdict(void) {
  for (int i = 0; i < threads; i++)
    for (const long start = launched[i]; launched[i] < start + 3;)
      usleep(100);
  puts("intact, 0 signals");
  fflush(stdout);
}

int main(int argc, char** argv) {
  size_t size;
  threads = atoi(argv[1]);
  count = atol(argv[2]);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  open_device();
  program = built(from_source(read_file(__FILE__, &size)), "-g -cl-opt-disable");
  pthread_t ids[kMostThreads];
  for (int i = 0; i < threads; i++)
    pthread_create(&ids[i], NULL, launch, (void*)&launched[i]);
  char line[16];
  if (count == 0) {
    do
      give_verdict();
    while (fgets(line, sizeof line, stdin));
  }
  is_over = 1;
  for (int i = 0; i < threads; i++)
    pthread_join(ids[i], NULL);
  if (count != 0)
    puts("all right");
}

#else

int twice(int value) {
  return 2 * value;
}

kernel void count(global int* out) {
  int id = get_global_id(0);
  int old = out[id];
  out[id] = old + 1;  // @count
  id = twice(id);
}

#endif
