// A site's conditions, as operations on all lanes like the kernel's own, so that they are compiled with them.
#pragma once

#include <span>

#include "device/abi/filters.h"
#include "device/engine/machine.h"
#include "device/engine/mapped_array.h"

namespace lanedb::engine {

// Its operations write only scratch planes, and never stop.
struct SiteTest {
  std::span<const Op> ops;
  Operand matters = 0;             // 1 in the lanes where the hit does, otherwise 0
  bool is_condition_only = false;  // one of its conditions names no thread or work-item
  // These are set only if it has a single condition.
  std::uint64_t counter = 0;        // as in its record
  std::optional<Operand> failed{};  // 1 in the lanes where it is for the debugger to say
};

// Makes tests without the heap, whose lock a stopped thread of the program may hold.
class SiteTests {
 public:
  SiteTests();

  // Ends the life of all earlier tests.
  void clear(const Code& code, const abi::LaunchRecord& launch);
  // A test is begun, given any number of conditions, and then taken.
  void begin(const Function& function);
  void add(const abi::ConditionRecord& condition, const abi::Filters& filters);
  // Nothing if there was no room for it.
  std::optional<SiteTest> take();

  std::uint8_t* scratch() const { return scratch_.data(); }
  // Scratch planes from here on are the same in all lanes, and never change.
  static constexpr Operand first_constant = 16 << 20;

 private:
  friend class Lowering;

  const Code* code_ = nullptr;
  const abi::LaunchRecord* launch_ = nullptr;
  const Function* function_ = nullptr;
  MappedArray<Op> ops_;
  MappedArray<std::uint8_t> scratch_;
  std::size_t first_op_ = 0;
  std::size_t op_count_ = 0;
  std::size_t scratch_used_ = 0;
  std::size_t constants_used_ = 0;
  std::optional<Operand> matters_;
  std::optional<Operand> failed_;
  std::uint64_t counter_ = 0;
  bool is_condition_only_ = false;
  bool is_spoilt_ = false;
};

}  // namespace lanedb::engine
