#include <cstdlib>
#include <sycl/sycl.hpp>
#include <vector>

#include "conditions_timing.h"

// An unoptimised work-item takes microseconds by itself, whose noise would hide the cost of a single pass.
constexpr int kPasses = 64;

int main(int, char** arguments) {
  const size_t length = std::atol(arguments[1]) / kPasses;
  std::vector<int> samples(length, 14), results(length);
  sycl::queue queue(sycl::cpu_selector_v);
  sycl::buffer input(samples), output(results);
  double begin = 0;
  for (const size_t count : {size_t{1}, length}) {
    begin = now();
    queue
        .submit([&](sycl::handler& handler) {
          sycl::accessor in(input, handler, sycl::read_only);
          sycl::accessor out(output, handler, sycl::write_only);
          handler.parallel_for(sycl::range(count), [=](sycl::id<1> i) {
            const int element = in[i];
            int sum = 0;
            for (int pass = 0; pass < kPasses; ++pass) {
              sum += element;  // @store
            }
            out[i] = sum;
          });
        })
        .wait();
  }
  report(begin, output.get_host_access()[length - 1]);
}
