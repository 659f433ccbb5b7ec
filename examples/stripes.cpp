// Brightens the even pixels of a row and blanks the odd ones. Usage: stripes [cpu]
#include <cstdio>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

int brighten(int pixel, int amount) {
  int sum = pixel + amount;
  return sum < 255 ? sum : 255;
}

int main(int argc, char**) {
  std::vector<int> row(64);
  std::iota(row.begin(), row.end(), 100);
  sycl::queue queue{argc > 1 ? sycl::cpu_selector_v : sycl::gpu_selector_v};
  sycl::buffer source{row};
  sycl::buffer<int> image{row.size()};

  queue.submit([&](sycl::handler& handler) {
    sycl::accessor in{source, handler, sycl::read_only};
    sycl::accessor out{image, handler, sycl::write_only};
    handler.parallel_for(in.get_range(), [=](sycl::id<1> index) {
      int pixel = in[index];
      int result = -1;
      if (pixel % 2 == 0) {
        result = brighten(pixel, 50);
      }
      out[index] = result;
    });
  });

  sycl::host_accessor pixels{image, sycl::read_only};
  std::printf("The row starts with %d, %d, %d.\n", pixels[0], pixels[1], pixels[2]);
}
