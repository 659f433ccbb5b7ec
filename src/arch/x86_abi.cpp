#include "arch/x86_abi.h"

#include <algorithm>

#include "arch/x86_registers.h"
#include "base/error.h"
#include "symbols/type.h"

namespace lanedb::x86 {
namespace {

enum class Class { None, Integer, Sse, SseUp, X87, X87Up, Memory };

constexpr int kMaxDepth = 64;
constexpr Register kIntegerArguments[] = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
constexpr Register kIntegerResults[] = {kRax, kRdx};
constexpr unsigned kVectorArguments = 8;

std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

bool is_x87(Class of) {
  return of == Class::X87 || of == Class::X87Up;
}

Class merge(Class a, Class b) {
  if (a == b || b == Class::None) return a;
  if (a == Class::None) return b;
  if (a == Class::Memory || b == Class::Memory) return Class::Memory;
  if (a == Class::Integer || b == Class::Integer) return Class::Integer;
  return is_x87(a) || is_x87(b) ? Class::Memory : Class::Sse;
}

// The class of each eight bytes of a value.
class Classification {
 public:
  Classification(const Type& type, std::uint64_t size) : size_(size) {
    is_in_memory_ = size > 64;
    if (is_in_memory_) return;
    classes_.resize(round_up(size, 8) / 8);
    add(type, 0, 0);
    settle();
  }

  bool is_in_memory() const { return is_in_memory_; }
  unsigned count(Class of) const {
    return static_cast<unsigned>(std::count(classes_.begin(), classes_.end(), of));
  }

  // Takes registers from those not used yet.
  std::vector<RegisterPiece> assign(std::span<const Register> integers, unsigned& used_integers,
                                    unsigned& used_vectors) const {
    std::vector<RegisterPiece> pieces;
    for (std::size_t word = 0; word < classes_.size(); ++word) {
      const std::uint64_t offset = word * 8, size = std::min<std::uint64_t>(8, size_ - offset);
      if (classes_[word] == Class::Integer) pieces.push_back({integers[used_integers++], offset, size});
      if (classes_[word] == Class::Sse) pieces.push_back({xmm(used_vectors++), offset, size});
      if (classes_[word] == Class::X87) pieces.push_back({st(0), offset, 10});
      if (classes_[word] != Class::SseUp) continue;
      RegisterPiece& piece = pieces.back();
      piece.size += size;
      if (piece.size > 16) piece.id = piece.size > 32 ? zmm(used_vectors - 1) : ymm(used_vectors - 1);
    }
    return pieces;
  }

 private:
  void mark(std::uint64_t offset, std::uint64_t size, Class first, Class rest) {
    for (std::uint64_t word = offset / 8; word * 8 < offset + size && word < classes_.size(); ++word)
      classes_[word] = merge(classes_[word], word == offset / 8 ? first : rest);
  }

  void add(const Type& declared, std::uint64_t offset, int depth) {
    const Type& type = declared.resolved();
    const std::uint64_t size = type.is_reference() ? 8 : type.size();
    if (depth > kMaxDepth || type.kind() == TypeKind::Opaque || type.is_declaration())
      throw Error(ErrorKind::Unsupported, "Cannot tell how a value of type `{}' is passed.", type_name(type));
    if (type.is_record()) return add_record(type, offset, depth);
    if (size == 0) return;
    if (type.kind() == TypeKind::Complex || (type.kind() == TypeKind::Array && !type.is_vector())) {
      const std::uint64_t stride = std::max<std::uint64_t>(type.target().size(), 1);
      for (std::uint64_t at = 0; at < std::min(size, size_); at += stride)
        add(type.target(), offset + at, depth + 1);
    } else if (offset % std::max<std::uint64_t>(type.alignment(), 1) != 0) {
      is_in_memory_ = true;
    } else if (type.kind() == TypeKind::Float && type.float_format() == FloatFormat::X87) {
      mark(offset, size, Class::X87, Class::X87Up);
    } else if (type.kind() == TypeKind::Float || (type.is_vector() && size >= 8)) {
      mark(offset, size, Class::Sse, Class::SseUp);
    } else {
      mark(offset, size, Class::Integer, Class::Integer);
    }
  }

  void add_record(const Type& type, std::uint64_t offset, int depth) {
    for (const BaseClass& base : type.bases()) add(*base.type, offset + base.offset, depth + 1);
    for (const Member& member : type.members()) {
      if (member.is_static) continue;
      if (member.bit_size == 0)
        add(*member.type, offset + member.offset, depth + 1);
      else
        mark(offset + member.offset, (member.bit_offset + member.bit_size + 7) / 8, Class::Integer,
             Class::Integer);
    }
  }

  void settle() {
    const bool is_one_vector = count(Class::SseUp) + 1 == classes_.size() && classes_[0] == Class::Sse;
    if (count(Class::Memory) != 0 || (classes_.size() > 2 && !is_one_vector)) is_in_memory_ = true;
    Class before = Class::None;
    for (Class& each : classes_) {
      if (each == Class::X87Up && before != Class::X87) is_in_memory_ = true;
      if (each == Class::SseUp && before != Class::Sse && before != Class::SseUp) each = Class::Sse;
      before = each;
    }
  }

  std::uint64_t size_;
  std::vector<Class> classes_;
  bool is_in_memory_ = false;
};

}  // namespace

ResultPlace place_result(const Type& declared) {
  const Type& type = declared.resolved();
  if (type.kind() == TypeKind::Void) return {};
  if (type.is_record() && type.is_passed_by_reference()) return {.is_in_memory = true};
  if (type.kind() == TypeKind::Complex) {
    const Type& part = type.target().resolved();
    if (part.kind() == TypeKind::Float && part.float_format() == FloatFormat::X87)
      return {{{st(0), 0, 10}, {st(1), 16, 10}}};
  }
  const Classification classes(type, type.is_reference() ? 8 : type.size());
  if (classes.is_in_memory()) return {.is_in_memory = true};
  unsigned integers = 0, vectors = 0;
  return {classes.assign(kIntegerResults, integers, vectors)};
}

CallLayout lay_out_call(const Type& result, std::span<const Type* const> arguments) {
  CallLayout layout{place_result(result)};
  unsigned integers = layout.result.is_in_memory ? 1 : 0;
  for (const Type* argument : arguments) {
    const Type& given = argument->resolved();
    const bool is_address = given.is_reference() || (given.is_record() && given.is_passed_by_reference());
    const Type& type = is_address ? pointer_to(given) : given;
    const Classification classes(type, type.size());
    ArgumentPlace& place = layout.arguments.emplace_back();
    if (classes.is_in_memory() || classes.count(Class::X87) != 0 ||
        integers + classes.count(Class::Integer) > std::size(kIntegerArguments) ||
        layout.vector_registers + classes.count(Class::Sse) > kVectorArguments) {
      place.stack_offset = round_up(layout.stack_size, std::max<std::uint64_t>(type.alignment(), 8));
      layout.stack_size = round_up(*place.stack_offset + type.size(), 8);
    } else {
      place.pieces = classes.assign(kIntegerArguments, integers, layout.vector_registers);
    }
  }
  return layout;
}

}  // namespace lanedb::x86
