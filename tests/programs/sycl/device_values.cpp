// Kernels whose variables cover the kinds of type and scope that DPC++ describes in SPIR-V.
#include <cstdio>
#include <sycl/sycl.hpp>

namespace shapes {

enum class Colour : unsigned char { Red = 1,
                                    Green = 200 };
enum Direction { Back = -1,
                 Ahead = 1 };

struct Named {
  short tag;
};

template <typename T, int Sides>
struct Polygon : Named {
  static constexpr int corners = Sides;
  using Length = T;

  Length perimeter() const {
    Length total = 0;
    for (int side = 0; side < Sides; ++side)
      total += lengths[side];
    return total;  // @perimeter
  }

  Length lengths[Sides];
  Colour colour;
};

constexpr int primes[4] = {2, 3, 5, 7};

}  // namespace shapes

struct Packed {
  unsigned low : 3;
  int high : 9;
  union {
    int whole;
    float real;
  };
};

[[gnu::always_inline]] inline int twice(int number) {
  int doubled = 2 * number;
  return doubled;  // @twice
}

[[gnu::noinline]] int accumulate(const int* input, int count, int& calls) {
  int sum = 0;
  for (int i = 0; i < count; ++i) {
    int term = input[i] * input[i];
    if (term % 3 == 0)
      term = -term;
    sum += term;  // @accumulate
    input += term == 1000;
  }
  ++calls;
  return sum;  // @accumulated
}

int main() {
  sycl::queue queue(sycl::gpu_selector_v);
  int* data = sycl::malloc_shared<int>(32, queue);
  for (int i = 0; i < 32; ++i)
    data[i] = i;
  const double scale = 1.5;

  queue.submit([&](sycl::handler& handler) {
    sycl::local_accessor<int> tile(16, handler);
    handler.parallel_for(sycl::nd_range<1>(16, 16), [=](sycl::nd_item<1> item) {
      const int id = item.get_global_id(0);
      shapes::Polygon<float, 3> triangle{{7}, {3.0f, 4.0f, 5.0f + id}, shapes::Colour::Green};
      shapes::Direction direction = id % 2 ? shapes::Ahead : shapes::Back;
      Packed packed{5, -id, {42}};
      long grid[2][3] = {{1, 2, 3}, {4, 5, id}};
      sycl::float3 point(1.0f, 2.0f, id);
      sycl::half small = 0.5f * id;
      bool odd = id % 2;
      int* slot = &tile[id];
      *slot = twice(id) + shapes::primes[id % 4];
      sycl::group_barrier(item.get_group());
      int calls = 0;
      int squares = accumulate(data, id + 1, calls);  // @call
      float perimeter = triangle.perimeter();
      {
        int id = squares + calls;
        squares = id - 1;  // @shadow
      }
      squares += direction + packed.high + grid[1][2] + small + odd + tile[15 - id];  // @store
      data[16 + id] = squares + perimeter * scale + point.z();
    });
  });
  queue.wait();
  std::printf("result %d\n", data[19]);
  sycl::free(data, queue);
}
