// Kernels whose variables the user changes, or that change memory before a barrier. Usage: changes NAME
#include <cstdio>
#include <cstring>

__global__ void assigned(int *out, int count) {
  int i = threadIdx.x;
  int sum = 0;
  for (int j = 0; j < count; ++j)  // @loop
    sum += j + i;
  int copy = sum;  // @summed
  int best = i;
  if (i % 2) best = 100 + i;
  signed char small = -i;  // @joined
  if (i != 3) return;  // @narrow
  out[0] = sum;
  out[1] = copy;
  out[2] = best;
  out[3] = small * 1.f;
}

__global__ void overwritten(int *out) {
  int i = threadIdx.x;
  int seen = out[i];  // @before
  out[i] = seen + 1;  // @overwrite
  __syncthreads();    // @meet
  out[i] += out[63 - i] > 0;
}

__global__ void busy(int *out) {
  for (int round = 0; round < (threadIdx.x < 32 ? 0 : 90); ++round)
    out[threadIdx.x] += round;  // @busy
  __syncthreads();              // @wait
  out[threadIdx.x] += 1;
}

__device__ void put(int *out, long at) {
  out[at] = 1;  // @put
}

__global__ void callee(int *out, int mode) {
  if (mode == 0) put(out, threadIdx.x == 13 ? 1L << 34 : threadIdx.x);  // @call
  if (mode == 1) out[1] = 2;
}

int main(int, char **argv) {
  const auto is = [&](const char *name) { return std::strcmp(argv[1], name) == 0; };
  int *out, got[4] = {};
  cudaMalloc(&out, 256 * sizeof(int));
  cudaMemset(out, 0, 256 * sizeof(int));
  if (is("assigned")) assigned<<<1, 32>>>(out, 4);
  if (is("overwritten")) overwritten<<<1, 64>>>(out);
  if (is("busy")) busy<<<1, 64>>>(out);
  if (is("callee")) callee<<<1, 32>>>(out, 0);
  cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
  std::printf("out = %d %d %d %d\n", got[0], got[1], got[2], got[3]);
}
