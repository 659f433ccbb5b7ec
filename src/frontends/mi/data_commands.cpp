// -data-*.

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/view/memory_text.h"
#include "frontends/editor/bytes_text.h"
#include "frontends/mi/records.h"
#include "stack/stack.h"
#include "target/target.h"
#include "values/convert.h"
#include "values/variables.h"

namespace lanedb::mi {
namespace {

using Options = Arguments::Options;

Fields evaluate(Server& server, Arguments& arguments) {
  arguments.expect(1, kAny, "EXPRESSION");
  return Fields().add("value",
                      format_value(server.session.evaluate(arguments.joined()), value_options(server)));
}

// Registers are numbered by their place in the architecture's list.
std::vector<std::size_t> chosen_registers(Server& server, const Arguments& arguments, std::size_t first) {
  const std::size_t count = server.session.inferior().architecture().registers().size();
  const std::vector<std::string> words = arguments.words();
  std::vector<std::size_t> numbers;
  for (std::size_t i = first; i < words.size(); i++) {
    numbers.push_back(parse_number(words[i]));
    if (numbers.back() >= count) throw Error(ErrorKind::Usage, "bad register number");
  }
  for (std::size_t number = 0; words.size() <= first && number < count; number++) numbers.push_back(number);
  return numbers;
}

const RegisterInfo& register_numbered(Server& server, std::size_t number) {
  return server.session.inferior().architecture().registers()[number];
}

// One that this processor lacks keeps its number, and has no name.
bool exists(Server& server, const RegisterInfo& info) {
  const Frame* frame = server.session.find_frame();
  return frame == nullptr || frame->stack().top().read_register(info.id);
}

Fields register_names(Server& server, Arguments& arguments) {
  Fields names;
  for (const std::size_t number : chosen_registers(server, arguments, 0)) {
    const RegisterInfo& info = register_numbered(server, number);
    names.add("", exists(server, info) ? info.name : "");
  }
  return Fields().list("register-names", names);
}

Fields register_values(Server& server, Arguments& arguments) {
  const bool skips_absent = arguments.take_if("--skip-unavailable");
  arguments.expect(1, kAny, "[--skip-unavailable] FORMAT [REGISTER...]");
  const std::string format = arguments.word(0);
  if (format.size() != 1 || !contains("xotdzrN", format))
    throw Error(ErrorKind::Usage, "Unknown register format \"{}\".", format);
  PrintOptions options = value_options(server);
  options.format = format == "N" ? '\0' : format == "r" ? 'z' : format[0];
  const Frame& frame = server.session.frame("No registers.");
  Fields values;
  for (const std::size_t number : chosen_registers(server, arguments, 1)) {
    const RegisterInfo& info = register_numbered(server, number);
    if (!exists(server, info)) continue;
    const Value value = register_value(info, frame, server.debugger.viewpoint(frame));
    if (!skips_absent || !value.is_wholly_absent())
      values.tuple(
          "", Fields().add("number", std::to_string(number)).add("value", format_nested(value, options)));
  }
  return Fields().list("register-values", values);
}

Fields changed_registers(Server& server, Arguments& arguments,
                         std::map<const RegisterInfo*, std::optional<Bytes>>& seen) {
  const Frame& frame = server.session.frame("No registers.");
  Fields changed;
  for (const std::size_t number : chosen_registers(server, arguments, 0)) {
    const RegisterInfo& info = register_numbered(server, number);
    const std::optional<Bytes> now = frame.read_register(info.id);
    if (std::exchange(seen[&info], now) != now) changed.add("", std::to_string(number));
  }
  return Fields().list("changed-registers", changed);
}

Address address_in(Server& server, const std::string& expression, const Options& options = {}) {
  return to_address(server.session.evaluate(expression)) +
         (options.contains("-o") ? parse_number(options.at("-o")) : 0);
}

std::size_t byte_count(std::int64_t count) {
  if (count < 0 || static_cast<std::size_t>(count) > editor::longest_message())
    throw Error(ErrorKind::Usage, "The count must be from 0 to {} (max-message-size).",
                editor::longest_message());
  return count;
}

Bytes read_some(Server& server, Address address, std::size_t size) {
  Bytes bytes(size);
  bytes.resize(server.session.viewpoint().read_some(address, bytes));
  if (bytes.empty() && size > 0) throw Error(ErrorKind::Memory, "Unable to read memory.");
  return bytes;
}

Fields read_bytes(Server& server, Arguments& arguments) {
  const Options options = arguments.take_options({"-o="});
  arguments.expect(2, 2, "[ -o OFFSET ] ADDR LENGTH.");
  const Address address = address_in(server, arguments.word(0), options);
  const Bytes bytes = read_some(server, address, byte_count(parse_number(arguments.word(1))));
  return Fields().list("memory",
                       Fields().tuple("", Fields()
                                              .add("begin", address_text(address.offset))
                                              .add("offset", address_text(0))
                                              .add("end", address_text(address.offset + bytes.size()))
                                              .add("contents", editor::to_hex(bytes))));
}

Fields write_bytes(Server& server, Arguments& arguments) {
  arguments.expect(2, 3, "ADDR DATA [COUNT].");
  const Bytes pattern = editor::from_hex(arguments.word(1));
  Bytes bytes(arguments.size() == 3 && !pattern.empty() ? byte_count(parse_number(arguments.word(2)))
                                                        : pattern.size());
  for (std::size_t i = 0; i < bytes.size(); i++) bytes[i] = pattern[i % pattern.size()];
  server.write_memory(server.debugger.focus(), address_in(server, arguments.word(0)), bytes);
  return {};
}

// The older command, which formats words in rows. Emacs's memory buffer uses it.
Fields read_words(Server& server, Arguments& arguments) {
  const Options options = arguments.take_options({"-o="});
  arguments.expect(5, 6, "ADDR WORD-FORMAT WORD-SIZE NR-ROWS NR-COLS [ASCHAR].");
  const std::vector<std::string> words = arguments.words();
  const std::size_t size = byte_count(parse_number(words[2]));
  if (words[1].size() != 1 || !contains("xduotacfz", words[1]) || !std::has_single_bit(size) || size > 8)
    throw Error(ErrorKind::Usage, "-data-read-memory: invalid word format or size.");
  const std::size_t row = byte_count(static_cast<std::int64_t>(size * byte_count(parse_number(words[4]))));
  const std::size_t total = byte_count(static_cast<std::int64_t>(row * byte_count(parse_number(words[3]))));
  const Address address = address_in(server, words[0], options);
  const Bytes bytes = read_some(server, address, total);
  const Viewpoint viewpoint = server.session.viewpoint();
  Fields rows;
  for (std::size_t start = 0; start < total; start += row) {
    check_interrupt();
    Fields data;
    std::string letters;
    for (std::size_t at = start; at < start + row; at += size)
      data.add("", at + size > bytes.size()
                       ? "N/A"
                       : examine(address + at, words[1][0], size, viewpoint, value_options(server)).text);
    for (std::size_t at = start; at < start + row && words.size() == 6; at++)
      letters += at >= bytes.size()        ? 'X'
                 : std::isprint(bytes[at]) ? static_cast<char>(bytes[at])
                                           : words[5][0];
    Fields fields = Fields().add("addr", address_text(address.offset + start)).list("data", data);
    rows.tuple("", words.size() == 6 ? fields.add("ascii", letters) : fields);
  }
  return Fields()
      .add("addr", address_text(address.offset))
      .number("nr-bytes", std::ssize(bytes))
      .add("total-bytes", std::to_string(total))
      .add("next-row", address_text(address.offset + row))
      .add("prev-row", address_text(address.offset - row))
      .add("next-page", address_text(address.offset + total))
      .add("prev-page", address_text(address.offset - total))
      .list("memory", rows);
}

PcRange function_around(Server& server, Pc pc) {
  const CodePlace place = server.session.inferior().modules().describe(pc);
  if (place.function != nullptr) {
    for (const FileRange& range : place.function->ranges) {
      if (place.module->loaded_at(range).contains(pc)) return place.module->loaded_at(range);
    }
  }
  if (!place.symbol)
    throw Error(ErrorKind::NotFound, "-data-disassemble: No function contains specified address");
  return {place.symbol->address, place.symbol->address + place.symbol->size};
}

PcRange range_to_disassemble(Server& server, const Options& options) {
  if (options.contains("-a")) return function_around(server, address_in(server, options.at("-a")).offset);
  if (options.contains("-s") && options.contains("-e"))
    return {address_in(server, options.at("-s")).offset, address_in(server, options.at("-e")).offset};
  if (!options.contains("-f") || !options.contains("-l"))
    throw Error(
        ErrorKind::Usage,
        "-data-disassemble: Usage: (-f FILE -l LINE [-n COUNT] | -s START -e END | -a ADDRESS) -- MODE");
  const LocationSpec spec = {
      .kind = LocationSpec::Kind::Line, .file = options.at("-f"), .line = parse_int(options.at("-l"))};
  for (const CodeLocation& place : server.debugger.resolve(spec, {}, server.debugger.focus())) {
    if (place.module == server.session.inferior().modules().module_at(place.pc))
      return function_around(server, place.pc);
  }
  throw Error(ErrorKind::NotFound, "-data-disassemble: Invalid line number");
}

struct SourceRun {
  std::optional<LineInfo> line;
  Fields instructions;
};

bool is_same_line(const std::optional<LineInfo>& first, const std::optional<LineInfo>& second) {
  return first && second ? first->line == second->line && first->file->path == second->file->path
                         : !first && !second;
}

// Advances `pc`.
Fields instruction_fields(Server& server, const CodePlace& place, Pc& pc, bool with_bytes) {
  const cli::InstructionText instruction = cli::read_instruction(server.session, pc);
  Fields fields = Fields().add("address", address_text(pc));
  if (const std::optional<Pc> entry = place.function_entry()) {
    fields.add("func-name", place.symbol ? place.symbol->name() : place.function->signature());
    fields.number("offset", static_cast<std::int64_t>(pc - *entry));
  }
  if (with_bytes) fields.add("opcodes", editor::to_hex(instruction.code, " "));
  pc += instruction.code.size();
  return fields.add("inst", instruction.text);
}

Fields disassemble(Server& server, Arguments& arguments) {
  Options options =
      arguments.take_options({"-s=", "-e=", "-a=", "-f=", "-l=", "-n=", "--opcodes=", "--source"});
  const std::int64_t mode = arguments.size() == 0 ? 0 : parse_number(arguments.word(0));
  if (mode < 0 || mode > 5)
    throw Error(ErrorKind::Usage, "-data-disassemble: Mode argument must be in the range 0-5.");
  const bool with_source = (mode != 0 && mode != 2) || options.contains("--source");
  const bool with_bytes = mode == 2 || mode == 3 || mode == 5 ||
                          (options.contains("--opcodes") && options["--opcodes"] != "none");
  const PcRange range = range_to_disassemble(server, options);
  byte_count(static_cast<std::int64_t>(std::max(range.begin, range.end) - range.begin));
  std::size_t left = options.contains("-n") ? parse_number(options["-n"]) : kAny;
  std::vector<SourceRun> runs;
  for (Pc pc = range.begin; pc < range.end && left > 0; left--) {
    check_interrupt();
    const CodePlace place = server.session.inferior().modules().describe(pc);
    if (runs.empty() || !is_same_line(runs.back().line, place.line)) runs.push_back({place.line});
    runs.back().instructions.tuple("", instruction_fields(server, place, pc, with_bytes));
  }
  const bool has_lines =
      with_source && std::any_of(runs.begin(), runs.end(), [](const SourceRun& run) { return run.line; });
  Fields list;
  for (const SourceRun& run : runs) {
    Fields source = Fields().number("line", run.line ? run.line->line : 0);
    if (run.line) source.append(file_fields(server, *run.line->file));
    has_lines ? list.tuple("src_and_asm_line", source.list("line_asm_insn", run.instructions))
              : list.append(run.instructions);
  }
  return Fields().list("asm_insns", list);
}

}  // namespace

void add_data_commands(Commands& commands) {
  using enum Command::Kind;
  commands["-data-evaluate-expression"] = {Changes, evaluate};
  commands["-data-list-register-names"] = {Looks, register_names};
  commands["-data-list-register-values"] = {Looks, register_values};
  commands["-data-list-changed-registers"] = {
      Looks, [seen = std::map<const RegisterInfo*, std::optional<Bytes>>()](Server& server,
                                                                            Arguments& arguments) mutable {
        return changed_registers(server, arguments, seen);
      }};
  commands["-data-read-memory-bytes"] = {Looks, read_bytes};
  commands["-data-read-memory"] = {Looks, read_words};
  commands["-data-write-memory-bytes"] = {Changes, write_bytes};
  commands["-data-disassemble"] = {Looks, disassemble};
}

}  // namespace lanedb::mi
