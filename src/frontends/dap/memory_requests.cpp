// Memory and disassembly, and the references that name their addresses.

#include <algorithm>
#include <charconv>

#include "base/interrupt.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/view/memory_text.h"
#include "frontends/cli/view/thread_ids.h"
#include "frontends/dap/server.h"
#include "frontends/editor/bytes_text.h"
#include "target/target.h"

namespace lanedb::dap {
namespace {

constexpr std::int64_t kMostInstructions = 100'000;

std::uint64_t reference_part(std::string_view part) {
  const bool is_hex = part.starts_with("0x");
  const std::string_view digits = part.substr(is_hex ? 2 : 0);
  std::uint64_t number = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), number, is_hex ? 16 : 10);
  if (error != std::errc() || end != digits.data() + digits.size())
    throw Error(ErrorKind::Usage, "Invalid memory reference.");
  return number;
}

std::pair<Address, Focus> memory_in(const Server& server, const Arguments& arguments) {
  return server.referenced_memory(arguments.text("memoryReference"), arguments.number("offset", 0));
}

Object read_memory(Server& server, const Arguments& arguments) {
  const auto [address, focus] = memory_in(server, arguments);
  const std::size_t wanted = std::min(arguments.count("count"), editor::longest_message());
  Bytes bytes(wanted);
  bytes.resize(server.debugger.viewpoint(focus).read_some(address, bytes));
  return Object()
      .text("address", fmt::format("{:#x}", address.offset))
      .text("data", editor::to_base64(bytes))
      .number("unreadableBytes", wanted - bytes.size());
}

Object write_memory(Server& server, const Arguments& arguments) {
  const auto [address, focus] = memory_in(server, arguments);
  const Bytes bytes = editor::from_base64(arguments.text("data"));
  server.write_memory(focus, address, bytes);
  return Object().number("bytesWritten", bytes.size());
}

std::optional<cli::InstructionText> find_instruction(const Server& server, Pc pc) {
  check_interrupt();
  try {
    return cli::read_instruction(server.session, pc);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Memory) throw;
    return std::nullopt;
  }
}

struct Slot {
  Pc pc = 0;
  bool is_known = true;  // whether an instruction begins there
};

Pc after(const Server& server, Pc pc) {
  const std::optional<cli::InstructionText> instruction = find_instruction(server, pc);
  return pc + (instruction ? instruction->code.size() : 1);
}

// Instructions differ in length, so they can be found only by decoding forward from a function's start.
std::vector<Slot> slots_before(const Server& server, Pc end, std::size_t count) {
  constexpr Pc kLongestFunction = 1 << 20;
  std::vector<Slot> backwards;
  while (backwards.size() < count) {
    const std::optional<Pc> entry = server.session.inferior().modules().describe(end - 1).function_entry();
    std::vector<Slot> run;
    for (Pc pc = entry.value_or(end); pc < end && end - pc < kLongestFunction; pc = after(server, pc))
      run.push_back({pc});
    if (run.empty()) run.push_back({end - 1, false});
    backwards.insert(backwards.end(), run.rbegin(), run.rend());
    end = run.front().pc;
  }
  backwards.resize(count);
  return {backwards.rbegin(), backwards.rend()};
}

Object describe_instruction(Server& server, Slot slot) {
  Object description = Object().text("address", fmt::format("{:#x}", slot.pc));
  const std::optional<cli::InstructionText> instruction =
      slot.is_known ? find_instruction(server, slot.pc) : std::nullopt;
  if (!instruction) return description.text("instruction", "??").text("presentationHint", "invalid");
  description.text("instruction", instruction->text)
      .text("instructionBytes", editor::to_hex(instruction->code, " "));
  const CodePlace place = server.session.inferior().modules().describe(slot.pc);
  if (place.function_entry() == slot.pc)
    description.text("symbol",
                     place.function != nullptr ? place.function->signature() : place.symbol->name());
  if (place.line)
    description.object("location", server.source_of(*place.line->file))
        .number("line", server.to_client_line(place.line->line));
  return description;
}

Object disassemble(Server& server, const Arguments& arguments) {
  const auto [address, focus] = memory_in(server, arguments);
  const std::int64_t first = arguments.number("instructionOffset", 0);
  const std::size_t count = arguments.count("instructionCount");
  if (std::abs(first) + count > kMostInstructions)
    throw Error(ErrorKind::Usage, "No more than {} instructions can be read at once.", kMostInstructions);
  const cli::FocusKeeper keeper(server.session);
  server.debugger.set_focus(focus);
  std::vector<Slot> slots = slots_before(server, address.offset, std::max<std::int64_t>(-first, 0));
  const std::size_t skipped = std::max<std::int64_t>(first, 0);
  for (Pc pc = address.offset; slots.size() < skipped + count; pc = after(server, pc)) slots.push_back({pc});
  std::vector<Object> instructions;
  for (std::size_t i = skipped; i < skipped + count; i++)
    instructions.push_back(describe_instruction(server, slots[i]));
  return Object().list("instructions", instructions);
}

}  // namespace

std::string Server::memory_reference(Address address, const Focus& focus) const {
  const std::string plain = fmt::format("{:#x}", address.offset);
  return focus.inferior == 1
             ? plain
             : fmt::format("{}:{}:{}:{}", plain, raw(address.space), number_of(focus.key()), focus.lane);
}

std::pair<Address, Focus> Server::referenced_memory(const std::string& reference, std::int64_t offset) const {
  const std::vector<std::string_view> parts = split(reference, ':');
  const std::uint64_t start = reference_part(parts.size() == 4 ? parts[0] : reference);
  if (parts.size() == 4) {
    Focus focus = debugger.focus_on(thread_numbered(static_cast<std::int64_t>(reference_part(parts[2]))));
    const std::uint64_t space = reference_part(parts[1]);
    const std::uint64_t lane = reference_part(parts[3]);
    if (space > raw(Space::Parameter) ||
        lane >= static_cast<std::uint64_t>(debugger.inferior(focus).target()->lanes(*focus.thread).width))
      throw Error(ErrorKind::Usage, "Invalid memory reference.");
    focus.lane = static_cast<int>(lane);
    return {{static_cast<Space>(space), start + offset}, focus};
  }
  // Editors do sums with the addresses of instructions, so a device's are plain too.
  const Inferior* owner = &debugger.host();
  for (const Inferior* inferior : debugger.inferiors()) {
    const bool is_preferred =
        debugger.focus().inferior == inferior->number() || owner->modules().module_at(start) == nullptr;
    if (is_preferred && inferior->modules().module_at(start) != nullptr) owner = inferior;
  }
  return {generic_address(start + offset),
          owner->number() == debugger.focus().inferior ? debugger.focus() : debugger.focus_on(*owner)};
}

void add_memory_requests(Server& server) {
  using enum Request::When;
  server.add("readMemory", Stopped, read_memory);
  server.add("writeMemory", Stopped, write_memory);
  server.add("disassemble", Stopped, disassemble);
}

}  // namespace lanedb::dap
