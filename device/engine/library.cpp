#include "device/engine/library.h"

#include "base/lanes.h"
#include "device/builtins/printf.h"
#include "device/engine/faults.h"
#include "device/engine/memory.h"

namespace lanedb::engine {
namespace {

struct LaneStrings {
  Machine& machine;
  unsigned lane;
  std::array<char, 1024> buffer;

  std::optional<std::string_view> read(std::uint64_t address) {
    return read_string(machine, lane, address, buffer);
  }
};

bool print_lane(Machine& machine, const Op* op, unsigned lane) {
  const auto& call = detail_of<PrintfCall>(op);
  std::array<builtins::PrintfArgument, PrintfCall::max_arguments> arguments;
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    const auto [type, planes] = call.arguments[index];
    const unsigned stride = 4 * machine.width * (type.bits > 32 ? 2 : 1);
    arguments[index].type = type;
    for (unsigned component = 0; component < type.components; ++component)
      arguments[index].components[component] = machine.get(planes + component * stride, lane, type.bits);
  }
  LaneStrings for_format{machine, lane, {}};
  LaneStrings for_arguments{machine, lane, {}};
  const std::optional<std::string_view> format = for_format.read(machine.get(op->a, lane, 64));
  if (!format) return false;
  const auto read = [](void* strings, std::uint64_t address) {
    return static_cast<LaneStrings*>(strings)->read(address);
  };
  const std::optional<std::size_t> size = builtins::format_printf(
      machine.output->reserve(), *format, {arguments.data(), call.arguments.size()}, {read, &for_arguments});
  machine.output->commit(size.value_or(0));
  return size.has_value();
}

}  // namespace

std::span<char> Output::reserve() {
  if (used_ > longest_message) flush();
  return {buffer_.data() + used_, longest_message};
}

void Output::flush() {
  if (used_ != 0 && sink_ && *sink_) (*sink_)({buffer_.data(), used_});
  used_ = 0;
}

const Op* call_builtin(Machine& machine, const Op* op) {
  const auto& call = detail_of<BuiltinCall>(op);
  call.function({.result = machine.at(op->result),
                 .stored = machine.at(call.stored),
                 .arguments = {machine.at(op->a), machine.at(op->b), machine.at(op->c)},
                 .width = machine.width,
                 .mask = machine.active});
  return op + 1;
}

const Op* call_printf(Machine& machine, const Op* op) {
  for (const int lane : LaneMask(machine.active))
    machine.set(op->result, lane, 32, print_lane(machine, op, lane) ? 0 : ~std::uint64_t{0});
  return op + 1;
}

const Op* fail_assertion(Machine& machine, const Op* op) {
  const unsigned lane = LaneMask(machine.active).lowest();
  LaneStrings for_expression{machine, lane, {}};
  LaneStrings for_file{machine, lane, {}};
  const std::string_view expression = for_expression.read(machine.get(op->a, lane, 64)).value_or("?");
  const std::string_view file = for_file.read(machine.get(op->b, lane, 64)).value_or("?");
  return fault(machine, op, abi::Stop::AssertFailed, machine.active, "assertion `%.*s' failed at %.*s:%lu",
               static_cast<int>(expression.size()), expression.data(), static_cast<int>(file.size()),
               file.data(), machine.get(op->c, lane, 32));
}

}  // namespace lanedb::engine
