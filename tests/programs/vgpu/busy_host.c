// Host threads work and launch kernels at the same time; then the program forks, and may start itself again.
#ifndef __OPENCL_C_VERSION__
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../driver/device.h"

enum { launches = 5,
       ticks = 300 };
static cl_program program;

static void* tick(void* unused) {
  for (volatile int i = 0; i < ticks; i++)
    unused = NULL;  // @tick
  return unused;
}

static void* launch(void* unused) {
  int out[32];
  const size_t size = 32;
  cl_command_queue own = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "count", NULL);
  cl_mem buffer = clCreateBuffer(context, 0, sizeof out, NULL, NULL);
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  for (int i = 0; i < launches; i++)
    OK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
  OK(clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
  EXPECT(out[31], launches);
  return unused;
}

static void on_complete(cl_event event, cl_int status, void* pipe_end) {
  EXPECT(write(*(int*)pipe_end, "", 1), 1);  // @callback
}

static void wait_for_callback(void) {
  int ends[2];
  char byte;
  cl_event gate = clCreateUserEvent(context, NULL), marker;
  OK(pipe(ends));
  OK(clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker));
  OK(clSetEventCallback(marker, CL_COMPLETE, on_complete, &ends[1]));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT(read(ends[0], &byte, 1), 1);
}

int main(int argc, char** argv) {
  size_t size;
  open_device();
  program = built(from_source(read_file(__FILE__, &size)), "-g -s " __FILE__);
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, i % 2 ? tick : launch, NULL);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  wait_for_callback();
  if (fork() == 0)
    _exit(0);
  wait(NULL);
  if (argc > 1)
    execl("/proc/self/exe", argv[0], NULL);
  puts("all done");  // @done
}

#else

int negate(int value) {
  return -value;
}

kernel void count(global int* out) {
  int id = get_global_id(0);
  out[id] += 1;  // @count
}

#endif
