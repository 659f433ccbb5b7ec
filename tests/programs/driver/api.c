// Checks of the OpenCL API that piglit lacks. Usage: api CHECK
#include <pthread.h>
#include <signal.h>

#include "device.h"

#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))
#define CONTAINS(text, part) EXPECT(strstr(text, part) != NULL, 1)

static cl_kernel kernel_of(const char* source, const char* options) {
  return clCreateKernel(built(from_source(source), options), "k", NULL);
}

static cl_mem new_buffer(size_t size) {
  return clCreateBuffer(context, 0, size, NULL, NULL);
}

static int int_at(cl_mem buffer, size_t index) {
  int value;
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4 * index, 4, &value, 0, NULL, NULL));
  return value;
}

static cl_int launch(cl_kernel kernel, size_t size, cl_event* event) {
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, event);
}

// Runs a kernel whose only argument is a buffer, and returns the first int that it wrote.
static int result_of(cl_kernel kernel, size_t size) {
  cl_mem out = new_buffer(4 * size);
  OK(clSetKernelArg(kernel, 0, sizeof out, &out));
  OK(launch(kernel, size, NULL));
  return int_at(out, 0);
}

static cl_int status_of(cl_event event) {
  cl_int status;
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  return status;
}

static cl_event fill_after(cl_command_queue on, cl_mem buffer, int value, cl_event gate) {
  cl_event event;
  OK(clEnqueueFillBuffer(on, buffer, &value, 4, 0, 4, gate != NULL, gate ? &gate : NULL, &event));
  return event;
}

static cl_command_queue queue_with(cl_queue_properties flags) {
  return clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, flags, 0}, NULL);
}

static void in_order_queue(void) {
  cl_mem buffer = new_buffer(4);
  cl_event gate = clCreateUserEvent(context, NULL);
  fill_after(queue, buffer, 1, gate);
  cl_event second = fill_after(queue, buffer, 2, NULL);
  EXPECT(status_of(second), CL_QUEUED);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
  EXPECT(int_at(buffer, 0), 2);
}

static void out_of_order_queue(void) {
  cl_command_queue loose = queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem buffer = new_buffer(4);
  cl_event gate = clCreateUserEvent(context, NULL), marker;
  fill_after(loose, buffer, 1, gate);
  OK(clEnqueueMarkerWithWaitList(loose, 0, NULL, &marker));
  cl_event overtaking = fill_after(loose, buffer, 2, NULL);
  OK(clWaitForEvents(1, &overtaking));
  OK(clEnqueueBarrierWithWaitList(loose, 0, NULL, NULL));
  cl_event last = fill_after(loose, buffer, 3, NULL);
  EXPECT(status_of(marker) + status_of(last), 2 * CL_QUEUED);
  EXPECT(int_at(buffer, 0), 2);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(loose));
  EXPECT(int_at(buffer, 0), 3);
}

