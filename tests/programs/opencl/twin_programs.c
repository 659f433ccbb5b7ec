// Two programs whose texts differ in one digit. Each is given in several strings, which are then wiped.
// Usage: twin_programs [wait-after-one|wait-after-two]. $HEADING is put before the first text.
#include <sys/prctl.h>

#define OWN_MAIN
#include "launch.h"

static const char* kernel_text =
    "kernel void twin(global int* out, local int* scratch) {\n"
    "  int id = get_global_id(0);\n"
    "  out[id] = scaled(id);\n"  // @in-string
    "}\n";

static cl_program build(cl_context context, cl_device_id device, const char* comment, char factor) {
  char digit[] = {factor, '?'};
  const char* strings[] = {comment, "int scaled(int value) {\n  int product = value * ", digit, ";\n  return product;\n}\n", kernel_text};
  const size_t lengths[] = {0, 0, 1, 0, 0};
  cl_program program = clCreateProgramWithSource(context, 5, strings, lengths, NULL);
  digit[0] = '?';
  check(clBuildProgram(program, 1, &device, "-g -cl-opt-disable", NULL, NULL), "building");
  return program;
}

static void wait_if(int is_wanted) {
  if (!is_wanted)
    return;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  puts("built");
  fflush(stdout);
  getchar();
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  cl_device_id device = first_cpu();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program doubler = build(context, device, getenv("HEADING") ? getenv("HEADING") : "", '2');
  cl_program tripler = strcmp(mode, "wait-after-one") == 0 ? doubler : build(context, device, "", '3');
  wait_if(strncmp(mode, "wait", 4) == 0);
  launch(context, queue, doubler, (char[]){"twin:4:4"});
  launch(context, queue, tripler, (char[]){"twin:4:4"});
  return 0;
}
