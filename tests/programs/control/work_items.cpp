// SYCL kernels whose work-items share a thread on the CPU. Usage: work_items cpu|gpu
#include <cstdio>
#include <string>
#include <sycl/sycl.hpp>

static int mirror(sycl::nd_item<1> item, const sycl::local_accessor<int, 1>& tile, int value) {
  const size_t lid = item.get_local_id(0);  // @mirror
  tile[lid] = value;                        // @mirror-store
  sycl::group_barrier(item.get_group());    // @mirror-barrier
  const int other = tile[7 - lid];          // @mirror-load
  sycl::group_barrier(item.get_group());
  return other;  // @mirror-return
}

int main(int argc, char** argv) {
  const bool gpu = argc > 1 && std::string(argv[1]) == "gpu";
  sycl::queue queue{gpu ? sycl::gpu_selector_v : sycl::cpu_selector_v};
  int* data = sycl::malloc_shared<int>(24, queue);

  queue.parallel_for(sycl::range<2>{4, 6}, [=](sycl::item<2> item) {  // @launch
    const int cell = static_cast<int>(item.get_linear_id());          // @cell
    data[cell] = cell;                                                // @fill
  });                                                                 // @fill-end
  queue.wait();                                                       // @wait

  queue.submit([&](sycl::handler& handler) {
    sycl::local_accessor<int, 1> tile{8, handler};
    handler.parallel_for(sycl::nd_range<1>{24, 8}, [=](sycl::nd_item<1> item) {
      const int gid = static_cast<int>(item.get_global_id(0));  // @entry
      int value = mirror(item, tile, data[gid]);                // @call
      for (int round = 0; round < 2; round++) {                 // @loop
        if (gid % 2 == 0)                                       // @branch
          value += 100;                                         // @even
        sycl::group_barrier(item.get_group());                  // @barrier
      }
      data[gid] = value;  // @store
    });                   // @end
  });
  queue.wait();
  std::printf("data[10] = %d\n", data[10]);  // @print
  sycl::free(data, queue);
}
