// The first OpenCL device, with a context and a queue, and checks that end the program.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(actual, expected) expect((long)(actual), (long)(expected), #actual, __LINE__)
#define OK(call) EXPECT(call, CL_SUCCESS)

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void expect(long actual, long expected, const char* what, int line) {
  if (actual == expected)
    return;
  printf("line %d: %s is %ld, not %ld\n", line, what, actual, expected);
  exit(1);
}

static inline void open_device(void) {
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
}

static inline const char* build_log(cl_program program) {
  static char log[1 << 16];
  log[0] = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
  return log;
}

static inline cl_program from_source(const char* source) {
  return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

static inline cl_program built(cl_program program, const char* options) {
  cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
  if (status != CL_SUCCESS)
    puts(build_log(program));
  OK(status);
  return program;
}

// The contents, with a zero after them.
static inline char* read_file(const char* path, size_t* size) {
  FILE* file = fopen(path, "rb");
  EXPECT(file != NULL, 1);
  fseek(file, 0, SEEK_END);
  *size = ftell(file);
  rewind(file);
  char* contents = calloc(*size + 1, 1);
  EXPECT(fread(contents, 1, *size, file), *size);
  fclose(file);
  return contents;
}
