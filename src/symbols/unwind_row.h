#pragma once

#include <cstdint>
#include <map>

#include "base/ids.h"
#include "symbols/location.h"

namespace lanedb {

// How to recover a caller's register.
struct RegisterRule {
  enum class Kind : std::uint8_t {
    Undefined,
    Same,
    SavedAtOffset,   // in memory at the CFA plus `offset`
    IsOffset,        // it is the CFA plus `offset`
    InRegister,      // in `other`
    SavedAtProgram,  // in memory where `program` says, run with the CFA on its stack
    IsProgram,       // it is the result of that
  };

  Kind kind = Kind::Undefined;
  std::int64_t offset = 0;
  Register other{};
  LocationProgram program;
};

// What call-frame information says about one address.
struct UnwindRow {
  FileRange function;
  // The CFA is the result of `cfa_program`, or if that is empty, `cfa_register` plus `cfa_offset`.
  Register cfa_register{};
  std::int64_t cfa_offset = 0;
  LocationProgram cfa_program;
  std::map<Register, RegisterRule> rules;  // a register that has none follows the ABI
  Register return_address{};
  bool is_signal_frame = false;
};

}  // namespace lanedb