static void failed_user_event(void) {
  cl_mem buffer = new_buffer(4);
  cl_event gate = clCreateUserEvent(context, NULL), fill = fill_after(queue, buffer, 1, gate);
  OK(clSetUserEventStatus(gate, -1));
  EXPECT(clWaitForEvents(1, &fill), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT(int_at(buffer, 0), 0);
}

static void open_gate(cl_event event, cl_int status, void* gate) {
  EXPECT(status, status_of(event));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void count_call(cl_mem buffer, void* calls) {
  *(int*)calls += buffer != NULL;
}

static void callbacks(void) {
  cl_mem buffer = new_buffer(4);
  int calls = 0;
  cl_event gate = clCreateUserEvent(context, NULL), called = clCreateUserEvent(context, NULL);
  OK(clSetEventCallback(fill_after(queue, buffer, 1, gate), CL_COMPLETE, open_gate, called));
  OK(clSetMemObjectDestructorCallback(buffer, count_call, &calls));
  OK(clReleaseMemObject(buffer));
  EXPECT(calls, 0);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clWaitForEvents(1, &called));
  EXPECT(calls, 1);
}

static void profiling(void) {
  cl_ulong previous = 1, time;
  cl_event unprofiled = fill_after(queue, new_buffer(4), 1, NULL);
  EXPECT(clGetEventProfilingInfo(unprofiled, CL_PROFILING_COMMAND_END, 8, &time, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);
  cl_event event = fill_after(queue_with(CL_QUEUE_PROFILING_ENABLE), new_buffer(4), 1, NULL);
  OK(clWaitForEvents(1, &event));
  for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE; ++name, previous = time) {
    OK(clGetEventProfilingInfo(event, name, 8, &time, NULL));
    EXPECT(time >= previous, 1);
  }
}

static void rectangles(void) {
  int grid[4][4], part[2][2];
  for (int i = 0; i < 16; ++i)
    grid[i / 4][i % 4] = i;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof grid, grid, NULL);
  size_t zero[3] = {0}, inner[3] = {4, 1, 0}, right[3] = {8, 0, 0}, far[3] = {0, -1, 0}, region[3] = {8, 2, 1};
  OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, inner, zero, region, 16, 0, 0, 0, part, 0, NULL, NULL));
  EXPECT(part[0][0] * 100 + part[1][1], 510);
  EXPECT(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, far, zero, region, 16, 0, 0, 0, part, 0, NULL, NULL), CL_INVALID_VALUE);
  EXPECT(clEnqueueCopyBufferRect(queue, buffer, buffer, zero, inner, region, 16, 0, 16, 0, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
  OK(clEnqueueCopyBufferRect(queue, buffer, buffer, zero, right, region, 16, 0, 16, 0, 0, NULL, NULL));
  EXPECT(int_at(buffer, 7), 5);
}

static void shared_memory(void) {
  cl_kernel kernel = kernel_of("typedef struct { global int* p; } S; kernel void k(global S* s) { *s->p += 1; }", "");
  int **holder = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0), seven = 7, copy[3];
  int* numbers = *holder = EXTENSION(clDeviceMemAllocINTEL)(context, device, NULL, 8, 0, NULL);
  OK(EXTENSION(clEnqueueMemFillINTEL)(queue, numbers, &seven, 4, 8, 0, NULL, NULL));
  OK(clSetKernelArgSVMPointer(kernel, 0, holder));
  OK(launch(kernel, 1, NULL));
  OK(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, copy, numbers, 8, 0, NULL, NULL));
  EXPECT(copy[0] * 10 + copy[1], 87);
  EXPECT(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, copy, numbers, 12, 0, NULL, NULL), CL_INVALID_VALUE);
  void* base;
  OK(EXTENSION(clGetMemAllocInfoINTEL)(context, numbers + 1, CL_MEM_ALLOC_BASE_PTR_INTEL, 8, &base, NULL));
  EXPECT(base, numbers);
  EXPECT(EXTENSION(clMemFreeINTEL)(context, numbers + 1), CL_INVALID_VALUE);
  OK(EXTENSION(clMemBlockingFreeINTEL)(context, numbers));
  EXPECT(EXTENSION(clMemFreeINTEL)(context, numbers), CL_INVALID_VALUE);
}

static void kernel_waits_for_host(void) {
  cl_kernel kernel = kernel_of("kernel void k(volatile global int* flag) { while (!flag[0]); flag[1] = 5; }", "");
  volatile int* flag = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0);
  OK(clSetKernelArgSVMPointer(kernel, 0, (void*)flag));
  OK(launch(kernel, 1, NULL));
  flag[0] = 1;
  OK(clFinish(queue));
  EXPECT(flag[1], 5);
}

static void default_local_size(void) {
  cl_kernel kernel = kernel_of("kernel void k(global int* out) { *out = get_local_size(0); }", "");
  EXPECT(result_of(kernel, 10), 10);
  EXPECT(result_of(kernel, 1000), 250);
  EXPECT(result_of(kernel, 4096), 256);
  EXPECT(result_of(kernel, 257), 1);
}

