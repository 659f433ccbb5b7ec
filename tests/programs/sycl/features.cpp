// Uses much of SYCL on the GPU, and checks the results. With the argument "assert", a kernel's assertion fails.
#include <cassert>
#include <cmath>
#include <complex>
#include <cstdio>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

#define EXPECT(condition) expect(condition, #condition)

namespace experimental = sycl::ext::oneapi::experimental;

struct Weights {
  int whole;
  float part;
};

constexpr sycl::specialization_id<int> factor{2};
constexpr sycl::specialization_id<Weights> weights{Weights{1, 0.5f}};
experimental::device_global<int[4]> counters;

static int failures = 0;

static void expect(bool holds, const char* what) {
  if (!holds)
    std::printf("failed: %s\n", what);
  failures += !holds;
}

static void buffers(sycl::queue& queue) {
  std::vector<int> cells(4 * 6 * 8), row(128, 1);
  {
    sycl::buffer<int, 3> cube(cells.data(), {4, 6, 8});
    sycl::buffer<int> whole(row);
    sycl::buffer<int> second_half(whole, 64, 64);
    queue.submit([&](sycl::handler& handler) {
      sycl::accessor out(cube, handler, sycl::range(2, 3, 4), sycl::id(1, 2, 3));
      sycl::accessor part(second_half, handler);
      handler.parallel_for(out.get_range(), [=](sycl::item<3> item) {
        out[item] = 100 + item.get_linear_id();
        part[item.get_linear_id()] += 4;
      });
    });
    queue.submit([&](sycl::handler& handler) {
      sycl::accessor out(cube, handler, sycl::range(1, 2, 2));
      handler.fill(out, -1);
    });
  }
  EXPECT(cells[2 * 48 + 4 * 8 + 6] == 123 && cells[9] == -1 && cells[2] == 0);
  EXPECT(row[63] == 1 && row[64] == 5 && row[88] == 1);
}

static void reductions(sycl::queue& queue, int* ints, double* reals) {
  ints[0] = 0;
  reals[0] = 0;
  queue.parallel_for(sycl::range(1000), sycl::reduction(ints, sycl::plus<>()), [=](sycl::id<1> id, auto& sum) { sum += id[0]; });
  queue.parallel_for(sycl::nd_range<1>(128, 32), sycl::reduction(reals, sycl::maximum<>()),
                     [=](sycl::nd_item<1> item, auto& most) { most.combine(item.get_global_id(0) * 0.5); });
  queue.wait();
  EXPECT(ints[0] == 499500 && reals[0] == 63.5);
}

static void groups(sycl::queue& queue, int* ints) {
  std::iota(ints, ints + 128, 0);
  queue.submit([&](sycl::handler& handler) {
         sycl::local_accessor<int, 2> tile({4, 16}, handler);
         handler.parallel_for(sycl::nd_range<2>({4, 16}, {4, 16}), [=](sycl::nd_item<2> item) {
           const auto group = item.get_group();
           const auto lanes = item.get_sub_group();
           const int id = item.get_local_linear_id(), lane = lanes.get_local_linear_id();
           tile[item.get_local_id()] = id;
           sycl::group_barrier(group);
           bool good = tile[3 - id / 16][15 - id % 16] == 63 - id;
           good &= sycl::reduce_over_group(group, id, sycl::bit_or<>()) == 63;
           good &= sycl::exclusive_scan_over_group(group, 2L, sycl::plus<>()) == 2 * id;
           good &= sycl::joint_reduce(group, ints, ints + 64, sycl::plus<>()) == 2016;
           good &= sycl::group_broadcast(group, Weights{id, 1}, 37).whole == 37;
           good &= sycl::permute_group_by_xor(lanes, 0.5 * id, 1) == 0.5 * (id ^ 1);
           good &= sycl::select_from_group(lanes, sycl::int2(id, lane), 2).y() == 2;
           good &= sycl::shift_group_right(lanes, id) == id - 1 || lane == 0;
           good &= sycl::inclusive_scan_over_group(lanes, 1.0f, sycl::multiplies<>()) == 1;
           good &= sycl::ext::oneapi::group_ballot(lanes, lane < 3).count() == 3;
           ints[64 + id] = sycl::all_of_group(group, good);
         });
       })
      .wait();
  EXPECT(std::accumulate(ints + 64, ints + 128, 0) == 64);
}

static void hierarchy(sycl::queue& queue, int* ints) {
  queue.submit([&](sycl::handler& handler) {
         handler.parallel_for_work_group(sycl::range(2), sycl::range(20), [=](sycl::group<1> group) {
           int shared[20];
           group.parallel_for_work_item([&](sycl::h_item<1> item) { shared[item.get_local_id(0)] = item.get_global_id(0); });
           group.parallel_for_work_item([&](sycl::h_item<1> item) { ints[item.get_global_id(0)] = shared[19 - item.get_local_id(0)]; });
         });
       })
      .wait();
  EXPECT(ints[0] == 19 && ints[39] == 20);
}

template <typename T>
using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;

