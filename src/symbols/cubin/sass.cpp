#include "symbols/cubin/sass.h"

#include <algorithm>
#include <array>

namespace lanedb::cubin {
namespace {

// NVIDIA does not publish the encoding. These are read from nvdisasm's listings.
enum Operation : unsigned {
  kMov = 0x002,
  kSel = 0x007,
  kFsetp = 0x00b,
  kIsetp = 0x00c,
  kIadd3 = 0x010,
  kLea = 0x011,
  kLop3 = 0x012,
  kIabs = 0x013,
  kPrmt = 0x016,
  kShf = 0x019,
  kPlop3 = 0x01c,
  kFmul = 0x020,
  kFadd = 0x021,
  kFfma = 0x023,
  kImad = 0x024,
  kDsetp = 0x02a,
  kR2ur = 0x0ca,
  kNop = 0x118,
  kS2r = 0x119,
  kBar = 0x11d,
  kFirstControl = 0x141,
  kCallAbsolute = 0x143,
  kCallRelative = 0x144,
  kBra = 0x147,
  kBrx = 0x149,
  kJmp = 0x14a,
  kJmx = 0x14c,
  kExit = 0x14d,
  kRet = 0x150,
  kBrxu = 0x158,
  kJmxu = 0x159,
  kBpt = 0x15c,
  kFirstTexture = 0x160,
  kLd = 0x180,
  kLdg = 0x181,
  kLdc = 0x182,
  kLdl = 0x183,
  kLds = 0x184,
  kSt = 0x185,
  kStg = 0x186,
  kStl = 0x187,
  kSts = 0x188,
  kAtom = 0x18a,
  kAtomCas = 0x18b,
  kRed = 0x18e,
  kMembar = 0x192,
  kAtomFloat = 0x1a2,
  kAtomgFloat = 0x1a3,
  kRedFloat = 0x1a6,
  kAtomg = 0x1a8,
  kAtomgCas = 0x1a9,
  kErrbar = 0x1ab,
  kFirstGroupMatrix = 0x1f0,
};

constexpr unsigned kTruePredicate = 7;
constexpr std::array<std::uint32_t, 8> kAccessSizes = {1, 1, 2, 2, 4, 8, 16, 16};

}  // namespace

Sass::Sass(Pc pc, ByteView code, int generation)
    : pc_(pc),
      low_(load<std::uint64_t>(code)),
      high_(code.size() > 8 ? load<std::uint64_t>(code.subspan(8)) : 0),
      generation_(generation) {}

std::uint64_t Sass::field(unsigned first, unsigned count) const {
  std::uint64_t bits = first >= 64 ? high_ >> (first - 64) : low_ >> first;
  if (first > 0 && first < 64) bits |= high_ << (64 - first);
  return bits & ((std::uint64_t{1} << count) - 1);
}

std::int64_t Sass::signed_field(unsigned first, unsigned count) const {
  return static_cast<std::int64_t>(field(first, count) << (64 - count)) >> (64 - count);
}

Sass::Flow Sass::flow() const {
  switch (operation()) {
    case kBra:
      return Flow::Branch;
    case kBrx:
    case kJmp:
    case kJmx:
    case kBrxu:
    case kJmxu:
      return Flow::IndirectBranch;
    case kCallAbsolute:
    case kCallRelative:
      return Flow::Call;
    case kRet:
      return Flow::Return;
    case kExit:
      return Flow::Exit;
    case kBar:
      return Flow::Barrier;
    case kBpt:
      return Flow::Trap;
    default:
      return Flow::Next;
  }
}

std::optional<unsigned> Sass::guard() const {
  const auto predicate = static_cast<unsigned>(field(12, 4));
  return predicate == kTruePredicate ? std::nullopt : std::optional(predicate);
}

// A branch can also depend on a second predicate, on a uniform one, or on whether the warp has diverged.
bool Sass::is_conditional() const {
  constexpr unsigned plain_branch = 0x947;
  return guard() || (flow() == Flow::Branch &&
                     (field(0, 12) != plain_branch || field(87, 4) != kTruePredicate || field(32, 2) != 0));
}

Pc Sass::target() const {
  const auto upper = static_cast<std::uint64_t>(signed_field(34, 48));
  const std::uint64_t words = generation_ >= 90 ? upper << 8 | field(16, 8) : upper;
  return pc_ + kInstructionSize + words * 4;
}

unsigned Sass::registers_written() const {
  if (operation() >= kFirstControl && operation() <= kBpt) return 0;
  switch (operation()) {
    case kFsetp:
    case kIsetp:
    case kDsetp:
    case kPlop3:
    case kR2ur:
    case kNop:
    case kBar:
    case kSt:
    case kStg:
    case kStl:
    case kSts:
    case kMembar:
    case kErrbar:
      return 0;
    case kMov:
      return field(9, 3) == 1 && field(16, 8) == field(32, 8) ? 0 : 1;
    case kSel:
    case kIadd3:
    case kLea:
    case kLop3:
    case kIabs:
    case kPrmt:
    case kShf:
    case kFmul:
    case kFadd:
    case kFfma:
    case kImad:
    case kS2r:
      return 1;
    case kLd:
    case kLdg:
    case kLdc:
    case kLdl:
    case kLds:
      return (kAccessSizes.at(field(73, 3)) + 3) / 4;
    default:
      // A result of two or four registers is aligned to its size.
      return field(16, 1) != 0 ? 1 : field(17, 1) != 0 ? 2 : 4;
  }
}

bool Sass::may_write(unsigned number) const {
  return number - field(16, 8) < registers_written();
}

std::bitset<256> Sass::written() const {
  std::bitset<256> all;
  if ((operation() >= kFirstTexture && operation() < kLd) || operation() >= kFirstGroupMatrix) return ~all;
  // A callee keeps R1, R2, R16 to R31 but its return address, and the upper half of each eight above those.
  for (unsigned number = 0; flow() == Flow::Call && number < all.size(); ++number)
    all[number] = number < 32 ? (0x30fff9U >> number & 1) != 0 : number % 8 < 4;
  for (unsigned i = 0; i < registers_written(); ++i) all.set((field(16, 8) + i) % all.size());
  return all;
}

std::optional<Sass::Copy> Sass::copy() const {
  if (operation() != kMov || field(9, 3) != 1 || guard()) return std::nullopt;
  return Copy{static_cast<unsigned>(field(32, 8)), static_cast<unsigned>(field(16, 8))};
}

std::optional<std::int64_t> Sass::stack_offset() const {
  constexpr unsigned from_register = 1, from_immediate = 4, stack_pointer = 1;
  if (guard()) return std::nullopt;
  if (operation() == kMov && field(9, 3) == from_register && field(32, 8) == stack_pointer) return 0;
  if (operation() != kIadd3 || field(24, 8) != stack_pointer || field(64, 8) != kZeroRegister)
    return std::nullopt;
  if (field(9, 3) == from_register && field(32, 8) == kZeroRegister) return 0;
  return field(9, 3) == from_immediate ? std::optional(signed_field(32, 32)) : std::nullopt;
}

std::optional<Sass::Access> Sass::local_store() const {
  if (operation() != kStl) return std::nullopt;
  return Access{static_cast<unsigned>(field(24, 8)), signed_field(40, 24), kAccessSizes.at(field(73, 3)),
                true};
}

std::optional<Sass::Access> Sass::access() const {
  constexpr std::array atomics = {kAtom,       kAtomCas,  kRed,   kAtomFloat,
                                  kAtomgFloat, kRedFloat, kAtomg, kAtomgCas};
  if (std::find(atomics.begin(), atomics.end(), operation()) != atomics.end()) {
    const bool is_float = operation() == kAtomFloat || operation() == kAtomgFloat || operation() == kRedFloat;
    const bool is_wide = is_float ? field(73, 4) == 15 : field(73, 3) == 2 || field(73, 3) == 5;
    return Access{static_cast<unsigned>(field(24, 8)), signed_field(40, 24), is_wide ? 8U : 4U, true};
  }
  const bool is_store = operation() == kSt || operation() == kStg;
  if (!is_store && operation() != kLd && operation() != kLdg) return std::nullopt;
  // The forms without a uniform descriptor give a generic access a longer offset.
  const bool is_long = field(91, 1) == 0 && (operation() == kLd || operation() == kSt);
  return Access{static_cast<unsigned>(field(24, 8)), is_long ? signed_field(32, 32) : signed_field(40, 24),
                kAccessSizes.at(field(73, 3)), is_store};
}

}  // namespace lanedb::cubin
