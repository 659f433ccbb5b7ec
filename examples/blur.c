// Runs blur.cl on the first OpenCL device of a kind, and checks the result. Usage: blur FILE.cl [cpu|gpu]
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { length = 32 };

static void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "blur: %s failed with OpenCL error %d\n", what, status);
  exit(2);
}

static cl_device_id find_device(cl_device_type type) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  check(clGetPlatformIDs(16, platforms, &count), "listing platforms");
  cl_device_id device = NULL;
  cl_int status = CL_DEVICE_NOT_FOUND;
  for (cl_uint i = 0; i < count && i < 16 && status != CL_SUCCESS; i++)
    status = clGetDeviceIDs(platforms[i], type, 1, &device, NULL);
  check(status, "finding a device");
  return device;
}

static cl_kernel build_kernel(cl_context context, const char* path) {
  static char text[1 << 16];
  FILE* file = fopen(path, "r");
  if (file == NULL) {
    perror(path);
    exit(2);
  }
  // With #line, the debugger knows the kernel by its file's name.
  const int start = snprintf(text, sizeof text / 2, "#line 1 \"%s\"\n", path);
  const size_t size = start + fread(text + start, 1, sizeof text / 2, file);
  fclose(file);

  const char* source = text;
  cl_int status = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(context, 1, &source, &size, &status);
  check(status, "creating the program");
  check(clBuildProgram(program, 0, NULL, "-g -cl-opt-disable", NULL, NULL), "building the program");
  cl_kernel kernel = clCreateKernel(program, "blur", &status);
  check(status, "creating the kernel");
  return kernel;
}

int main(int argc, char** argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: blur FILE.cl [cpu|gpu]\n");
    return 2;
  }
  const int on_cpu = argc > 2 && strcmp(argv[2], "cpu") == 0;
  cl_device_id device = find_device(on_cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "creating the context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "creating the queue");
  cl_kernel kernel = build_kernel(context, argv[1]);

  float in[length];
  float out[length];
  for (int i = 0; i < length; i++) in[i] = 3.0F * (float)i;
  cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof in, in, &status);
  check(status, "creating the input");
  cl_mem output = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof out, NULL, &status);
  check(status, "creating the output");
  const int count = length;
  const size_t range = length;
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &input), "setting the input");
  check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &output), "setting the output");
  check(clSetKernelArg(kernel, 2, sizeof count, &count), "setting the length");
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &range, NULL, 0, NULL, NULL), "launching");
  check(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL), "reading");

  int wrong = 0;
  for (int i = 1; i < length - 1; i++) {
    if (out[i] == in[i]) continue;
    printf("out[%d] is %g, not %g\n", i, out[i], in[i]);
    wrong++;
  }
  if (wrong == 0) printf("All samples are right.\n");
  return wrong != 0;
}
