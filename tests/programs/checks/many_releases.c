// More releases in one launch than the race check has room for.
#ifdef __OPENCL_C_VERSION__
kernel void count(global atomic_int* out, local int* scratch, global int* fresh) {
  for (int i = 0; i < 20000; i++) {
    fresh[get_global_id(0)] = i;
    atomic_fetch_add_explicit(&out[get_global_id(0)], 1, memory_order_release, memory_scope_device);
  }
}
#else
#include "host.h"
#endif
