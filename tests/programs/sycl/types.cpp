// SYCL's types on the host and in kernels of one to three dimensions. Usage: types cpu|gpu
#include <sycl/sycl.hpp>

#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

struct Particle {
  float mass;
  sycl::float2 velocity;
};

struct Scale {
  float* values;
  float factor;

  float scaled(float value) const {
    return value * factor;  // @scaled
  }
  void operator()(sycl::item<1> item) const {
    values[item] = scaled(values[item]);  // @functor
  }
};

template <typename T>
T twice(T value) {
  return value + value;  // @twice
}

static int host_only(int value) {
  return value + 1;  // @host-only
}

static void plane(sycl::queue& queue) {
  std::vector<int> cells(4 * 6);
  std::iota(cells.begin(), cells.end(), 0);
  sycl::buffer<int, 2> grid{cells.data(), sycl::range<2>{4, 6}};
  sycl::buffer<int, 2> sums{sycl::range<2>{2, 3}};
  queue.submit([&](sycl::handler& handler) {  // @plane-submit
    sycl::accessor window{grid, handler, sycl::range<2>{2, 3}, sycl::id<2>{1, 2}};
    sycl::accessor out{sums, handler, sycl::write_only, sycl::no_init};
    handler.parallel_for(sycl::range<2>{2, 3}, [=](sycl::item<2> item) {  // @plane-launch
      sycl::id<2> where = item.get_id();
      auto row = window[where[0]];
      size_t linear = item.get_linear_id();
      int cell = row[where[1]];
      out[where] = cell + linear;  // @plane
      window[item] = -cell;
    });
  });
  queue.wait();
  std::printf("plane submitted\n");  // @plane-stale
  sycl::host_accessor result{sums, sycl::read_only};
  sycl::host_accessor corner{grid, sycl::range<2>{2, 2}, sycl::id<2>{2, 3}};
  std::printf("plane %d %d\n", result[1][2], corner[0][1]);  // @plane-done
}

static void cube(sycl::queue& queue) {
  std::vector<long> cells(4 * 6 * 8);
  std::iota(cells.begin(), cells.end(), 0);
  sycl::buffer<long, 3> volume{cells.data(), sycl::range<3>{4, 6, 8}};
  const sycl::nd_range<3> shape{{4, 6, 8}, {2, 3, 4}};
  queue.submit([&](sycl::handler& handler) {
    sycl::accessor data{volume, handler};
    sycl::local_accessor<long, 2> tile{sycl::range<2>{6, 4}, handler};
    handler.parallel_for(shape, [=](sycl::nd_item<3> item) {  // @cube-launch
      sycl::group<3> group = item.get_group();
      sycl::sub_group lanes = item.get_sub_group();
      size_t global = item.get_global_linear_id(), local = item.get_local_linear_id();
      size_t group_number = item.get_group_linear_id();
      size_t lane = lanes.get_local_linear_id(), lane_group = lanes.get_group_linear_id();
      size_t lane_count = lanes.get_local_linear_range(), lane_groups = lanes.get_group_linear_range();
      tile[local / 4][local % 4] = data[item.get_global_id()];
      sycl::group_barrier(group);
      data[item.get_global_id()] = global + group_number + lane + lane_group + lane_count + lane_groups;  // @cube
    });
  });
  sycl::host_accessor result{volume};
  std::printf("cube %d\n", result[0][0][0] > 0);
}

static void numbers(sycl::queue& queue) {
  std::vector<Particle> particles{{1.5f, {2.0f, 3.0f}}, {4.5f, {5.0f, 6.0f}}};
  int total = 40;
  {
    sycl::buffer bodies{particles};
    sycl::buffer<int> counter{&total, 1};
    queue.submit([&](sycl::handler& handler) {
      sycl::accessor body{bodies, handler};
      sycl::accessor count{counter, handler};
      sycl::accessor<int, 0, sycl::access_mode::read> first{counter, handler};
      handler.single_task<class Numbers>([=] {
        sycl::float4 colour{0.5f, 1.5f, 2.5f, 3.5f};
        sycl::int3 corner{7, 8, 9};
        sycl::uchar4 pixel{65, 200, 0, 1};
        sycl::half small = 1.5f;
        sycl::half2 halves{small, small + small};
        sycl::marray<double, 3> point{1.0, 2.0, 4.0};
        auto pointer = body.get_multi_ptr<sycl::access::decorated::no>();
        sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> shared{count[0]};
        int doubled = twice(corner.x()) + first;  // @numbers-call
        shared += doubled;                        // @numbers
        pointer->mass = colour.w() + point[2] + halves.y() + pixel.x();
      });
    });
  }
  std::printf("numbers %d %g\n", total, particles[0].mass);
}

static void functor(sycl::queue& queue) {
  float* values = sycl::malloc_shared<float>(8, queue);
  std::iota(values, values + 8, 1.0f);
  queue.parallel_for(sycl::range<1>{8}, Scale{values, 0.5f}).wait();
  queue.parallel_for(sycl::range<1>{8}, [=](auto index) {
         values[index] += 1;  // @generic
       })
      .wait();
  std::printf("functor %g\n", values[7]);
  sycl::free(values, queue);
}

int main(int argc, char** argv) {
  const bool gpu = argc > 1 && std::string(argv[1]) == "gpu";
  sycl::queue queue{gpu ? sycl::gpu_selector_v : sycl::cpu_selector_v};
  sycl::half small = 0.25f;
  sycl::double2 pair{1.0, -2.0};
  sycl::id<3> corner{1, 2, 3};
  plane(queue);  // @main
  cube(queue);
  numbers(queue);
  functor(queue);
  return host_only(small + pair.x() + corner[0]) != 3;
}
