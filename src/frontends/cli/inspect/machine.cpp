#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "expr/syntax.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/view/memory_text.h"
#include "frontends/cli/view/source_text.h"
#include "frontends/cli/view/value_text.h"
#include "stack/stack.h"
#include "values/convert.h"
#include "values/variables.h"

namespace lanedb::cli {
namespace {

void print_register(Session& session, const Frame& frame, const RegisterInfo& info, std::string_view name) {
  const Value value = register_value(info, frame, session.debugger.viewpoint(frame));
  PrintOptions options = print_options(session);
  options.pretty = options.array = false;
  const std::string natural = format_nested(value, options);
  options.format = 'x';
  std::string text;
  if (value.is_wholly_absent()) {
    text = natural;
  } else if (info.kind == RegisterKind::Vector) {
    text = format_nested(value, options);
  } else if (info.kind == RegisterKind::Float) {
    std::string digits;
    for (const std::uint8_t byte : value.bytes().first(info.size))
      digits.insert(0, fmt::format("{:02x}", byte));
    text = fmt::format("{:<19} (raw 0x{})", natural, digits);
  } else {
    text = fmt::format("{:<19} {}", format_nested(value, options), natural);
  }
  session.console.print("{:<14} {}\n", name, text);
}

void print_group(Session& session, const Frame& frame, const std::function<bool(RegisterGroup)>& is_wanted) {
  for (const RegisterInfo& info : session.inferior().architecture().registers()) {
    // The innermost frame has every register that this processor has.
    if (!info.is_part && is_wanted(info.group) && frame.stack().top().read_register(info.id))
      print_register(session, frame, info, info.name);
  }
}

void print_registers(Session& session, std::string_view text, std::string_view default_group) {
  static const std::map<std::string_view, RegisterGroup> kGroups{{"general", RegisterGroup::General},
                                                                 {"float", RegisterGroup::Float},
                                                                 {"vector", RegisterGroup::Vector},
                                                                 {"system", RegisterGroup::System}};
  const Frame& frame = session.frame("The program has no registers now.");
  for (std::string_view name : split_words(text.empty() ? default_group : text)) {
    if (name.starts_with('$')) name.remove_prefix(1);
    if (const RegisterInfo* info = session.inferior().architecture().find_register(name)) {
      print_register(session, frame, *info, name);
    } else if (kGroups.contains(name)) {
      print_group(session, frame, [&](RegisterGroup group) { return group == kGroups.at(name); });
    } else if (name == "all") {
      print_group(session, frame, [](RegisterGroup group) { return group != RegisterGroup::System; });
    } else {
      throw Error(ErrorKind::Usage, "Invalid register `{}'", name);
    }
  }
}

struct Listing {
  std::vector<PcRange> ranges;
  std::string function;  // empty if the user gave a range
  Pc entry = 0;
  bool with_bytes = false;
  char source_order = 0;  // 's' for source in the order of the code, 'm' for code in the order of the source
};

void take_modifiers(std::string_view& text, Listing& listing) {
  if (!text.starts_with('/')) return;
  const std::string_view letters = take_word(text).substr(1);
  if (letters.empty()) throw Error(ErrorKind::Usage, "Missing modifier.");
  if (contains(letters, "m") && contains(letters, "s"))
    throw Error(ErrorKind::Usage, "Cannot specify both /m and /s.");
  if (letters.find_first_not_of("msrb") != std::string_view::npos)
    throw Error(ErrorKind::Usage, "Invalid disassembly modifier.");
  listing.with_bytes = letters.find_first_of("rb") != std::string_view::npos;
  if (const std::size_t at = letters.find_first_of("ms"); at != std::string_view::npos)
    listing.source_order = letters[at];
}

void choose_function(const CodePlace& place, Listing& listing, std::string_view complaint) {
  if (place.function != nullptr) {
    for (const FileRange& range : place.function->ranges)
      listing.ranges.push_back(place.module->loaded_at(range));
    listing.function = place.symbol && place.symbol->address == place.function_entry()
                           ? place.symbol->name()
                           : place.function->signature();
  } else if (place.symbol && place.symbol->is_code()) {
    // Hand-written code may give no size: it then runs up to the next symbol.
    Pc end = place.symbol->address + std::max<std::uint64_t>(place.symbol->size, 1);
    for (std::optional<Symbol> next; place.symbol->size == 0 && (next = place.module->symbol_at(end)) &&
                                     next->address == place.symbol->address;)
      ++end;
    listing.ranges = {{place.symbol->address, end}};
    listing.function = place.symbol->name();
  } else {
    throw Error(ErrorKind::NotFound, "No function contains {}.", complaint);
  }
  listing.entry = *place.function_entry();
}

Listing parse_listing(Session& session, std::string_view text) {
  Listing listing;
  take_modifiers(text, listing);
  if (text.empty()) {
    choose_function(session.frame("No frame selected.").place(), listing,
                    "program counter for selected frame");
    return listing;
  }
  const std::vector<std::string_view> parts = split_expressions(text);
  if (parts.size() > 2) throw Error(ErrorKind::Usage, "Junk at end of arguments.");
  const Pc start = to_address(session.evaluate(parts[0])).offset;
  if (parts.size() == 1) {
    choose_function(session.inferior().modules().describe(start), listing, "specified address");
  } else if (parts[1].starts_with('+')) {
    listing.ranges = {{start, start + session.evaluate_integer(parts[1].substr(1))}};
  } else {
    listing.ranges = {{start, to_address(session.evaluate(parts[1])).offset}};
  }
  return listing;
}

std::string label(const Session& session, const Listing& listing, Pc pc) {
  if (!listing.function.empty()) return fmt::format(" <{:+}>", static_cast<std::int64_t>(pc - listing.entry));
  const std::optional<Symbol> symbol = session.inferior().modules().symbol_at(pc);
  if (!symbol) return "";
  return fmt::format(" <{}+{}>", session.console.styled(Style::Function, symbol->name()),
                     pc - symbol->address);
}

// Returns the address of the next one.
Pc print_instruction(Session& session, const Listing& listing, Pc pc) {
  check_interrupt();
  Console& console = session.console;
  console.print("{}{}{}:\t", pc_marker(session, pc),
                console.styled(Style::Address, fmt::format("{:#018x}", pc)), label(session, listing, pc));
  const InstructionText instruction = read_instruction(session, pc);
  if (listing.with_bytes) {
    std::string bytes;
    for (const std::uint8_t byte : instruction.code)
      bytes += fmt::format("{}{:02x}", bytes.empty() ? "" : " ", byte);
    console.print("{:<19}\t", bytes);
  }
  console.print("{}\n", instruction.text);
  return pc + instruction.code.size();
}

struct PlacedInstruction {
  Pc pc = 0;
  SourceLine line;
};

std::vector<PlacedInstruction> place_instructions(const Session& session, PcRange range) {
  std::vector<PlacedInstruction> placed;
  for (Pc pc = range.begin; pc < range.end; pc += read_instruction(session, pc).code.size()) {
    check_interrupt();
    const Module* module = session.inferior().modules().module_at(pc);
    const std::optional<LineInfo> line = module != nullptr ? module->line_at(pc) : std::nullopt;
    placed.push_back({pc, line ? SourceLine{line->file, line->line} : SourceLine{}});
  }
  return placed;
}

void print_with_source(Session& session, const Listing& listing, PcRange range) {
  Console& console = session.console;
  std::vector<PlacedInstruction> placed = place_instructions(session, range);
  const auto path = [](const SourceLine& line) {
    return line.file != nullptr ? line.file->path : std::string();
  };
  if (listing.source_order == 'm' && !placed.empty()) {
    const std::string own = path(placed.front().line);
    const auto key = [&](const SourceLine& line) {
      return std::tuple(path(line) != own, path(line), line.line);
    };
    std::stable_sort(placed.begin(), placed.end(),
                     [&](const auto& a, const auto& b) { return key(a.line) < key(b.line); });
  }
  std::set<std::pair<std::string, int>> lines_with_code;
  for (const PlacedInstruction& instruction : placed)
    lines_with_code.emplace(path(instruction.line), instruction.line.line);
  SourceLine previous;
  for (const auto& [pc, line] : placed) {
    const bool is_same_file = path(line) == path(previous);
    if (line.file != nullptr && (!is_same_file || line.line != previous.line)) {
      if (pc != placed.front().pc) console.write("\n");
      if (!is_same_file && (listing.source_order == 's' || previous.file != nullptr))
        console.print("{}:\n", file_name_text(session, *line.file));
      // The lines just before it that have no code of their own.
      int first = line.line;
      while (is_same_file && first - 1 > previous.line && !lines_with_code.contains({path(line), first - 1}))
        --first;
      for (; first <= line.line; ++first) console.write(source_line_text(session, {line.file, first}));
      previous = line;
    }
    print_instruction(session, listing, pc);
  }
  if (listing.source_order == 'm' && previous.file != nullptr) console.write("\n");
}

void disassemble(Session& session, std::string_view text) {
  Console& console = session.console;
  const Listing listing = parse_listing(session, text);
  if (listing.function.empty()) {
    console.print("Dump of assembler code from {:#x} to {:#x}:\n", listing.ranges[0].begin,
                  listing.ranges[0].end);
  } else {
    console.print("Dump of assembler code for function {}:\n",
                  console.styled(Style::Function, listing.function));
  }
  for (const PcRange& range : listing.ranges) {
    if (listing.ranges.size() > 1) console.print("Address range {:#x} to {:#x}:\n", range.begin, range.end);
    if (listing.source_order != 0) {
      print_with_source(session, listing, range);
    } else {
      for (Pc pc = range.begin; pc < range.end;) pc = print_instruction(session, listing, pc);
    }
  }
  console.write("End of assembler dump.\n");
}

}  // namespace

void add_machine_commands(Session& session) {
  CommandTable& table = session.commands;
  table.add({.name = "info registers",
             .aliases = {"info r"},
             .topic = Topic::Data,
             .usage = "[NAME... | general | float | vector | system | all]",
             .help = "Show registers as the selected frame and lane see them.",
             .keywords = {"general", "float", "vector", "system", "all"},
             .run = [&](std::string_view text) { print_registers(session, text, "general"); }});
  table.add({.name = "info all-registers",
             .topic = Topic::Data,
             .usage = "[NAME...]",
             .help = "Show the floating-point and vector registers too.",
             .run = [&](std::string_view text) { print_registers(session, text, "all"); }});
  table.add({.name = "info float",
             .topic = Topic::Data,
             .help = "Show the x87 registers.",
             .run = [&](std::string_view) { print_registers(session, "", "float"); }});
  table.add({.name = "info vector",
             .topic = Topic::Data,
             .help = "Show the vector registers.",
             .run = [&](std::string_view) { print_registers(session, "", "vector"); }});
  table.add({.name = "disassemble",
             .topic = Topic::Data,
             .usage = "[/s | /m] [/r] [ADDRESS | START,END | START,+LENGTH]",
             .help = "Show the instructions of a function, by default the selected frame's, or of a range.\n"
                     "\"/s\" adds the source lines, \"/m\" also sorts by them, and \"/r\" adds the bytes.",
             .completes = Completes::Expression,
             .run = [&](std::string_view text) { disassemble(session, text); }});
  table.add_setting({.name = "disassembly-flavor",
                     .help = "The syntax of x86 instructions.",
                     .shown = "The disassembly flavor is \"{}\".",
                     .value = bind_enum(session.view->flavor, {"att", "intel"})});
  table.add({.name = "show architecture",
             .topic = Topic::Status,
             .help = "Show what kind of processor or device is selected.",
             .run = [&](std::string_view) {
               session.console.print("The target architecture is set to \"auto\" (currently \"{}\").\n",
                                     session.inferior().architecture().name());
             }});
}

}  // namespace lanedb::cli
