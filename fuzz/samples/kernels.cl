// Small, with many kinds of type, instruction and scope.
typedef struct { int id; float2 place; char tag[3]; } Item;
enum Mode { Plain, Scaled = 4 };
constant int table[3] = {1, 2, 3};

static float weigh(Item item, enum Mode mode) {
  return mode == Scaled ? sqrt(item.place.x) * item.tag[1] : item.id;
}

kernel void gather(global const Item* items, global float4* out, volatile global int* total, int count) {
  local float shared[16];
  size_t me = get_local_id(0);
  float sum = 0;
  for (int i = 0; i < count; ++i) {
    Item item = items[i];
    switch (item.id % 3) {
      case 0: sum += weigh(item, count); break;
      case 1: continue;
      default: sum -= table[i % 3];
    }
  }
  shared[me] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[me] = (float4)(shared[15 - me], vload2(0, shared), work_group_reduce_add(sum)).wzyx;
  if (atomic_add(total, convert_uchar_sat(sum)) < 0) printf("%d\n", count);
}
