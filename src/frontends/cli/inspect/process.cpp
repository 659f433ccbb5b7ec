#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "debugger/core_files.h"
#include "debugger/debugger.h"
#include "frontends/cli/inspect/commands.h"
#include "target/core_file.h"
#include "target/target.h"

namespace lanedb::cli {
namespace {

// Prints the heading, and returns the process's folder in /proc.
std::string introduce_process(Session& session, std::string_view arguments) {
  if (!arguments.empty()) throw Error(ErrorKind::Usage, "Too many parameters: {}", arguments);
  if (!session.debugger.is_live()) throw Error(ErrorKind::Usage, "No current process: you must name one.");
  if (open_core_file(session.debugger) != nullptr)
    throw Error(ErrorKind::Usage, "A core file does not have that.");
  const int pid = session.debugger.host().target()->info().pid;
  session.console.print("process {}\n", pid);
  return fmt::format("/proc/{}/", pid);
}

void describe_process(Session& session, std::string_view arguments) {
  if (const StoredProcess* core = open_core_file(session.debugger); core != nullptr && arguments.empty())
    return session.console.print("exe = '{}'\n", core->command_line);
  const std::string folder = introduce_process(session, arguments);
  std::string words = read_text_file(folder + "cmdline");
  std::replace(words.begin(), words.end(), '\0', ' ');
  session.console.print("cmdline = '{}'\n", trim(words));
  for (const char* name : {"cwd", "exe"}) {
    std::array<char, PATH_MAX> path{};
    if (readlink((folder + name).c_str(), path.data(), path.size() - 1) > 0)
      session.console.print("{} = '{}'\n", name, path.data());
  }
}

void list_mapped_files(Console& console, const StoredProcess& core) {
  constexpr std::string_view kRow = "  {:>18} {:>18} {:>10} {:>10} {}\n";
  console.write("Mapped address spaces:\n\n");
  console.print(kRow, "Start Addr", "End Addr", "Size", "Offset", "objfile");
  for (const auto& [range, offset, path] : core.files)
    console.print("  {:>#18x} {:>#18x} {:>#10x} {:>#10x} {}\n", range.begin, range.end,
                  range.end - range.begin, offset, path);
}

void list_mappings(Session& session, std::string_view arguments) {
  if (const StoredProcess* core = open_core_file(session.debugger); core != nullptr && arguments.empty())
    return list_mapped_files(session.console, *core);
  const std::string maps = read_text_file(introduce_process(session, arguments) + "maps");
  constexpr std::string_view kRow = "  {:>18} {:>18} {:>10} {:>10}  {:<5}  {}\n";
  session.console.write("Mapped address spaces:\n\n");
  session.console.print(kRow, "Start Addr", "End Addr", "Size", "Offset", "Perms", "objfile");
  const auto number = [](std::string_view digits) {
    return std::strtoull(std::string(digits).c_str(), nullptr, 16);
  };
  const auto hex = [](std::uint64_t value) { return fmt::format("{:#x}", value); };
  for (std::string_view line : split(trim(maps), '\n')) {
    const std::string_view range = take_word(line);
    const std::string_view permissions = take_word(line);
    const std::uint64_t offset = number(take_word(line));
    take_word(line);  // the device
    take_word(line);  // the inode
    const std::uint64_t start = number(range);
    const std::uint64_t end = number(range.substr(range.find('-') + 1));
    session.console.print(kRow, hex(start), hex(end), hex(end - start), hex(offset), permissions, line);
  }
}

}  // namespace

void add_process_commands(Session& session) {
  session.commands.add({.name = "info proc",
                        .topic = Topic::Status,
                        .help = "Show the process's command line, working folder and program.",
                        .run = [&](std::string_view text) { describe_process(session, text); }});
  session.commands.add({.name = "info proc mappings",
                        .topic = Topic::Status,
                        .help = "List the ranges of the process's memory.",
                        .run = [&](std::string_view text) { list_mappings(session, text); }});
  session.commands.add({.name = "info proc status",
                        .topic = Topic::Status,
                        .help = "Show what the kernel reports about the process.",
                        .run = [&](std::string_view text) {
                          session.console.write(read_text_file(introduce_process(session, text) + "status"));
                        }});
}

}  // namespace lanedb::cli
