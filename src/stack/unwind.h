#pragma once

#include <memory>
#include <optional>
#include <string>

#include "stack/activation.h"
#include "symbols/unwind_row.h"

// From one activation of a host thread to its caller.
namespace lanedb {

// Finds how to leave the activation, and fills in its CFA and identity.
std::optional<UnwindRow> prepare_to_unwind(Activation& activation);

struct Unwound {
  std::unique_ptr<Activation> caller;  // null at the end of the stack,
  std::string problem;                 // or if this says why not
};
Unwound unwind(const Activation& callee, const UnwindRow& row);

// For x86-64 code without call-frame information: a row worked out from the function's first instructions, or
// from the frame pointer.
std::optional<UnwindRow> guess_unwind_row(const Activation& activation);

// Throws Error(Memory) unless it gets them all.
Bytes read_exactly(Target& target, LaneRef lane, Address address, std::size_t size);

}  // namespace lanedb
