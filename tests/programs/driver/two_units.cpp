// With second_unit.cpp: two units in one device module, each with its own `table`.
#include <sycl/sycl.hpp>

static const int table[2] = {1, 2};

SYCL_EXTERNAL int look_up(int index);

int main() {
  sycl::queue queue(sycl::gpu_selector_v);
  int* result = sycl::malloc_shared<int>(2, queue);
  queue.parallel_for(2, [=](sycl::id<1> id) { result[id] = look_up(id) + table[id]; }).wait();
}
