// An MPI program: each rank runs slices.cl on a GPU, and rank 0 adds up what they found. It has a bug.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <mpi.h>
#include <stdio.h>

enum { length = 16 };

static void require(int is_true, const char* what) {
  if (is_true) return;
  fprintf(stderr, "slices: cannot %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 3);
}

static cl_device_id find_gpu(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  clGetPlatformIDs(16, platforms, &count);
  cl_device_id device = NULL;
  for (cl_uint i = 0; i < count && i < 16 && device == NULL; i++)
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL);
  require(device != NULL, "find a GPU");
  return device;
}

static cl_kernel build_kernel(cl_context context) {
  static char text[4096];
  FILE* file = fopen("slices.cl", "r");
  require(file != NULL && fread(text, 1, sizeof text - 1, file) > 0, "read slices.cl");
  fclose(file);
  const char* source = text;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  require(clBuildProgram(program, 0, NULL, "-g -cl-opt-disable", NULL, NULL) == CL_SUCCESS, "build");
  return clCreateKernel(program, "differences", NULL);
}

static int count_rises(int rank, int* samples, size_t count) {
  cl_device_id device = find_gpu();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_kernel kernel = build_kernel(context);
  int out[length];
  const size_t range = length;
  cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(int), samples, NULL);
  cl_mem output = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof out, NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &input);
  clSetKernelArg(kernel, 1, sizeof(cl_mem), &output);
  clSetKernelArg(kernel, 2, sizeof rank, &rank);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &range, NULL, 0, NULL, NULL);
  require(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL) == CL_SUCCESS,
          "run");
  int rises = 0;
  for (int i = 0; i < length; i++) rises += out[i] > 0;
  return rises;
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int samples[length + 1];
  for (int i = 0; i <= length; i++) samples[i] = 100 * rank + i;
  const int rises = count_rises(rank, samples, rank + 1 < size ? length + 1 : length);
  int total = 0;
  MPI_Reduce(&rises, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks saw %d rises.\n", size, total);
  MPI_Finalize();
}
