// Both a host program and, under __OPENCL_C_VERSION__, its kernels, so that their line numbers are this file's.
//
// Usage: lanes [OPTIONS] KERNEL:GLOBAL:LOCAL...   such as   grid:8,4:4,2
// Each launch builds the program anew. `out` starts as 0, 1, 2, ...
#ifndef __OPENCL_C_VERSION__
#include <sys/prctl.h>

#include "../driver/device.h"

enum { elements = 1 << 16 };
static int out[elements];

static void launch(const char* options, char* request) {
  size_t size, global[3], local[3];
  const char* name = strtok(request, ":");
  const cl_uint dimensions = sscanf(strtok(NULL, ":"), "%zu,%zu,%zu", global, global + 1, global + 2);
  sscanf(strtok(NULL, ":"), "%zu,%zu,%zu", local, local + 1, local + 2);
  for (int i = 0; i < elements; i++)
    out[i] = i;
  cl_program program = built(from_source(read_file(__FILE__, &size)), options);
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof out, out, NULL);
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  OK(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL));  // @launch
  const cl_int status = clFinish(queue);
  printf("%s ended with %d and gave %d %d %d %d\n", name, status, out[0], out[1], out[2], out[3]);  // @report
  fflush(stdout);
  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
}

int main(int argc, char** argv) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  open_device();
  const int has_options = argv[1][0] == '-';
  char options[4096];
  snprintf(options, sizeof options, "-cl-std=CL2.0 -g -s %s %s", __FILE__, has_options ? argv[1] : "");
  for (int i = 1 + has_options; i < argc; i++)
    launch(options, argv[i]);
}

#else

typedef struct {
  int whole;
  float part;
  char tag;
} Split;

constant int primes[4] = {2, 3, 5, 7};
global int tally = 40;

int scale(int value, int factor) {
  int product = value * factor;  // @multiply
  return product;                // @scaled
}

Split split(float number) {
  Split result = {number, number - (int)number, 's'};  // @split
  return result;
}

float rejoin(Split pieces) {
  return pieces.whole + pieces.part;
}

float2 flip(float2 pair) {
  return pair.yx;  // @flip
}

int count(void) {
  return ++tally;
}

int factorial(int n) {
  if (n <= 1)
    return 1;                   // @base
  return n * factorial(n - 1);  // @recurse
}

int peek(const int* where) {
  return *where;  // @peek
}

kernel void branches(global int* out) {
  int id = get_global_id(0);  // @id
  int result = 0;             // @start
  if (id % 2 == 0) {          // @test
    result = scale(id, 10);   // @even
  } else {
    result = -id;  // @odd
  }
  for (int round = 0; round < id % 4; round++)  // @loop
    result += 100;                              // @round
  out[id] = result;                             // @store
}

kernel void calls(global int* out) {
  int id = get_global_id(0);
  int history[3] = {id, id + 1, id + 2};
  Split pieces = split(id + 0.5f);         // @call-split
  float2 pair = flip((float2)(id, 1));     // @call-flip
  int product = factorial(id % 5);         // @call-factorial
  out[id] = product + peek(&history[1]) +  // @sum
            rejoin(pieces) + pair.x + primes[id % 4] + tally;
}

kernel void tiles(global int* out) {
  local int tile[32];
  int lid = get_local_id(0);
  local int* mine = &tile[lid];
  *mine = 10 * get_global_id(0);                // @fill
  barrier(CLK_LOCAL_MEM_FENCE);                 // @barrier
  int mirrored = peek(&tile[31 - lid]);         // @mirror
  int total = work_group_reduce_add(mirrored);  // @reduce
  out[get_global_id(0)] = total + mirrored;     // @total
}

kernel void grid(global int* out) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  out[x] = x + 100 * y + 10000 * z;  // @place
}

// Waits until something else has changed out[0].
kernel void spin(volatile global int* out) {
  int id = get_global_id(0);
  if (id == 0)
    printf("spinning\n");
  while (out[0] == 0)
    continue;       // @spin
  out[id + 1] = 7;  // @released
}

kernel void relay(volatile global int* out) {
  int id = get_global_id(0);  // @relay
  if (id == 63)
    out[0] = 9;
  while (out[0] == 0)
    continue;       // @wait
  out[1] = out[0];  // @passed
}

kernel void wild(global int* out) {
  int id = get_global_id(0);
  global int* target = id == 21 ? 0 : &out[id];
  *target = -1;  // @wild
}

kernel void overrun(global int* out) {
  int id = get_global_id(0);
  out[id] = out[65534 + id];  // @overrun
}

kernel void talk(global int* out) {
  printf("first %d\n", (int)get_global_id(0));   // @first
  printf("second %d\n", (int)get_global_id(0));  // @second
}

#endif
