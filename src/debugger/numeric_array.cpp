#include "debugger/numeric_array.h"

#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "debugger/contents.h"
#include "debugger/debugger.h"
#include "values/floats.h"
#include "values/parts.h"

namespace lanedb {
namespace {

constexpr std::size_t kMostDimensions = 8;
constexpr std::size_t kBatchSize = 1 << 18;
// Elements that are closer than this are read together with what lies between them, which no page fits in.
constexpr std::int64_t kWidestGap = 1024;

bool is_number(const Type& layout) {
  return layout.is_integral() || layout.kind() == TypeKind::Float || layout.kind() == TypeKind::Complex;
}

// Numba's complex numbers are records.
Value as_number(const Value& value) {
  const Type& layout = value.layout();
  if (!layout.is_record() || layout.members().size() != 2) return value;
  const Member &real = layout.members()[0], &imaginary = layout.members()[1];
  const bool is_complex = real.name == "real" && imaginary.name == "imag" &&
                          real.type->resolved().kind() == TypeKind::Float &&
                          value.size() == 2 * real.type->size();
  return is_complex ? value.as(complex_of(real.type->resolved())) : value;
}

// One step down from a sequence: to a number, or to another sequence.
struct Level {
  Value value;
  std::optional<Parts> parts;  // absent for a number
};

Level open(const Debugger& debugger, const Value& whole, std::string_view path) {
  Value value = as_number(unwrap(debugger, whole));
  std::optional<Parts> parts = parts_of(debugger, value);
  if (parts && parts->is_sequence) return {value, std::move(parts)};
  if (path.empty() || !value.layout().is_record()) return {value};
  for (const std::string_view name : split(path, '.')) value = unwrap(debugger, member(value, name));
  return open(debugger, value, {});
}

[[noreturn]] void reject(const Debugger& debugger, const Value& value, bool is_element) {
  const std::string type = type_name(value.type());
  if (value.is_wholly_absent()) throw Error(ErrorKind::Unavailable, "{}", value.absence().error);
  if (is_element) {
    const std::optional<Parts> fields = parts_of(debugger, value);
    throw Error(ErrorKind::Usage, "Its elements are of type {}, which is not a number.{}", type,
                fields && fields->count > 0
                    ? fmt::format(" Pick a member, as with \"-member {}\".", fields->at(0).name)
                    : "");
  }
  if (value.kind() == TypeKind::Pointer)
    throw Error(ErrorKind::Usage, "A pointer has no length: write POINTER@COUNT.");
  const std::optional<Rendering> rendering = debugger.printers.render_contents(value, debugger.print_options);
  if (rendering && !rendering->child && rendering->summary.size() < 200)
    throw Error(ErrorKind::Usage, "It has no elements to read: {}", rendering->summary);
  throw Error(ErrorKind::Usage, "A value of type {} is not an array of numbers.", type);
}

// A length that is garbage then fails at once, and not after gigabytes have been read or written.
void require_last(const Debugger& debugger, const Value& value, std::string_view member) {
  Level level = open(debugger, value, member);
  for (std::size_t depth = 0; depth < kMostDimensions && level.parts; ++depth) {
    if (!level.parts->is_evenly_spaced || level.parts->count == 0) return;
    level = open(debugger, level.parts->at(level.parts->count - 1).value, member);
  }
  level.value.fetch();
}

template <typename Number>
void convert(ByteView bytes, std::vector<double>& numbers) {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    Number number;
    std::memcpy(&number, bytes.data() + i * sizeof number, sizeof number);
    numbers[i] = static_cast<double>(number);
  }
}

double real_in(const Type& type, ByteView bytes) {
  if (type.size() <= sizeof(std::uint64_t))
    return static_cast<double>(number_in(type, load<std::uint64_t>(bytes)));
  return static_cast<double>(to_real(Value::of(type, Bytes(bytes.begin(), bytes.end()))));
}

}  // namespace