static void uneven_groups(void) {
  const char* source = "kernel void k(global int* out) { out[get_global_id(0)] = get_local_size(0); }";
  size_t global = 10, local = 4;
  cl_mem out = new_buffer(40);
  cl_kernel old = kernel_of(source, ""), kernel = kernel_of(source, "-cl-std=CL3.0");
  EXPECT(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
  OK(clSetKernelArg(old, 0, sizeof out, &out) | clSetKernelArg(kernel, 0, sizeof out, &out));
  EXPECT(clEnqueueNDRangeKernel(queue, old, 1, NULL, &global, &local, 0, NULL, NULL), CL_INVALID_WORK_GROUP_SIZE);
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
  EXPECT(int_at(out, 7) * 10 + int_at(out, 9), 42);
}

static void required_sub_group_size(void) {
  cl_kernel kernel = kernel_of("__attribute__((intel_reqd_sub_group_size(32))) kernel void k(global int* out) { *out = get_max_sub_group_size(); }", "-cl-std=CL3.0");
  size_t local = 100, count;
  OK(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 8, &local, 8, &count, NULL));
  EXPECT(count, 4);
  EXPECT(result_of(kernel, 64), 32);
}

static void argument_information(void) {
  cl_kernel kernel = kernel_of("kernel void k(local const float4* tile) {}", "-cl-kernel-arg-info");
  char text[32];
  cl_kernel_arg_type_qualifier qualifiers;
  OK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof text, text, NULL));
  CONTAINS(text, "tile");
  OK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL));
  CONTAINS(text, "float4*");
  OK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL));
  EXPECT(qualifiers, CL_KERNEL_ARG_TYPE_CONST);
}

