// Kernels of many shapes for checking whose value the debugger shows. In each, `me` holds the work-item's global
// id in decimal pairs of digits. A line that is marked with an expression is run once by every work-item (or as
// often as the number before the expression says), and the expression is then equal to `me`. After `up`, it is the caller's.
#ifndef __OPENCL_C_VERSION__
#include "launch.h"
#else

#define ME ((int)(get_global_id(0) + 100 * get_global_id(1) + 10000 * get_global_id(2)))
#define SLOT ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))

typedef struct {
  char tag;
  float3 position;
  int owner;
} Body;

int same(int value) {
  int me = value;
  return me;  // plain: 1 value
}

kernel void plain(global int* out, local int* scratch) {
  int me = ME;
  char odd = me % 2;               // plain: 1 me
  int list[5] = {1, 2, me, 4, 5};  // plain: 1 me - me % 2 + odd
  Body body = {'b', (float3)(1, me, 3), me};
  int4 quad = (int4)(0, 0, me, 0);  // plain: 1 list[2]
  out[1] = same(me);                // plain: 1 body.owner
  out[2] = list[odd] + quad.z;      // plain: 1 (int)body.position.y
  out[3] = body.owner;              // plain: 1 quad.s2
}

kernel void barriers(global int* out, local int* scratch) {
  int me = ME;
  int sum = 0;
  scratch[SLOT] = me;  // barriers: 1 me
  barrier(CLK_LOCAL_MEM_FENCE);
  out[0] = 1;  // barriers: 1 me
  for (int round = 0; round < 3; round++) {
    out[1] = round;  // barriers: 3 me + sum - round * me
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2] = 2;  // barriers: 3 me
    sum += me;
  }
  out[3] = 3;  // barriers: 1 sum / 3
  out[4] = sum + me;
}

kernel void conditional(global int* out, local int* scratch) {
  int me = ME;
  if (out[100] == 100) {
    scratch[SLOT] = me;  // conditional: 1 me
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = 0;  // conditional: 1 me
  }
  out[1] = 1;  // conditional: 1 me
  if (out[101] != 101)
    return;
  while (out[102] != 102)
    barrier(CLK_LOCAL_MEM_FENCE);
  switch (me % 5) {
    case 0:
      out[2] = 1;
      break;
    case 1:
      out[3] = 2;
      break;
    case 2:
      out[4] = 3;
      break;
    case 3:
      out[5] = 5;
      break;
    default:
      out[6] = 8;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[7] = me;  // conditional: 1 me
}

int meet(local int* scratch, int value, int* twin) {
  int me = value;
  scratch[SLOT] = me;  // nested: 2 *twin
  barrier(CLK_LOCAL_MEM_FENCE);
  scratch[SLOT] = 0;  // nested: 2 up kept
  return me + *twin;  // nested: 2 *twin
}

kernel void nested(global int* out, local int* scratch) {
  int me = ME;
  int kept = me, twin = me;
  int first = meet(scratch, me, &twin);  // nested: 1 kept
  out[0] = 0;                            // nested: 1 first / 2
  int second = meet(scratch, me, &twin);
  out[1] = first + second + kept + me;  // nested: 1 second / 2
}

#ifdef cl_intel_subgroups
int sum_of(int value) {
  int me = value;
  int sum = sub_group_reduce_add(me);  // sub_groups: 1 up value
  return sum;                          // sub_groups: 1 up value
}

int total(int value) {
  int me = value;
  int sum = sum_of(me);  // sub_groups: 1 value
  sum += 1;              // sub_groups: 1 up kept
  return sum + me;
}

kernel void sub_groups(global int* out, local int* scratch) {
  int me = ME;
  int kept = me;
  int sum = total(me);  // sub_groups: 1 kept
  out[0] = 0;           // sub_groups: 1 kept
  barrier(CLK_LOCAL_MEM_FENCE);
  out[1] = 1;  // sub_groups: 1 kept
  out[2] = sum + kept + me;
}
#endif

#endif
