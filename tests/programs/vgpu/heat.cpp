// Several SYCL kernels in one program. Usage: heat [assert|wild]
#include <cassert>
#include <cstdio>
#include <string>
#include <sycl/sycl.hpp>

constexpr size_t rows = 4, columns = 8;

struct Cell {
  float warmth;
  int visits;

  float cooled(float loss) const {
    return warmth - loss;  // @cooled
  }
};

Cell blend(Cell first, const Cell& second) {
  Cell mean{(first.warmth + second.warmth) / 2, first.visits + second.visits};  // @blend
  return mean;
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  sycl::queue queue{sycl::property::queue::in_order()};
  Cell* plate = sycl::malloc_shared<Cell>(rows * columns, queue);
  float* total = sycl::malloc_shared<float>(1, queue);
  *total = 0;

  queue.parallel_for(sycl::range<2>{rows, columns}, [=](sycl::item<2> item) {
    const size_t place = item.get_linear_id();
    plate[place] = {10.0f * item[0] + item[1], 1};  // @warm
  });
  queue.wait();
  std::printf("corner %g\n", plate[rows * columns - 1].warmth);  // @between

  const int limit = mode == "assert" ? 20 : 100;
  Cell* source = mode == "wild" ? nullptr : plate;
  queue.submit([&](sycl::handler& handler) {
    sycl::local_accessor<Cell, 1> tile{rows * columns, handler};
    handler.parallel_for(sycl::nd_range<1>{rows * columns, rows * columns}, [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(8)]] {
      const int id = item.get_local_id(0);
      assert(id < limit);                                                                  // @assert
      tile[id] = source[id];                                                               // @share
      sycl::group_barrier(item.get_group());                                               // @barrier
      Cell mean = blend(tile[id], tile[(id + columns) % (rows * columns)]);                // @mean
      float left = sycl::shift_group_right(item.get_sub_group(), mean.cooled(1));          // @shift
      float sum = sycl::reduce_over_group(item.get_group(), mean.warmth, sycl::plus<>());  // @sum
      if (id == 9)
        *total = sum + left;  // @total
    });
  });
  try {
    queue.wait_and_throw();
  } catch (const sycl::exception&) {
    std::printf("the kernel failed\n");
  }
  std::printf("total %g\n", *total);
  sycl::free(plate, queue);
  sycl::free(total, queue);
}