// Reads whole blocks where their layout is regular, and else goes element by element.
class NumericArray::Reader {
 public:
  Reader(const NumericArray& array, const std::function<void(ByteView)>& take)
      : array_(array), take_(take), size_(array.element().size()) {}

  void run() {
    visit(open(array_.value_), 0);
    if (!batch_.empty()) take_(batch_);
  }

 private:
  struct Axis {
    std::uint64_t count = 0;
    std::int64_t stride = 0;
  };

  Level open(const Value& value) const { return lanedb::open(array_.debugger_, value, array_.member_); }

  void check(const Level& level, std::size_t depth) const {
    const bool is_leaf = depth == array_.nesting_.size();
    if (level.value.is_wholly_absent())
      throw Error(ErrorKind::Unavailable, "{}", level.value.absence().error);
    if (is_leaf ? !same_type(level.value.type(), array_.element()) : !level.parts)
      throw Error(ErrorKind::Usage, "Its elements are not all of one type.");
    if (!is_leaf && level.parts->count != array_.nesting_[depth])
      throw Error(ErrorKind::Usage, "Its rows differ in length: one has {} elements and another {}.",
                  array_.nesting_[depth], level.parts->count);
  }

  void visit(const Level& level, std::size_t depth) {
    check_interrupt();
    check(level, depth);
    if (!level.parts) {
      const ByteView bytes = level.value.bytes();
      std::copy(bytes.begin(), bytes.end(), room_for(1).begin());
    } else if (!read_as_block(level, depth)) {
      for (std::uint64_t index = 0; index < level.parts->count; ++index)
        visit(open(level.parts->at(index).value), depth + 1);
    }
  }

  Value first_number(Level level) const {
    while (level.parts) level = open(level.parts->at(0).value);
    return level.value;
  }

  // Whether its rows are laid out alike: each holds its own numbers, or is a view that a runtime has made up.
  static bool has_regular_rows(const Level& level, const Value& row, Address first) {
    if (!row.address()) return level.value.layout().is_record();
    return row.address()->space == first.space && first.offset - row.address()->offset < row.size();
  }

  bool read_as_block(Level level, std::size_t depth) {
    // A value from the history has an address, but other contents.
    const Value first = level.parts->is_evenly_spaced ? first_number(level) : Value();
    if (!first.address() || !first.is_assignable() || first.bit_size() != 0) return false;
    std::vector<Axis> axes;
    while (level.parts) {
      check(level, depth++);
      const Value row = level.parts->at(0).value;
      if (!level.parts->is_evenly_spaced || !has_regular_rows(level, row, *first.address())) return false;
      const Value second = level.parts->count > 1 ? first_number(open(level.parts->at(1).value)) : first;
      if (!second.address()) return false;
      const Axis axis{level.parts->count,
                      static_cast<std::int64_t>(second.address()->offset - first.address()->offset)};
      if (!axes.empty() && axes.back().stride == axis.stride * static_cast<std::int64_t>(axis.count))
        axes.back() = {axes.back().count * axis.count, axis.stride};
      else if (axis.count > 1 || axes.empty())
        axes.push_back(axis);
      level = open(row);
    }
    read_block(first.viewpoint(), *first.address(), axes);
    return true;
  }

  void read_block(const Viewpoint& viewpoint, Address start, std::span<const Axis> axes) {
    const Axis axis = axes.front();
    const auto step = static_cast<std::uint64_t>(std::abs(axis.stride));
    const bool is_close = axes.size() == 1 && step <= kWidestGap;
    const std::uint64_t most = is_close ? kBatchSize / std::max(step, size_) : 1;
    for (std::uint64_t done = 0; done < axis.count; done += most) {
      check_interrupt();
      const Address at = start + done * static_cast<std::uint64_t>(axis.stride);
      if (axes.size() > 1)
        read_block(viewpoint, at, axes.subspan(1));
      else
        read_run(viewpoint, at, {std::min(most, axis.count - done), axis.stride});
    }
  }