static void atomics(sycl::queue& queue, int* ints, double* reals) {
  ints[0] = ints[1] = reals[0] = reals[1] = 0;
  queue.parallel_for(sycl::nd_range<1>(64, 32), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(8)]] {
         const int id = item.get_global_id(0);
         Atomic<int>(ints[0]) += item.get_sub_group().get_max_local_range()[0];
         Atomic<int>(ints[1]).fetch_min(-id);
         Atomic<double>(reals[0]) += 0.25;
         Atomic<double>(reals[1]).fetch_max(id);
       })
      .wait();
  EXPECT(ints[0] == 512 && ints[1] == -63 && reals[0] == 16 && reals[1] == 63);
}

static void mathematics(sycl::queue& queue, double* reals) {
  reals[0] = 2;
  queue.single_task([=] {
         const double two = reals[0];
         const sycl::float4 vector = sycl::float4(1, 2, 3, 4) * float(two);
         reals[1] = sycl::dot(vector, sycl::float4(vector.swizzle<3, 2, 1, 0>())) + vector.convert<short>().z();
         reals[2] = sycl::half(two) / sycl::half(8) + sycl::ext::oneapi::bfloat16(float(two));
         reals[3] = std::sin(two) + sycl::pown(two, 3) + std::sqrt(float(two));
         reals[4] = std::abs(std::complex<double>(1, two) * std::complex<double>(two, 1));
         reals[5] = sycl::popcount(int(two) + 5) + sycl::clamp(sycl::marray<int, 3>(9), 0, int(two))[1];
       })
      .wait();
  EXPECT(reals[1] == 86 && reals[2] == 2.25 && reals[5] == 5);
  EXPECT(std::abs(reals[3] - std::sin(2.0) - 8 - std::sqrt(2.0)) < 1e-6 && std::abs(reals[4] - 5) < 1e-12);
}

static void constants(sycl::queue& queue, int* ints) {
  for (const bool specialised : {false, true}) {
    queue.submit([&](sycl::handler& handler) {
           if (specialised)
             handler.set_specialization_constant<factor>(10);
           if (specialised)
             handler.set_specialization_constant<weights>({3, 4});
           handler.single_task([=](sycl::kernel_handler kernel) {
             const Weights given = kernel.get_specialization_constant<weights>();
             ints[specialised] = kernel.get_specialization_constant<factor>() * (given.whole + given.part);
           });
         })
        .wait();
  }
  EXPECT(ints[0] == 3 && ints[1] == 70);

  int values[4] = {1, 2, 3, 4};
  queue.copy(values, counters).wait();
  queue.parallel_for(4, [=](sycl::id<1> id) { counters[id] *= 3; }).wait();
  queue.copy(counters, values).wait();
  EXPECT(values[0] == 3 && values[3] == 12);
}

class Bundled;

static void bundles(sycl::queue& queue, int* ints) {
  const auto input = sycl::get_kernel_bundle<sycl::bundle_state::input>(queue.get_context(), {sycl::get_kernel_id<Bundled>()});
  const auto executable = sycl::link(sycl::compile(input));
  queue.submit([&](sycl::handler& handler) {
         handler.use_kernel_bundle(executable);
         handler.single_task<Bundled>([=] { ints[0] = 77; });
       })
      .wait();
  EXPECT(ints[0] == 77);
}

static void ordering(const sycl::queue& other) {
  sycl::queue queue(other.get_context(), other.get_device(),
                    {sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()});
  int *on_device = sycl::malloc_device<int>(8, queue), *on_host = sycl::malloc_host<int>(8, queue);
  queue.fill(on_device, 5, 8);
  queue.submit([&](sycl::handler& handler) { handler.host_task([=] { on_host[0] = 6; }); });
  const sycl::event event = queue.parallel_for(8, [=](sycl::id<1> id) { on_device[id] *= on_host[0]; });
  queue.copy(on_device, on_host, 8).wait();
  EXPECT(on_host[7] == 30);
  EXPECT(event.get_profiling_info<sycl::info::event_profiling::command_end>() >
         event.get_profiling_info<sycl::info::event_profiling::command_start>());
  EXPECT(sycl::get_pointer_type(on_device + 1, queue.get_context()) == sycl::usm::alloc::device);
  sycl::free(on_device, queue);
  sycl::free(on_host, queue);
}

static void output(sycl::queue& queue) {
  queue.submit([&](sycl::handler& handler) {
         sycl::stream out(1024, 128, handler);
         handler.parallel_for(sycl::range(4), [=](sycl::id<1> id) {
           if (id == 3)
             out << "stream " << id[0] << ' ' << 1.5f << ' ' << sycl::int2(1, 2) << sycl::endl;
           if (id == 3)
             experimental::printf("printf %zu %s\n", id[0], "abc");
         });
       })
      .wait();
}

int main(int argc, char**) {
  sycl::queue queue(sycl::gpu_selector_v);
  queue.parallel_for(sycl::range(argc > 1 ? 8 : 4), [](sycl::id<1> id) { assert(id[0] != 5); }).wait();
  int* ints = sycl::malloc_shared<int>(128, queue);
  double* reals = sycl::malloc_shared<double>(8, queue);
  EXPECT(!queue.get_device().has(sycl::aspect::ext_intel_legacy_image));
  buffers(queue);
  reductions(queue, ints, reals);
  groups(queue, ints);
  hierarchy(queue, ints);
  atomics(queue, ints, reals);
  mathematics(queue, reals);
  constants(queue, ints);
  bundles(queue, ints);
  ordering(queue);
  output(queue);
  std::printf("%d failed\n", failures);
}
