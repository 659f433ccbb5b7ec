// OpenCL C's printf, for one work-item.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "device/builtins/builtins.h"

namespace lanedb::builtins {

struct PrintfArgument {
  Type type;                                   // a pointer is a 64-bit integer
  std::array<std::uint64_t, 16> components{};  // the bits of each
};

// Gives the text at a kernel's address, up to its terminator. Empty if the kernel may not read it.
struct StringReader {
  std::optional<std::string_view> (*read)(void* context, std::uint64_t address) = nullptr;
  void* context = nullptr;
};

// Writes to `out` and returns the length, cut to fit. Empty if the format is invalid or lacks an argument:
// the kernel's call then returns -1 and prints nothing. Takes no lock and does not allocate.
std::optional<std::size_t> format_printf(std::span<char> out, std::string_view format,
                                         std::span<const PrintfArgument> arguments, StringReader strings);

}  // namespace lanedb::builtins
