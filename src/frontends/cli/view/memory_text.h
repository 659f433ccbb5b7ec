#pragma once

#include <string>

#include "frontends/cli/view/session.h"
#include "frontends/cli/view/view_state.h"

namespace lanedb::cli {

struct InstructionText {
  Bytes code;
  std::string text;
};
// In the selected inferior. Throws Error(Memory).
InstructionText read_instruction(const Session& session, Pc pc);
// "=> " before the instruction that the selected frame runs next, and as many blanks before any other.
std::string_view pc_marker(const Session& session, Pc pc);

// Fills in the letter and the size that were left out, from the last `x`.
Format complete_format(const Session& session, Format format);
// The output of `x`. Sets `$_`, `$__` and the address that the next `x` starts from.
void print_memory(Session& session, Address address, const Format& format);

}  // namespace lanedb::cli
