// Kernels for run_kernels, with one work-group of 32. Each leaves zero where all is well, and else the failing line.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define CHECK(condition) if (!(condition)) out[get_global_id(0)] = __LINE__

kernel void halves(global uint* out, uint one) {
  half third = (half)one / 3;
  CHECK(as_ushort(third) == 0x3555);
  CHECK(all(sqrt((half2)(4 * one, 9)) == (half2)(2, 3)));
  CHECK(as_ushort(nextafter((half)one, (half)2)) == 0x3c01);
  CHECK(isinf((half)(65520.0f * one)) && convert_int_rtn(-third) == -1);
  ushort stored[2];
  vstore_half_rtp(1.0001f * one, 0, (half*)stored);
  vstore_half_rtz(70000.0 * one, 1, (half*)stored);
  CHECK(stored[0] == 0x3c01 && stored[1] == 0x7bff);
}

kernel void conversions(global uint* out, uint one) {
  CHECK(convert_uchar_sat(300 * (int)one) == 255 && convert_char_sat(-1e9f * one) == -128);
  CHECK(convert_int_sat(NAN * one) == 0 && convert_ulong_sat(-(long)one) == 0);
  CHECK(convert_int_rte(2.5f * one) == 2 && convert_int_rtp(2.1 * one) == 3);
  CHECK(convert_float_rtz(0xffffffffu * one) == 0x1.fffffep31f && convert_float_rtp(16777217 * (int)one) == 16777218.0f);
  CHECK(convert_float_rtn(0.1 * one) < 0.1 && convert_double_rtz(ULONG_MAX * one) < 0x1p64);
  CHECK(as_uchar4(0x04030201 * one).z == 3 && as_ulong((ushort4)(one, 2, 3, 4)) == 0x0004000300020001);
}

kernel void geometry(global uint* out, uint one) {
  float3 x = (float3)(one, 0, 0), y = (float3)(0, one, 0);
  CHECK(all(cross(x, y) == (float3)(0, 0, 1)) && dot(x + y, 2 * y) == 2);
  CHECK(length((double2)(3e200, 4e200) * one) > 4.9e200 && distance(3 * x, 4 * y) == 5);
  CHECK(all(normalize(7 * y) == y));
  int quotient;
  CHECK(remquo(100.0f * one, 1.0f, &quotient) == 0 && quotient == 100);
}

kernel void work_group_functions(global uint* out, uint one) {
  uint id = get_local_id(0) * one;
  CHECK(work_group_reduce_add(id) == 496 && work_group_reduce_max(0.5f * id) == 15.5f);
  uint inclusive = work_group_scan_inclusive_add(id);
  long least = work_group_scan_exclusive_min(-(long)id);
  CHECK(inclusive == id * (id + 1) / 2 && least == (id == 0 ? LONG_MAX : 1 - (long)id));
  CHECK(work_group_broadcast(3 * id, 20) == 60 && work_group_any(id == 31) && !work_group_all(id));
}

kernel void sub_group_functions(global uint* out, uint one) {
  uint lane = get_sub_group_local_id() * one, width = get_sub_group_size();
  CHECK(get_num_sub_groups() * width == 32 && get_sub_group_id() * width + lane == get_local_id(0));
  uint4 ballot = sub_group_ballot(lane % 2);
  CHECK(ballot.x == (0xaaaaaaaa >> (32 - width)) && sub_group_ballot_bit_count(ballot) == width / 2);
  CHECK(sub_group_ballot_exclusive_scan(ballot) == lane / 2 && sub_group_ballot_find_lsb(ballot) == 1);
  CHECK(get_sub_group_lt_mask().x == (1u << lane) - 1 && sub_group_inverse_ballot(ballot) == lane % 2);
  CHECK(sub_group_clustered_reduce_add(lane, 4) == lane / 4 * 16 + 6);
  uint up = sub_group_shuffle_up(lane, 1), down = intel_sub_group_shuffle_down(lane, 100 + lane, 2);
  CHECK((lane == 0 || up == lane - 1) && down == (lane + 2 < width ? lane + 2 : 102 + lane - width));
  if (lane >= 3) {
    int elected = sub_group_elect();
    CHECK(sub_group_broadcast_first(lane) == 3 && !elected == (lane != 3) && sub_group_non_uniform_all_equal(lane > 2));
  }
}

kernel void copies(global uint* out, uint one) {
  local uint from[64], to[32];
  uint id = get_local_id(0);
  out[id] = id + one;
  barrier(CLK_GLOBAL_MEM_FENCE);
  event_t event = async_work_group_copy(from, out, 32, 0);
  event = async_work_group_strided_copy(to, out, 16, 2, event);
  wait_group_events(1, &event);
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[id] = 0;
  CHECK(from[31 - id] == 32 - id && to[id % 16] == id % 16 * 2 + 1);
}

kernel void generic_pointers(global uint* out, uint one) {
  local uint shared[32];
  uint own = 0, id = get_local_id(0);
  uint* pointer = id % 3 == 0 ? &own : id % 3 == 1 ? (uint*)&shared[id] : (uint*)&out[id];
  *pointer = one - 1;
  CHECK(!to_private(pointer) == (id % 3 != 0) && !to_local(pointer) == (id % 3 != 1) && !to_global(pointer) == (id % 3 != 2));
}

kernel void atomics(global uint* out, uint one) {
  local atomic_long total;
  local atomic_int turn;
  int id = get_local_id(0);
  if (id == 0) atomic_init(&total, 0), atomic_init(&turn, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_fetch_add(&total, (long)one << 32);
  // The last work-item goes first, so the others must let it run.
  for (bool done = false; !done;) {
    int expected = 31 - id;
    done = atomic_compare_exchange_strong(&turn, &expected, 32 - id);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  CHECK(atomic_load(&total) == 32L << 32 && atomic_load(&turn) == 32);
}

kernel void printing(global uint* out, uint one) {
  if (get_global_id(0) != 0) return;
  CHECK(printf("[%5.2f|%-4s|%#x|%ld|%c|%v3hhd|%.1v2hlf|%%]\n", 1.5f * one, "ab", 255, -1L << 40, 'z', (char3)(-1, 2, 3), (float2)(0.5f, 2)) == 0);
}
