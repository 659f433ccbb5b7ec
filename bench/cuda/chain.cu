// A kernel of many short lines. Usage: chain THREADS, a multiple of 256
#include <cstdlib>

__device__ __noinline__ int mix(int value) {
  return value * 31 + 7;
}

__global__ void chain(int* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int value = i;  // @first
  for (int round = 0; round < 20; ++round) {
    value += round;
    if (value % 2) {
      value ^= 5;
    }
    value = mix(value);
  }
  out[i] = value;
}

int main(int, char** argv) {
  const int threads = std::atoi(argv[1]);
  int* out = nullptr;
  cudaMalloc(&out, threads * sizeof(int));
  chain<<<threads / 256, 256>>>(out);
  return cudaDeviceSynchronize() != cudaSuccess;
}
