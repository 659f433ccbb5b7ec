#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "expr/syntax.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/interpreter/paths.h"
#include "frontends/cli/interpreter/rank.h"
#include "frontends/cli/view/memory_text.h"
#include "frontends/cli/view/value_text.h"
#include "values/convert.h"

namespace lanedb::cli {
namespace {

constexpr std::uint64_t kChunk = 1 << 16;

void examine_memory(Session& session, std::string_view text) {
  ViewState& view = *session.view;
  Format format = take_format(text).value_or(Format{.count = text.empty() ? view.last_examined.count : 1});
  format = complete_format(session, format);
  if (text.empty() && !view.next_address)
    throw Error(ErrorKind::Usage, "Argument required (starting display address).");
  const Address address = text.empty() ? *view.next_address : to_address(session.evaluate(text));
  session.interpreter.repeat_as("x");
  view.last_examined = format;
  print_memory(session, address, format);
  if (format.count > 0 && format.letter != 'i')
    warn_of_overrun(session, address, view.next_address->offset - address.offset);
}

struct Search {
  Address start;
  std::uint64_t length = 0;
  Bytes pattern;
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
};

Search parse_search(Session& session, std::string_view text) {
  Search search;
  char size = 0;
  while (text.starts_with('/')) {
    const std::string_view before = text;
    const Format format = *take_format(text);
    if (format.letter != 0) throw Error(ErrorKind::Usage, "Invalid size granularity.");
    if (format.size != 0) size = format.size;
    if (before.find_first_of("0123456789") == 1) search.most = format.count;
  }
  const std::vector<std::string_view> parts = split_expressions(text);
  if (text.empty() || parts.size() < 2) throw Error(ErrorKind::Usage, "Missing search parameters.");
  if (parts.size() < 3) throw Error(ErrorKind::Usage, "Missing search pattern.");
  search.start = to_address(session.evaluate(parts[0]));
  if (parts[1].starts_with('+')) {
    const std::int64_t length = session.evaluate_integer(parts[1].substr(1));
    if (length < 0) throw Error(ErrorKind::Usage, "Invalid length.");
    search.length = length;
  } else {
    const std::uint64_t end = to_address(session.evaluate(parts[1])).offset;
    if (end < search.start.offset) throw Error(ErrorKind::Usage, "Invalid search space, end precedes start.");
    search.length = end - search.start.offset + 1;
  }
  for (std::size_t i = 2; i < parts.size(); ++i) {
    Value value = session.evaluate(parts[i]);
    if (size != 0) value = cast(value, integer_type(1U << std::string_view("bhwg").find(size), false));
    search.pattern.insert(search.pattern.end(), value.bytes().begin(), value.bytes().end());
  }
  if (search.pattern.empty()) throw Error(ErrorKind::Usage, "Missing search pattern.");
  if (search.length < search.pattern.size())
    throw Error(ErrorKind::Usage, "Search space too small to contain pattern.");
  return search;
}

void find_in_memory(Session& session, std::string_view text) {
  const Search search = parse_search(session, text);
  const Viewpoint viewpoint = session.viewpoint();
  std::int64_t found = 0;
  for (std::uint64_t done = 0; done < search.length && found < search.most; done += kChunk) {
    check_interrupt();
    // Chunks overlap, so that a match across their border is seen.
    const std::uint64_t wanted = std::min(kChunk + search.pattern.size() - 1, search.length - done);
    Bytes chunk(wanted);
    chunk.resize(viewpoint.read_some(search.start + done, chunk));
    for (auto at = chunk.begin(); found < search.most; ++at, ++found) {
      at = std::search(at, chunk.end(), search.pattern.begin(), search.pattern.end());
      if (at == chunk.end()) break;
      const Address match = search.start + (done + (at - chunk.begin()));
      session.console.print("{}\n", address_text(session, match.offset));
      session.debugger.store.set_variable("_",
                                          make_pointer(builtin_type(BuiltinType::Void), match, viewpoint));
    }
    if (chunk.size() < wanted && found < search.most) {
      session.console.warning(fmt::format("Unable to access target memory at {:#x}, halting search.",
                                          search.start.offset + done + chunk.size()));
      break;
    }
  }
  session.debugger.store.set_variable("numfound", make_int(static_cast<int>(found)));
  if (found == 0) return session.console.write("Pattern not found.\n");
  session.console.print("{} pattern{} found.\n", found, found == 1 ? "" : "s");
}

Bytes read_range(const Session& session, Address start, std::uint64_t size) {
  Bytes bytes;
  while (bytes.size() < size) {
    check_interrupt();
    const std::size_t done = bytes.size();
    bytes.resize(done + std::min(kChunk, size - done));
    session.viewpoint().read(start + done, MutableByteView(bytes).subspan(done));
  }
  return bytes;
}

Bytes bytes_to_dump(Session& session, bool is_value, std::string_view text) {
  if (is_value) {
    if (text.empty()) throw Error(ErrorKind::Usage, "No value to dump.");
    const Value value = session.evaluate(text);
    if (value.address() && value.bit_size() == 0) return read_range(session, *value.address(), value.size());
    return {value.bytes().begin(), value.bytes().end()};
  }
  const std::string_view first = take_word(text);
  if (text.empty()) throw Error(ErrorKind::Usage, "Missing {} address.", first.empty() ? "start" : "stop");
  const Address start = to_address(session.evaluate(first));
  const Address end = to_address(session.evaluate(text));
  if (end.offset <= start.offset)
    throw Error(ErrorKind::Usage, "Invalid memory address range (start >= end).");
  return read_range(session, start, end.offset - start.offset);
}

Bytes module_to_dump(Session& session, std::string_view address) {
  const Module* module = session.inferior().modules().module_at(to_address(session.evaluate(address)).offset);
  if (module == nullptr || !module->image().contents)
    throw Error(ErrorKind::NotFound, "No code that was compiled at run time contains {}.", address);
  return *module->image().contents;
}

// Callers read first, so that a bad range leaves the file as it was.
void write_file(Console& console, const std::string& name, const Bytes& bytes) {
  const std::string path = file_to_write(name, console);
  std::FILE* file = std::fopen(path.c_str(), "wbe");
  if (file == nullptr) throw_system_error(path);
  const bool is_whole = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  if (std::fclose(file) != 0 || !is_whole) throw_system_error(path);
}

void dump(Session& session, bool is_value, std::string_view text) {
  const std::string name = take_path(text);
  if (name.empty()) throw Error(ErrorKind::Usage, "Missing filename.");
  write_file(session.console, name, bytes_to_dump(session, is_value, text));
}

void dump_module(Session& session, std::string_view text) {
  const std::string_view address = take_word(text);
  if (text.empty()) throw Error(ErrorKind::Usage, "Usage: maintenance jit dump ADDRESS FILE");
  write_file(session.console, parse_path(text), module_to_dump(session, address));
}

}  // namespace

void add_memory_commands(Session& session) {
  CommandTable& table = session.commands;
  table.add({.name = "x",
             .topic = Topic::Data,
             .usage = "[/COUNT FORMAT SIZE] [ADDRESS]",
             .help = "Show memory, as in \"x/4dw pointer\".\n"
                     "  FORMAT is one of those of \"print\", or i (instruction).\n"
                     "  SIZE is b, h, w or g: 1, 2, 4 or 8 bytes. A negative COUNT goes backward.\n"
                     "  What is left out is as it was last time, and Enter shows what comes next.",
             .completes = Completes::Expression,
             .run = [&](std::string_view text) { examine_memory(session, text); }});
  table.add({.name = "find",
             .topic = Topic::Data,
             .usage = "[/SIZE] [/MOST] START, END | +LENGTH, EXPR...",
             .help = "Search memory for the bytes of some values.\n"
                     "$_ becomes the last match, and $numfound how many there were.",
             .completes = Completes::Expression,
             .run = [&](std::string_view text) { find_in_memory(session, text); }});
  table.add({.name = "dump", .topic = Topic::Data, .help = "Write raw bytes to a file."});
  table.add({.name = "dump memory",
             .topic = Topic::Data,
             .usage = "FILE START END",
             .help = "Write a range of memory to a file.",
             .completes = Completes::File,
             .run = [&](std::string_view text) { dump(session, false, text); }});
  table.add({.name = "dump value",
             .topic = Topic::Data,
             .usage = "FILE EXPR",
             .help = "Write the bytes of a value to a file.",
             .completes = Completes::File,
             .run = [&](std::string_view text) { dump(session, true, text); }});
  table.add_alias("dump binary", table.find("dump"));
  table.add({.name = "maintenance", .aliases = {"mt"}, .help = "Look into the debugger's own workings."});
  table.add({.name = "maintenance jit", .help = "Code that was compiled at run time."});
  table.add({.name = "maintenance jit dump",
             .topic = Topic::Files,
             .usage = "ADDRESS FILE",
             .help = "Write the JIT object or SPIR-V module that contains an address to a file.",
             .completes = Completes::File,
             .run = [&](std::string_view text) { dump_module(session, text); }});
}

}  // namespace lanedb::cli
