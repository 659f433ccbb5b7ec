// The work of subject.h, on two warps. cuda_subject.cpp knows the number of the call's line.
constexpr int kItems = 64;
__device__ int out[kItems];

__device__ __noinline__ int successor(int item) {
  return item + 1;
}

extern "C" __global__ void work() {
  const int item = threadIdx.x;
  const int value = successor(item);  // call
  out[item] = value;                  // store
}

int main() {
  int seen[kItems] = {};
  work<<<1, kItems>>>();
  cudaMemcpyFromSymbol(seen, out, sizeof seen);
  int wrong = 0;
  for (int item = 0; item < kItems; ++item) wrong += seen[item] != item + 1;
  return wrong;
}
