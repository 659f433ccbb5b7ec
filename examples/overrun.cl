// For blur.c. It forgets that the last sample has no neighbour on its right.
kernel void blur(global const float *in, global float *out, int length) {
  int i = get_global_id(0);
  float left = i > 0 ? in[i - 1] : in[i];
  out[i] = (left + in[i] + in[i + 1]) / 3;
}