static void build_errors(void) {
  cl_program program = from_source("kernel void k() {\n  oops;\n}");
  EXPECT(clBuildProgram(program, 0, NULL, "-fplugin=x", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
  CONTAINS(build_log(program), "-fplugin=x");
  EXPECT(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
  CONTAINS(build_log(program), "program.cl:2:3: error: use of undeclared identifier 'oops'");
  program = from_source("int absent(); kernel void k(global int* out) { *out = absent(); }");
  EXPECT(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
  CONTAINS(build_log(program), "absent");
}

static void unsupported_kernel(void) {
  cl_program program = built(from_source("kernel void pixel(read_only image2d_t image, global int* out) { *out = get_image_width(image); }\n"
                                         "kernel void k(global int* out) { *out = 3; }"),
                             "");
  EXPECT(clCreateKernel(program, "pixel", NULL), NULL);
  CONTAINS(build_log(program), "pixel");
  EXPECT(result_of(clCreateKernel(program, "k", NULL), 1), 3);
}

static void children_are_ignored(void) {
  signal(SIGCHLD, SIG_IGN);
  EXPECT(result_of(kernel_of("kernel void k(global int* out) { *out = N; }", "-D \"N=1 + 2\""), 1), 3);
  EXPECT(clBuildProgram(from_source("oops"), 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
}

static cl_program through_binary(cl_program program) {
  size_t size;
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char* binary = malloc(size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  cl_int status;
  clCreateProgramWithBinary(context, 1, &device, (size_t[]){size - 1}, &binary, NULL, &status);
  EXPECT(status, CL_INVALID_BINARY);
  return clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
}

static void compile_and_link(void) {
  cl_program header = from_source("int twice(int); extern constant int base;");
  cl_program parts[] = {from_source("constant int base = 21; int twice(int x) { return 2 * x; }"),
                        from_source("#include \"a/twice.h\"\nkernel void k(global int* out) { *out = twice(base); }")};
  for (int i = 0; i < 2; ++i)
    OK(clCompileProgram(parts[i], 0, NULL, "", 1, &header, (const char*[]){"a/twice.h"}, NULL, NULL));
  cl_int status;
  CONTAINS(build_log(clLinkProgram(context, 0, NULL, "", 1, parts + 1, NULL, NULL, &status)), "base");
  EXPECT(status, CL_LINK_PROGRAM_FAILURE);
  parts[0] = through_binary(clLinkProgram(context, 0, NULL, "-create-library", 1, parts, NULL, NULL, NULL));
  cl_program linked = clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, NULL);
  EXPECT(result_of(clCreateKernel(built(through_binary(linked), ""), "k", NULL), 1), 42);
}

static void program_variables(void) {
  cl_kernel kernel = kernel_of("global int calls = 10; kernel void k(global int* out) { *out = ++calls; }", "-cl-std=CL3.0");
  EXPECT(result_of(kernel, 1), 11);
  EXPECT(result_of(clCloneKernel(kernel, NULL), 1), 12);
}

static void bad_access(void) {
  cl_kernel kernel = kernel_of("kernel void k(global int* out) { out[1 << 28] = 1; }", "");
  cl_mem out = new_buffer(4);
  cl_event event;
  OK(clSetKernelArg(kernel, 0, sizeof out, &out));
  OK(launch(kernel, 1, &event));
  EXPECT(clFinish(queue), CL_OUT_OF_RESOURCES);
  EXPECT(status_of(event), CL_OUT_OF_RESOURCES);
  EXPECT(int_at(out, 0), 0);
}

static void wrong_handles(void) {
  cl_kernel kernel = kernel_of("kernel void k(global int* out) {}", "");
  cl_mem released = new_buffer(4);
  OK(clReleaseMemObject(released));
  EXPECT(clSetKernelArg(kernel, 0, sizeof released, &released), CL_INVALID_MEM_OBJECT);
  EXPECT(clSetKernelArg(kernel, 0, sizeof queue, &queue), CL_INVALID_MEM_OBJECT);
  EXPECT(clEnqueueMarkerWithWaitList(queue, 1, (cl_event*)&kernel, NULL), CL_INVALID_EVENT_WAIT_LIST);
}

static void* count_launches(void* shared) {
  cl_command_queue own = queue_with(0);
  cl_kernel kernel = clCloneKernel(shared, NULL);
  for (size_t i = 0, size = 8; i < 200; ++i) {
    OK(clEnqueueNDRangeKernel(i % 2 ? own : queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
    OK(clReleaseMemObject(new_buffer(64)));
  }
  OK(clFinish(own));
  return NULL;
}

static void several_threads(void) {
  cl_kernel kernel = kernel_of("kernel void k(global int* out) { atomic_inc(out); }", "");
  cl_mem out = new_buffer(4);
  OK(clSetKernelArg(kernel, 0, sizeof out, &out));
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i)
    pthread_create(&threads[i], NULL, count_launches, kernel);
  for (int i = 0; i < 4; ++i)
    pthread_join(threads[i], NULL);
  EXPECT(int_at(out, 0), 4 * 200 * 8);
}

#define CHECK(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*run)(void);
} checks[] = {CHECK(in_order_queue), CHECK(out_of_order_queue), CHECK(failed_user_event), CHECK(callbacks), CHECK(profiling),
              CHECK(rectangles), CHECK(shared_memory), CHECK(kernel_waits_for_host), CHECK(default_local_size), CHECK(uneven_groups),
              CHECK(required_sub_group_size), CHECK(argument_information), CHECK(build_errors), CHECK(unsupported_kernel), CHECK(children_are_ignored),
              CHECK(compile_and_link), CHECK(program_variables), CHECK(bad_access), CHECK(wrong_handles), CHECK(several_threads)};

int main(int argc, char** argv) {
  EXPECT(argc, 2);
  open_device();
  for (size_t i = 0; i < sizeof checks / sizeof *checks; ++i) {
    if (strcmp(argv[1], checks[i].name) != 0)
      continue;
    checks[i].run();
    puts("passed");
  }
}