  void read_run(const Viewpoint& viewpoint, Address start, Axis run) {
    const MutableByteView out = room_for(run.count);
    if (run.count == 1 || run.stride == static_cast<std::int64_t>(size_)) return viewpoint.read(start, out);
    const std::uint64_t reach = (run.count - 1) * std::abs(run.stride), first = run.stride < 0 ? reach : 0;
    spread_.resize(reach + size_);
    viewpoint.read(start + (0 - first), spread_);
    for (std::uint64_t i = 0; i < run.count; ++i)
      std::memcpy(&out[i * size_], &spread_[first + i * run.stride], size_);
  }

  MutableByteView room_for(std::uint64_t count) {
    if (batch_.size() >= kBatchSize) {
      take_(batch_);
      batch_.clear();
    }
    batch_.resize(batch_.size() + count * size_);
    return MutableByteView(batch_).last(count * size_);
  }

  const NumericArray& array_;
  const std::function<void(ByteView)>& take_;
  std::uint64_t size_;
  Bytes batch_;
  Bytes spread_;
};

NumericArray::NumericArray(const Debugger& debugger, const Value& value, std::string_view member)
    : debugger_(debugger), value_(value), member_(member) {
  Level level = open(debugger, value, member);
  std::uint64_t count = 1;
  while (level.parts) {
    if (level.parts->count == 0)
      throw Error(ErrorKind::Usage, "It has no elements, or their number is not known.");
    if (nesting_.size() == kMostDimensions || __builtin_mul_overflow(count, level.parts->count, &count))
      throw Error(ErrorKind::Usage, "It has too many dimensions or elements.");
    may_be_stale_ = may_be_stale_ || contains(level.parts->summary, "may have newer data");
    nesting_.push_back(level.parts->count);
    level = open(debugger, level.parts->at(0).value, member);
  }
  if (nesting_.empty() || !is_number(level.value.layout()) || level.value.size() == 0)
    reject(debugger, level.value, !nesting_.empty());
  level.value.fetch();
  require_last(debugger, value, member);
  element_ = &level.value.layout();
  shape_ = nesting_;
}

std::uint64_t NumericArray::count() const {
  return std::accumulate(shape_.begin(), shape_.end(), std::uint64_t{1}, std::multiplies());
}

void NumericArray::fold(std::uint64_t columns) {
  if (columns == 0 || count() % columns != 0)
    throw Error(ErrorKind::Usage, "{} elements do not make whole rows of {}.", count(), columns);
  shape_ = {count() / columns, columns};
}

void NumericArray::read(const std::function<void(ByteView)>& take) const {
  Reader(*this, take).run();
}

void NumericArray::read_numbers(const std::function<void(std::span<const double>)>& take) const {
  const Type& type = element();
  const std::uint64_t size = type.size();
  const bool is_real = type.kind() == TypeKind::Float, is_whole = type.is_integral();
  std::vector<double> numbers;
  read([&](ByteView bytes) {
    numbers.resize(bytes.size() / size);
    if (is_real && size == sizeof(float)) {
      convert<float>(bytes, numbers);
    } else if (is_real && size == sizeof(double)) {
      convert<double>(bytes, numbers);
    } else if (is_whole && type.is_signed() && size == sizeof(std::int32_t)) {
      convert<std::int32_t>(bytes, numbers);
    } else if (is_whole && !type.is_signed() && size == 1) {
      convert<std::uint8_t>(bytes, numbers);
    } else {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        const ByteView one = bytes.subspan(i * size, size);
        numbers[i] = is_real || is_whole ? real_in(type, one)
                                         : std::hypot(real_in(type.target(), one.first(size / 2)),
                                                      real_in(type.target(), one.last(size / 2)));
      }
    }
    take(numbers);
  });
}

}  // namespace lanedb
