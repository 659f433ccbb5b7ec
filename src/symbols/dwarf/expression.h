#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "symbols/location.h"

namespace lanedb::dwarf {

// What an expression can refer to in its unit. This base class is the empty context of call-frame
// information.
class ExpressionContext {
 public:
  virtual ~ExpressionContext() = default;

  virtual unsigned reference_size() const { return 4; }
  virtual std::uint64_t indexed_address(std::uint64_t /*index*/) const { return 0; }
  virtual std::uint64_t thread_local_offset(std::uint64_t written) const { return written; }
  virtual const Type* base_type(std::uint64_t /*unit_offset*/) const { return nullptr; }
  virtual std::uint64_t parameter_key(std::uint64_t /*unit_offset*/) const { return 0; }
  // The context must outlive the result.
  virtual Lazy<const Variable*> variable(std::uint64_t /*section_offset*/) const { return {}; }
};

// Lowers a DWARF expression. What is damaged or unknown becomes Op::Unknown.
LocationProgram lower_expression(ByteView bytes, const ExpressionContext& context);

}  // namespace lanedb::dwarf
