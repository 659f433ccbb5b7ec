// Builds damaged copies of a SPIR-V module. Each must build, or fail with a log. Usage: mutate FILE FIRST_SEED COUNT
#include <stdint.h>

#include "device.h"

static uint64_t state;

static uint32_t below(uint32_t limit) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 33) % limit;
}

// Most of a module is names and debug information, which a build does not read.
static size_t find_targets(const uint32_t* words, size_t count, size_t* targets) {
  size_t found = 0;
  for (size_t at = 5; at < count; at += words[at] >> 16) {
    uint32_t opcode = words[at] & 0xffff;
    if (opcode > 8 && (opcode != 12 || below(50) == 0))
      targets[found++] = at;
  }
  return found;
}

static size_t damage(uint32_t* words, size_t count, size_t at) {
  uint32_t *word = &words[at + below(words[at] >> 16)], extremes[] = {0, 1, 0xffff, 0x7fffffff, 0xffffffff};
  switch (below(16)) {
    case 0:
      return at + below(2);
    case 1:
      words[below(5)] = extremes[below(5)];
      break;
    case 2:
    case 3:
      *word = extremes[below(5)];
      break;
    case 4:
    case 5:
      *word ^= 1u << below(32);
      break;
    case 6:
    case 7:
      words[at] = (words[at] & 0xffff0000) | below(400);
      break;
    case 8:
    case 9:
      *word = below(words[3]);
      break;
    default:
      *word += below(9) - 4;
  }
  return count;
}

static int is_refused(const uint32_t* words, size_t count) {
  cl_int status;
  cl_program program = clCreateProgramWithIL(context, words, 4 * count, &status);
  if (!program) {
    EXPECT(status, CL_INVALID_VALUE);
    return 1;
  }
  cl_kernel kernels[256];
  cl_uint made = 0;
  status = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  if (status == CL_SUCCESS)
    status = clCreateKernelsInProgram(program, 256, kernels, &made);
  if (status != CL_SUCCESS) {
    EXPECT(status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_PROGRAM_EXECUTABLE, 1);
    EXPECT(strlen(build_log(program)) > 0, 1);
  }
  for (cl_uint i = 0; i < made; ++i)
    OK(clReleaseKernel(kernels[i]));
  OK(clReleaseProgram(program));
  return status != CL_SUCCESS;
}

int main(int argc, char** argv) {
  EXPECT(argc, 4);
  open_device();
  size_t size;
  const uint32_t* original = (const uint32_t*)read_file(argv[1], &size);
  size_t* targets = malloc(2 * size);
  size_t target_count = find_targets(original, size / 4, targets);
  uint32_t* words = malloc(size);
  EXPECT(is_refused(original, size / 4), 0);
  int refused = 0;
  for (int seed = atoi(argv[2]); seed < atoi(argv[2]) + atoi(argv[3]); ++seed) {
    fprintf(stderr, "seed %d\n", seed);
    state = seed * 0x9e3779b97f4a7c15u;
    memcpy(words, original, size);
    refused += is_refused(words, damage(words, size / 4, targets[below(target_count)]));
  }
  printf("%d\n", refused);
}
