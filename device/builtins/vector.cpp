// The functions that mix a vector's components: the geometric ones and shuffles.
#include <spirv/unified1/OpenCL.std.h>

#include <cmath>

#include "device/builtins/planes.h"

namespace lanedb::builtins {
namespace {

using namespace OpenCLLIB;

// Its range holds the square of any double.
using Wide = long double;

void compute_cross(const Function& function, const Lane& lane) {
  for (unsigned i = 0; i < 3; ++i) {
    const unsigned next = (i + 1) % 3;
    const unsigned last = (i + 2) % 3;
    lane.set_number(
        i, lane.number(0, next) * lane.number(1, last) - lane.number(0, last) * lane.number(1, next));
  }
  if (function.result.components == 4) lane.set_number(3, 0);
}

// A missing second argument reads as the origin, which makes this `length` too.
Wide distance(const Function& function, const Lane& lane) {
  Wide sum = 0;
  for (unsigned i = 0; i < function.arguments[0].components; ++i) {
    const Wide difference = Wide{lane.number(0, i)} - lane.number(1, i);
    sum += difference * difference;
  }
  return std::sqrt(sum);
}

void compute_distance(const Function& function, const Lane& lane) {
  lane.set_number(0, static_cast<double>(distance(function, lane)));
}

void compute_normalize(const Function& function, const Lane& lane) {
  const Wide length = distance(function, lane);
  unsigned infinities = 0;
  for (unsigned i = 0; i < function.result.components; ++i)
    infinities += std::isinf(lane.number(0, i)) ? 1 : 0;
  for (unsigned i = 0; i < function.result.components; ++i) {
    const double x = lane.number(0, i);
    if (std::isinf(length))
      lane.set_number(i, std::copysign(std::isinf(x) ? 1 / std::sqrt(infinities) : 0, x));
    else
      lane.set_number(i, length == 0 ? x : static_cast<double>(x / length));
  }
}

void compute_shuffle(const Function& function, const Lane& lane) {
  const unsigned sources = function.argument_count - 1;
  const unsigned size = function.arguments[0].components;
  for (unsigned i = 0; i < function.result.components; ++i) {
    const unsigned index = lane.bits(sources, i) % (std::uint64_t{sources} * size);
    lane.set_bits(i, lane.bits(index / size, index % size));
  }
}

}  // namespace

bool resolve_vector(std::uint32_t instruction, Function& function) {
  const Type result = function.result;
  const Type first = function.arguments[0];
  const auto takes_alike = [&](unsigned count) { return count == 1 || function.arguments[1] == first; };
  const auto measures = [&](unsigned count) {
    function.apply = for_each_lane<compute_distance>;
    return function.argument_count == count && takes_alike(count) && first.kind == Kind::Float &&
           result == Type{Kind::Float, first.bits};
  };
  const auto shuffles = [&](unsigned sources) {
    function.apply = for_each_lane<compute_shuffle>;
    return function.argument_count == sources + 1 && takes_alike(sources) && first.bits == result.bits &&
           function.arguments[sources].components == result.components;
  };
  switch (instruction) {
    case Cross:
      function.apply = for_each_lane<compute_cross>;
      return result.kind == Kind::Float && is_uniform(function, 2) &&
             (result.components == 3 || result.components == 4);
    case Normalize:
    case Fast_normalize:
      function.apply = for_each_lane<compute_normalize>;
      return result.kind == Kind::Float && function.argument_count == 1 && first == result;
    case Length:
    case Fast_length:
      return measures(1);
    case Distance:
    case Fast_distance:
      return measures(2);
    case Shuffle:
      return shuffles(1);
    case Shuffle2:
      return shuffles(2);
    default:
      return false;
  }
}

}  // namespace lanedb::builtins
