// The host side of a file that is both a C program and, under __OPENCL_C_VERSION__, its own kernel source. So
// the kernels' line numbers are the file's.
//
// Usage: PROGRAM [-b OPTIONS] KERNEL:GLOBAL:LOCAL[:OFFSET]...   such as   ids:8,4:4,2:100,200
// Every kernel takes (global int* out, local int* scratch). `out` starts as 0, 1, 2, ...
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kElements = 4096 };

static void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS)
    return;
  fprintf(stderr, "%s failed: %d\n", what, status);
  exit(1);
}

static cl_device_id first_cpu(void) {
  cl_platform_id platforms[8];
  cl_uint count = 0;
  cl_device_id device = NULL;
  check(clGetPlatformIDs(8, platforms, &count), "listing platforms");
  for (cl_uint i = 0; i < count && !device; i++)
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
  check(!device, "finding a device");
  return device;
}

static cl_uint parse_sizes(const char* text, size_t sizes[3]) {
  return text ? sscanf(text, "%zu,%zu,%zu", &sizes[0], &sizes[1], &sizes[2]) : 0;
}

static void launch(cl_context context, cl_command_queue queue, cl_program program, char* request) {
  static int out[kElements];
  for (int i = 0; i < kElements; i++)
    out[i] = i;
  size_t global[3], local[3], offset[3] = {0};
  const char* name = strtok(request, ":");
  const cl_uint dimensions = parse_sizes(strtok(NULL, ":"), global);
  const cl_uint has_local = parse_sizes(strtok(NULL, ":"), local);
  parse_sizes(strtok(NULL, ":"), offset);

  cl_int status;
  cl_kernel kernel = clCreateKernel(program, name, &status);
  check(status, "creating the kernel");
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof out, out, &status);
  check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "setting out");
  check(clSetKernelArg(kernel, 1, 256 * sizeof(int), NULL), "setting scratch");
  check(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, has_local ? local : NULL, 0, NULL, NULL),
        "launching");
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL), "reading");
  printf("%s gave %d %d %d\n", name, out[0], out[1], out[2]);
  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
}

#ifndef OWN_MAIN
int main(int argc, char** argv) {
  static char text[1 << 16];
  const char* source = text;
  FILE* file = fopen(__BASE_FILE__, "r");
  check(!file || fread(text, 1, sizeof text - 1, file) == 0, "reading the source");
  const int has_options = argc > 2 && strcmp(argv[1], "-b") == 0;

  cl_int status;
  cl_device_id device = first_cpu();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  status = clBuildProgram(program, 1, &device, has_options ? argv[2] : "-g -cl-opt-disable", NULL, NULL);
  if (status != CL_SUCCESS && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL) == 0)
    fputs(text, stderr);
  check(status, "building");
  for (int i = has_options ? 3 : 1; i < argc; i++)
    launch(context, queue, program, argv[i]);
  return 0;
}
#endif
