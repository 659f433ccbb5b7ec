// Unwinding x86-64 code that has no call-frame information.

#include <algorithm>
#include <array>
#include <string_view>

#include "arch/x86_registers.h"
#include "stack/unwind.h"

namespace lanedb {
namespace {

using namespace std::string_view_literals;

// In the order of their numbers in instructions.
constexpr std::array kRegisters{x86::kRax, x86::kRcx, x86::kRdx, x86::kRbx, x86::kRsp, x86::kRbp,
                                x86::kRsi, x86::kRdi, x86::kR8,  x86::kR9,  x86::kR10, x86::kR11,
                                x86::kR12, x86::kR13, x86::kR14, x86::kR15};

std::string read_code(const Activation& activation, Pc from, std::size_t size) {
  Bytes bytes(size);
  bytes.resize(activation.target().read(activation.lane(), generic_address(from), bytes));
  return {bytes.begin(), bytes.end()};
}

UnwindRow row_at_entry() {
  UnwindRow row{.cfa_register = x86::kRsp, .cfa_offset = 8, .return_address = x86::kRip};
  row.rules[x86::kRip] = {RegisterRule::Kind::SavedAtOffset, -8};
  return row;
}

UnwindRow row_from_frame_pointer() {
  UnwindRow row = row_at_entry();
  row.cfa_register = x86::kRbp;
  row.cfa_offset = 16;
  row.rules[x86::kRbp] = {RegisterRule::Kind::SavedAtOffset, -16};
  // Where the others were saved is not known.
  for (const Register id : {x86::kRbx, x86::kR12, x86::kR13, x86::kR14, x86::kR15}) row.rules[id] = {};
  return row;
}

// Follows the pushes and stack adjustments that `code`, the part of a function that has run, begins with.
UnwindRow row_after(std::string_view code) {
  UnwindRow row = row_at_entry();
  std::int64_t depth = 8;
  const auto take = [&](std::string_view opcode, std::size_t operand_size = 0) {
    if (!code.starts_with(opcode) || code.size() < opcode.size() + operand_size) return false;
    code.remove_prefix(opcode.size());
    return true;
  };
  const auto operand = [&](std::size_t size) {
    std::uint32_t value = 0;
    std::memcpy(&value, code.data(), size);
    code.remove_prefix(size);
    return value;
  };
  take("\xf3\x0f\x1e\xfa");
  while (!code.empty()) {
    if (take("\x48\x89\xe5") || take("\x48\x8b\xec")) {
      row.cfa_register = x86::kRbp;
    } else if (take("\x48\x83\xec", 1)) {
      depth += operand(1);
    } else if (take("\x48\x81\xec", 4)) {
      depth += operand(4);
    } else {
      const bool is_high = take("\x41", 1);
      if ((code[0] & 0xf8) != 0x50) break;
      depth += 8;
      row.rules.try_emplace(kRegisters[(operand(1) & 7) + (is_high ? 8 : 0)],
                            RegisterRule{RegisterRule::Kind::SavedAtOffset, -depth});
    }
    if (row.cfa_register == x86::kRsp) row.cfa_offset = depth;
  }
  return row;
}

// Nothing has called the few instructions at a program's or the dynamic linker's entry point.
bool is_start_up_code(const CodePlace& place) {
  constexpr std::uint64_t kLongest = 128;
  const std::optional<Pc> entry = place.module ? place.module->entry_point() : std::nullopt;
  return entry && place.pc - *entry < kLongest &&
         (!place.symbol || place.symbol->size == 0 || place.symbol->address == *entry);
}

// What returns from a signal handler: mov $15,%rax; syscall.
bool is_signal_trampoline(std::string_view code) {
  return code.starts_with("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv);
}

// The registers of the kernel's ucontext, which lies at the stack pointer.
UnwindRow row_of_signal_frame() {
  constexpr std::array kSaved{x86::kR8,  x86::kR9,  x86::kR10, x86::kR11, x86::kR12, x86::kR13,
                              x86::kR14, x86::kR15, x86::kRdi, x86::kRsi, x86::kRbp, x86::kRbx,
                              x86::kRdx, x86::kRax, x86::kRcx, x86::kRsp, x86::kRip};
  UnwindRow row{.cfa_register = x86::kRsp, .return_address = x86::kRip, .is_signal_frame = true};
  std::int64_t offset = 40;
  for (const Register id : kSaved)
    row.rules[id] = {RegisterRule::Kind::SavedAtOffset, std::exchange(offset, offset + 8)};
  return row;
}

}  // namespace

std::optional<UnwindRow> guess_unwind_row(const Activation& activation) {
  constexpr std::uint64_t kLongestPrologue = 64;
  if (&activation.target().architecture() != &x86_64_architecture()) return std::nullopt;
  const std::string next = read_code(activation, activation.pc(), 9);
  if (is_signal_trampoline(next)) return row_of_signal_frame();
  if (is_start_up_code(activation.place()))
    return UnwindRow{.cfa_register = x86::kRsp, .return_address = x86::kRip};
  const std::optional<Symbol>& symbol = activation.place().symbol;
  // After a call to a bad address, and just before a return, the return address is on top.
  if (activation.was_interrupted() &&
      (next.empty() || next.starts_with('\xc3') || (symbol && symbol->kind == SymbolKind::PltStub)))
    return row_at_entry();
  if (const std::optional<Pc> entry = activation.place().function_entry(); entry && *entry <= activation.pc())
    return row_after(read_code(activation, *entry, std::min(activation.pc() - *entry, kLongestPrologue)));
  if (next.empty() || activation.read_word(x86::kRbp).value_or(0) == 0) return std::nullopt;
  return row_from_frame_pointer();
}

}  // namespace lanedb
