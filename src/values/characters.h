#pragma once

#include <string>

#include "values/format.h"

// Characters and strings as GDB prints them. Private to this folder.
namespace lanedb {

// Whether a value of this type is shown with its character, and an array of them as a string.
bool is_character(const Type& type);
// 'A', L'\n'
std::string format_character(std::uint32_t code, const Type& type);
// `is_cut` adds "...".
std::string quote_text(ByteView text, const Type& character, const PrintOptions& options, bool is_cut);

struct TerminatedText {
  std::string text;        // ends in <error: ...> if it runs into memory that cannot be read
  std::uint64_t size = 0;  // in bytes, with its zero
};
TerminatedText format_terminated_text(Address address, const Type& character, const Viewpoint& viewpoint,
                                      const PrintOptions& options);

}  // namespace lanedb
