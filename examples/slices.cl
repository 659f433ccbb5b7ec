// Each rank takes the differences in its slice. All but the last have one sample of the next slice too.
kernel void differences(global const int *samples, global int *out, int rank) {
  int i = get_global_id(0);
  out[i] = samples[i + 1] - samples[i];
}
