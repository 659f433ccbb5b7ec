// Runs every kernel of a file, each as kernel(global uint* out, uint parameter), and prints what it wrote.
// Usage: run_kernels FILE OPTIONS GLOBAL_SIZE LOCAL_SIZE PARAMETER...
#include "device.h"

int main(int argc, char** argv) {
  open_device();
  size_t size, global = atoi(argv[3]), local = atoi(argv[4]);
  cl_program program = built(from_source(read_file(argv[1], &size)), argv[2]);
  cl_kernel kernels[256];
  cl_uint count, zero = 0, *results = calloc(global, sizeof *results);
  OK(clCreateKernelsInProgram(program, 256, kernels, &count));
  cl_mem out = clCreateBuffer(context, 0, global * sizeof *results, NULL, NULL);
  for (int word = 5; word < argc; ++word) {
    for (cl_uint i = 0; i < count; ++i) {
      cl_uint parameter = atoi(argv[word]);
      char name[64];
      OK(clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
      OK(clSetKernelArg(kernels[i], 0, sizeof out, &out));
      OK(clSetKernelArg(kernels[i], 1, sizeof parameter, &parameter));
      OK(clEnqueueFillBuffer(queue, out, &zero, sizeof zero, 0, global * sizeof zero, 0, NULL, NULL));
      OK(clEnqueueNDRangeKernel(queue, kernels[i], 1, NULL, &global, &local, 0, NULL, NULL));
      OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, global * sizeof *results, results, 0, NULL, NULL));
      printf("%s(%u):", name, parameter);
      for (size_t item = 0; item < global; ++item)
        printf(" %u", results[item]);
      puts("");
    }
  }
}
