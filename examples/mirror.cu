// Reverses each block of 256 numbers through shared memory.
#include <cstdio>

__global__ void mirror(int* out) {
  __shared__ int tile[256];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = i;
  __syncthreads();
  int value = tile[255 - threadIdx.x];
  out[i] = value;
}

int main() {
  int* out = nullptr;
  int first = 0;
  cudaMalloc(&out, 1024 * sizeof(int));
  mirror<<<4, 256>>>(out);
  const cudaError_t status = cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
  std::printf("%s, and the first number is %d.\n", cudaGetErrorName(status), first);
  return status != cudaSuccess;
}
