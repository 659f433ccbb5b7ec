// Kernels that keep their true ids in variables, so that the debugger's can be checked against them.
#ifndef __OPENCL_C_VERSION__
#include "launch.h"
#else

typedef struct {
  int count;
  float2 position;
} Particle;

int scale(int value, int factor) {
  int product = value * factor;  // @multiply
  return product;                // @scaled
}

int twice_plus_one(int value) {
  int doubled = scale(value, 2);  // @double
  return doubled + 1;
}

kernel void ids(global int* out, local int* scratch) {
  int x = get_global_id(0);  // @ids
  int y = get_global_id(1);
  int z = get_global_id(2);
  int code = x + 1000 * y + 1000000 * z;  // @code
  int odd = twice_plus_one(code);         // @call
  out[x] = odd;                           // @store
}

kernel void wrapped(global int* out, local int* scratch) {
  int x = get_global_id(0);
  int sum = x * 100 +
            scale(x, 2);  // @continued
  out[x] = sum;           // @summed
}

kernel void reduce(global int* out, local int* scratch) {
  int gid = get_global_id(0);
  int lid = get_local_id(0);
  scratch[lid] = out[gid];                                             // @load
  barrier(CLK_LOCAL_MEM_FENCE);                                        // @first-barrier
  for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {  // @loop
    if (lid < stride)                                                  // @test
      scratch[lid] += scratch[lid + stride];                           // @add
    barrier(CLK_LOCAL_MEM_FENCE);                                      // @loop-barrier
  }
  int total = scale(scratch[0], 1);  // @total
  out[gid] = total;                  // @result
}

int exchange(local int* scratch, int slot, int value) {
  scratch[slot] = value;          // @put
  barrier(CLK_LOCAL_MEM_FENCE);   // @meet
  int other = scratch[slot ^ 1];  // @take
  return other;                   // @taken
}

kernel void tiles(global int* out, local int* scratch) {
  local int tile[4][4];
  int x = get_global_id(0), y = get_global_id(1);
  int column = get_local_id(0), row = get_local_id(1);
  int history[3] = {x, y, x + y};
  Particle particle = {x, (float2)(x, y)};
  int4 corners = (int4)(x, y, column, row);
  tile[row][column] = 10 * y + x;                                          // @fill
  int neighbour = exchange(scratch, row * 4 + column, tile[row][column]);  // @exchange
  particle.count += history[2] + corners.w;                                // @update
  out[y * 8 + x] = neighbour + particle.count;                             // @done
}

kernel void renamed(global int* out, local int* scratch) {
  local short counts[4];
  constant int steps[2] = {5, 6};
  struct {
    int length;
  } box = {7};
  int step = steps[get_local_id(0) % 2];
  counts[get_local_id(0)] = step + box.length;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[0] = counts[1] + step + box.length;  // @renamed
}

typedef struct {
  int first, second;
} Pair;

Pair result_pair(int n) {
  return (Pair){n, n + 1};
}
char2 result_char2(int n) {
  return (char2)(n, n + 1);
}
float3 result_float3(int n) {
  return (float3)(n, 1, 2);
}
int8 result_int8(int n) {
  return (int8)(n, 1, 2, 3, 4, 5, 6, 7);
}
int result_unused(global int* out, int n) {
  return out[1] = n, n + 9;
}

kernel void results(global int* out, local int* scratch) {
  int n = get_global_id(0) + 65;
  out[0] = result_pair(n).second + result_char2(n).y + result_float3(n).x + result_int8(n).s0;
  result_unused(out, n);
}

int first_of(Pair pair) {
  return pair.first;  // @by-value
}

int second_after_barrier(Pair pair) {
  pair.first++;
  barrier(CLK_LOCAL_MEM_FENCE);
  return pair.second;  // @by-value-after
}

kernel void by_value(global int* out, local int* scratch) {
  Pair pair = {get_global_id(0), 10 * get_global_id(0)};
  out[0] = first_of(pair);
  out[1] = second_after_barrier(pair);
}

#endif
