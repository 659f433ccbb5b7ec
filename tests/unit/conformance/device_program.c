// The conformance suite's work as an OpenCL kernel. The exit code is the number of wrong results.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

enum { item_count = 64, failure = 255 };

int out[item_count];

// The suite knows the call as line 4, and the store as line 5.
static const char* source =
    "int successor(int item) { return item + 1; }\n"
    "kernel void work(global int* out) {\n"
    "  int item = get_global_id(0);\n"
    "  int value = successor(item);\n"
    "  out[item] = value;\n"
    "}\n";

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL))
    return failure;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, "-g -cl-opt-disable", NULL, NULL)) return failure;
  cl_kernel kernel = clCreateKernel(program, "work", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof out, out, NULL);
  const size_t global_size = item_count, local_size = 32;
  if (clSetKernelArg(kernel, 0, sizeof buffer, &buffer) ||
      clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global_size, &local_size, 0, NULL, NULL) ||
      clFinish(queue))
    return failure;
  int wrong = 0;
  for (int item = 0; item < item_count; ++item) wrong += out[item] != item + 1;
  return wrong;
}
