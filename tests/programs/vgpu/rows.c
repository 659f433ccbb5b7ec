// Kernels with enough threads to be compiled. Both a host program and, under __OPENCL_C_VERSION__, its kernels.
//
// Usage: rows KERNEL:ITEMS:LENGTH...
// Each launch gets the same two arrays, cut to that length.
#ifndef __OPENCL_C_VERSION__
#include "../driver/device.h"

enum { most = 1 << 16 };
static cl_int narrow[most];
static cl_long wide[most];

static void launch(cl_program program, char* request) {
  const char* name = strtok(request, ":");
  const size_t items = atol(strtok(NULL, ":")), length = atol(strtok(NULL, ":")), group = 64;
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  cl_mem buffers[] = {clCreateBuffer(context, CL_MEM_USE_HOST_PTR, length * sizeof *narrow, narrow, NULL),
                      clCreateBuffer(context, CL_MEM_USE_HOST_PTR, length * sizeof *wide, wide, NULL)};
  for (int i = 0; i < 2; i++)
    OK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
  OK(clFinish(queue));
  unsigned long sum = 0;
  for (int i = 0; i < most; i++)
    sum = sum * 31 + narrow[i] + wide[i];
  printf("%s gave %lu\n", name, sum);
  fflush(stdout);
  for (int i = 0; i < 2; i++)
    clReleaseMemObject(buffers[i]);
  clReleaseKernel(kernel);
}

int main(int argc, char** argv) {
  open_device();
  for (int i = 0; i < most; i++) {
    narrow[i] = i;
    wide[i] = i * 0x100000003;
  }
  char options[4096];
  size_t size;
  snprintf(options, sizeof options, "-g -cl-opt-disable -s %s", __FILE__);
  cl_program program = built(from_source(read_file(__FILE__, &size)), options);
  for (int i = 1; i < argc; i++)
    launch(program, argv[i]);
}

#else

// Lanes side by side and at one address, in both sizes and spaces. Later groups break each habit.
kernel void mix(global uint* narrow, global ulong* wide) {
  local uint small[64];
  local ulong large[64];
  size_t id = get_global_id(0), lid = get_local_id(0), group = get_group_id(0);
  size_t place = group % 16 == 15 ? id ^ 5 : id;
  size_t shared = group % 16 == 14 ? id : id - lid;
  global uint* either = group % 8 == 7 ? (global uint*)wide : narrow;
  small[lid] = narrow[place] + 3 * narrow[shared] + either[id];
  large[lid] = wide[place] + 5 * wide[shared];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  ulong total = small[lid ^ 32] + large[lid ^ 32] + 7 * small[1] + 9 * large[2];
  narrow[place] = total;
  wide[place] = total * 11;  // @mixed
}

kernel void load(global uint* narrow, global ulong* wide) {
  narrow[0] = wide[get_global_id(0) + 1];
}

kernel void store(global uint* narrow, global ulong* wide) {
  narrow[get_global_id(0) + 1] = 1;
}

kernel void judge(global uint* narrow, global long* wide) {
  int id = get_global_id(0);
  float half_id = id * 0.5f;
  int line = 1;  // @judge
  line = 2;
  line = 3;
  line = 4;
  line = 5;
  line = 6;
  line = 7;
}

// Its threads hit different numbers of times, so their slots are soon taken in no order.
kernel void count(global uint* narrow, global ulong* wide) {
  int id = get_global_id(0);
  global uint* source = id == 40000 ? 0 : narrow;
  for (int round = 0; round <= id / 64 % 3; round++) {
    narrow[0] += 1;  // @count
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}

#endif
