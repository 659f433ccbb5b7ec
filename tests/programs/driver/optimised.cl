// For run_kernels. Every variable's values are worked out again in tests/test_optimised_kernels.py.
typedef struct {
  int kept;
  int dropped;
  int table[3];
} Record;

int mix_up(int left, int right) {
  int sum = left + right;
  int shifted = sum << 2;
  int quotient = (left - 9) / 2;
  return sum * right;
}

kernel void walk(global uint* out, uint turns) {
  int id = get_global_id(0);  // @start
  long wide = id - 100L;
  bool odd = id & 1;
  char narrow = id * 50;
  float half_id = id * 0.5f;
  int2 pair = (int2)(id, id + 40);
  Record record = {id + 7, id + 8, {id + 1, id + 2, id + 3}};
  int total = 1000;
  for (int turn = 0; turn < turns; ++turn) {
    int step = mix_up(turn + 20, id);
    if (step % 2 == odd) {
      int bonus = record.table[turn % 3] + 500;
      total += bonus;
    } else {
      total -= step;
      out[id] = total;
    }
  }
  out[id] += total + narrow + pair.y + record.kept;
}
