// Variables of the device, which the host knows only by placeholders. Usage: globals [fork]
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

__device__ int total = 5;
static __device__ long hidden[3] = {1, 2, 3};
__constant__ float weights[4];
__managed__ int counter = 11;
int on_host = 7;

namespace tuning {
__device__ short gain = 3;
}

__global__ void add() {
  total += weights[1] * tuning::gain;
  hidden[2] += 10;
  ++counter;
}

int main(int argc, char **) {
  const float chosen[4] = {0.5f, 2, 4, 8};  // @start
  cudaMemcpyToSymbol(weights, chosen, sizeof chosen);
  add<<<1, 1>>>();
  cudaDeviceSynchronize();
  add<<<1, 1>>>();  // @between
  int result = 0, status = 0;
  cudaMemcpyFromSymbol(&result, total, sizeof result);
  if (argc > 1 && fork() == 0) std::exit(3);
  wait(&status);
  std::printf("total = %d, counter = %d, child = %d\n", result, counter, WEXITSTATUS(status));
}
