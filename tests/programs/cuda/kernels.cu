// One kernel for each thing that the NVIDIA back end must get right. Usage: kernels NAME
#include <cassert>
#include <cstdio>
#include <cstring>

struct Particle {
  float x, y;
  int tag;
};

__constant__ int weights[4] = {2, 3, 5, 7};
__device__ int bias = 100;

__device__ __forceinline__ int square(int side) {
  int area = side * side;
  return area;  // @inlined
}

__device__ __noinline__ double halve(double whole) {
  return whole / 2;  // @halve
}

__device__ int factorial(int n) {
  int kept = n * 10;
  if (n <= 1)
    return 1;  // @base
  int rest = factorial(n - 1);
  return rest * kept / 10;
}

__global__ void storage(int *out, Particle seed, short scale) {
  __shared__ int tile[64];
  extern __shared__ float spare[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  long long wide = (1LL << 40) + i;
  double ratio = i + 0.25;
  short narrow = -i;
  char letter = 'a' + i % 26;
  bool odd = i % 2;
  int history[3] = {i, i + 1, i + 2};
  Particle own = {seed.x + i, seed.y, seed.tag};
  int *to_shared = &tile[threadIdx.x], *to_local = &history[1];
  *to_shared = 2 * i;
  spare[threadIdx.x] = i + 0.5f;
  __syncthreads();
  int total = square(i);       // @ready
  double half = halve(ratio);  // @call
  total += factorial(4);       // @recurse
  total += (wide >> 40) + half + narrow + letter + odd + *to_local + own.tag + *to_shared;  // @sum
  out[i] = total + weights[i % 4] + bias + scale;                                           // @store
}

#define EIGHT(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7)
#define DECLARE(n) long long v##n = base * n;
#define ADD(n) +v##n
// More values than registers.
__global__ void __maxnreg__(24) spills(int *out) {
  long long base = (1LL << 32) + threadIdx.x;
  EIGHT(DECLARE, 1) EIGHT(DECLARE, 2) EIGHT(DECLARE, 3)
  out[threadIdx.x] = 0;  // @spilled
  out[threadIdx.x] = 0 EIGHT(ADD, 1) EIGHT(ADD, 2) EIGHT(ADD, 3);
}

__global__ void branches(int *out) {
  int i = threadIdx.x, value = 0;
  if (i % 2)       // @if
    value = 10;    // @then
  else
    value = 20;    // @else
  value += i;      // @join
  for (int round = 0; round < i % 4; ++round) value += 100;  // @loop
  for (int round = 0; round < 2000; ++round) value += round % 2;  // @long
  out[i] = value;  // @last
}

__global__ void chooses(int *out) {
  int low = out[0], high = out[1];
  int larger = low > high ? low : high;
  out[2] = larger;  // @chosen
  out[3] = low - high;
}

__global__ void meets(int *out) {
  int i = threadIdx.x;
  out[i] = i;       // @early
  out[i + 1] = i;   // @late
  __syncthreads();  // @meet
  out[i] = 0;
}

namespace shapes {
enum Kind { kRound, kAngular };
struct Tagged {
  Kind kind;
};
struct Disc : Tagged {
  float radius;
};
__device__ Disc unit;
}  // namespace shapes

__global__ void plane(int *out) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  out[row * 20 + column] = row;  // @plane
}

__device__ __noinline__ void wait_for(volatile int *flag) {
  while (*flag == 0) {}  // @spin
}

__global__ void endless(int *out) {
  wait_for(out);  // @wait
  out[1] = 42;
}

__global__ void asserts(int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  assert(i != 70);  // @assert
  out[i] = i;
}

__global__ void misaligned(int *out) {
  int *slot = (int *)((char *)(out + threadIdx.x) + (threadIdx.x == 9));
  *slot = 1;  // @misaligned
}

__global__ void overruns(int *out) {
  long long index = threadIdx.x == 5 ? 1LL << 36 : threadIdx.x;
  int value = out[index];  // @overrun
  out[threadIdx.x] = value + 1;
}

__global__ void traps(int *out) {
  if (threadIdx.x == 4) __trap();  // @trap
  out[threadIdx.x] = 1;
}

__global__ void prints(int *out) {
  printf("lane %d has %d\n", threadIdx.x, threadIdx.x + 7);  // @print
  out[threadIdx.x] = 1;                                      // @printed
}

#define EXCHANGE(x, y) \
  do {                 \
    int old = x;       \
    x = y;             \
    y = old;           \
  } while (0)

__global__ void unread(int *out) {
  int i = threadIdx.x;
  int plain = i + 1, branched = i + 2, swapped = i + 3, other = i + 4, kept = i + 5;
  out[0] = plain + branched + swapped + kept;
  plain = i * 7;
  if (i % 2) {
    branched += 9;
  } else {
    out[1] = branched;  // @otherwise
  }
  EXCHANGE(other, swapped);
  out[2] = other;  // @afterwards
}

int main(int, char **argv) {
  const auto is = [&](const char *name) { return std::strcmp(argv[1], name) == 0; };
  int *out, second = 0;
  cudaMalloc(&out, 4096);
  cudaMemset(out, 0, 4096);
  if (is("storage")) storage<<<2, 64, 256>>>(out, {1.5f, 2.5f, 9}, 3);  // @launch
  if (is("spills")) spills<<<1, 32>>>(out);
  if (is("branches")) branches<<<1, 32>>>(out);
  if (is("plane")) plane<<<dim3(2, 3), dim3(10, 5)>>>(out);
  if (is("endless")) endless<<<1, 64>>>(out);
  if (is("asserts")) asserts<<<2, 64>>>(out);
  if (is("misaligned")) misaligned<<<1, 32>>>(out);
  if (is("overruns")) overruns<<<1, 32>>>(out);
  if (is("traps")) traps<<<1, 32>>>(out);
  if (is("prints")) prints<<<1, 2>>>(out);
  const cudaError_t status = cudaMemcpy(&second, out + 1, sizeof second, cudaMemcpyDeviceToHost);
  std::printf("%s, out[1] = %d\n", cudaGetErrorName(status), second);  // @report
  return status != cudaSuccess;
}
