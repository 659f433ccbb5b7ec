#include "frontends/cli/view/memory_text.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/interrupt.h"
#include "debugger/debugger.h"
#include "frontends/cli/view/value_text.h"
#include "stack/stack.h"
#include "values/convert.h"

namespace lanedb::cli {
namespace {

unsigned size_in_bytes(char size) {
  return 1U << std::string_view("bhwg").find(size);
}

std::int64_t items_per_line(const Format& format) {
  if (format.letter == 's' || format.letter == 'i') return 1;
  if (format.letter == 'c' || format.size == 'b' || format.size == 'h') return 8;
  return format.size == 'w' ? 4 : 2;
}

// Instructions differ in length, so they can only be found by decoding forward from a function's start.
Pc instructions_before(const Session& session, Pc end, std::int64_t count) {
  const ModuleList& modules = session.inferior().modules();
  while (count > 0) {
    const std::optional<Pc> entry = modules.describe(end - 1).function_entry();
    if (!entry || *entry >= end)
      throw Error(ErrorKind::NotFound, "No function contains the address before {:#x}.", end);
    std::vector<Pc> starts;
    for (Pc pc = *entry; pc < end; pc += read_instruction(session, pc).code.size()) starts.push_back(pc);
    const std::int64_t taken = std::min<std::int64_t>(count, starts.size());
    end = starts[starts.size() - taken];
    count -= taken;
  }
  return end;
}

Address strings_before(const Viewpoint& viewpoint, Address address, std::int64_t count, unsigned size) {
  const auto ends_a_string = [&](std::uint64_t offset) {
    Bytes character(size);
    const bool is_readable = viewpoint.read_some({address.space, offset}, character) == size;
    return !is_readable || load<std::uint32_t>(character) == 0;
  };
  for (; count > 0; --count) {
    check_interrupt();
    address.offset -= size;
    for (; !ends_a_string(address.offset - size); address.offset -= size) check_interrupt();
  }
  return address;
}

Address start_before(const Session& session, Address end, const Format& format) {
  const std::int64_t count = -format.count;
  if (format.letter == 'i') return generic_address(instructions_before(session, end.offset, count));
  const unsigned size = size_in_bytes(format.size);
  if (format.letter == 's') return strings_before(session.viewpoint(), end, count, size);
  return {end.space, end.offset - count * size};
}

Examined examine_item(const Session& session, Address address, const Format& format) {
  if (format.letter != 'i') {
    return examine(address, format.letter, size_in_bytes(format.size), session.viewpoint(),
                   print_options(session));
  }
  const InstructionText instruction = read_instruction(session, address.offset);
  return {instruction.text, Value::at(integer_type(1, true), address, session.viewpoint()),
          instruction.code.size()};
}

void remember_item(Session& session, Address address, const Examined& item) {
  ValueStore& store = session.debugger.store;
  store.set_variable("_", make_pointer(item.value.type(), address, session.viewpoint()));
  store.set_variable("__", item.value.is_lazy() ? Value() : item.value);
}

}  // namespace

InstructionText read_instruction(const Session& session, Pc pc) {
  const Inferior& inferior = session.inferior();
  const Architecture& architecture = inferior.architecture();
  Bytes code(architecture.max_instruction_size());
  code.resize(session.viewpoint().read_some(generic_address(pc), code));
  if (code.empty()) throw_memory_error(generic_address(pc));
  const AddressNamer namer = [&](std::uint64_t address) {
    const std::string name = inferior.modules().name_of(address);
    return name.empty() ? name : "<" + name + ">";
  };
  std::string text = architecture.disassemble(pc, code, session.view->flavor, namer);
  const std::optional<Instruction> instruction = architecture.decode(pc, code);
  code.resize(instruction ? std::max(instruction->size, 1U) : 1);
  return {std::move(code), std::move(text)};
}

std::string_view pc_marker(const Session& session, Pc pc) {
  const Frame* frame = session.find_frame();
  return frame != nullptr && frame->pc() == pc ? "=> " : "   ";
}

Format complete_format(const Session& session, Format format) {
  const Format& last = session.view->last_examined;
  if (format.letter == 0) format.letter = format.size != 0 && last.letter == 'i' ? 'x' : last.letter;
  const bool is_float_size = format.size == 'h' || format.size == 'w' || format.size == 'g';
  if (format.letter == 'a') {
    format.size = format.size != 0 ? format.size : 'g';
  } else if (format.letter == 'f' && !is_float_size) {
    format.size = format.size == 0 && last.size == 'w' ? 'w' : 'g';
  } else if (format.letter == 's' && format.size == 'g') {
    format.size = 'b';
  } else if (format.size == 0) {
    format.size = format.letter == 'c' || format.letter == 's' ? 'b' : last.size;
  }
  return format;
}

void print_memory(Session& session, Address address, const Format& format) {
  Console& console = session.console;
  if (format.count < 0) address = start_before(session, address, format);
  const Address start = address;
  const std::int64_t count = std::abs(format.count);
  const std::int64_t per_line = items_per_line(format);
  session.view->next_address = start;
  for (std::int64_t index = 0; index < count; ++index) {
    check_interrupt();
    if (index % per_line == 0) {
      if (format.letter == 'i') console.write(pc_marker(session, address.offset));
      console.print("{}:", address.space == Space::Generic ? address_text(session, address.offset)
                                                           : fmt::format("{:#x}", address.offset));
    }
    console.write("\t");
    const Examined item = examine_item(session, address, format);
    const bool is_last = index + 1 == count;
    console.print("{}{}", item.text, is_last || (index + 1) % per_line == 0 ? "\n" : "");
    if (is_last) remember_item(session, address, item);
    address = address + item.size;
    if (format.count > 0) session.view->next_address = address;
  }
}

}  // namespace lanedb::cli
