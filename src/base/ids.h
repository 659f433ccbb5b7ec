#pragma once

#include <cstdint>
#include <type_traits>

namespace lanedb {

// Chosen by a back end, and unique within one target. Not the number that the user sees.
enum class ThreadId : std::uint64_t {};
// A breakpoint or watchpoint as a target knows it. Never reused.
enum class SiteId : std::uint64_t {};
// A library, JIT object or device program within one target. Never reused.
enum class ModuleId : std::uint64_t {};
// A register in its architecture's DWARF numbering; registers without one follow.
enum class Register : std::uint32_t {};

// The number inside a strong type.
template <typename Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

}  // namespace lanedb
