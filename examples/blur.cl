// Averages each sample with its two neighbours. It has a bug.
float average(float left, float middle, float right) {
  float sum = left + middle + right;
  return sum / 3;
}

kernel void blur(global const float *in, global float *out, int length) {
  int i = get_global_id(0);
  int left = i > 0 ? i - 1 : i;
  int right = i < length - 2 ? i + 1 : i;
  out[i] = average(in[left], in[i], in[right]);
}
