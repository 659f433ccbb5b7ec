// See two_units.cpp.
static const int table[2] = {70, 80};

enum class Distance : long { Behind = -2,
                             Far = 3'000'000'000 };

__attribute__((sycl_device)) int look_up(int index) {
  Distance distance = index > 0 ? Distance::Far : Distance::Behind;
  return distance == Distance::Far ? table[index] : 0;
}
