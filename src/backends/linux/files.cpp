#include "backends/linux/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "base/bytes.h"
#include "base/text.h"

namespace lanedb::native {

std::string read_file(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> chunk;
  for (ssize_t count = 0; file && (count = read(file.get(), chunk.data(), chunk.size())) > 0;)
    text.append(chunk.data(), static_cast<std::size_t>(count));
  return text;
}

std::string read_link(const std::string& path) {
  std::string target(PATH_MAX, '\0');
  target.resize(
      static_cast<std::size_t>(std::max<ssize_t>(readlink(path.c_str(), target.data(), target.size()), 0)));
  return target;
}

bool is_same_file(const std::string& first, const std::string& second) {
  struct stat a {};
  struct stat b {};
  return stat(first.c_str(), &a) == 0 && stat(second.c_str(), &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

std::string proc_path(pid_t task, std::string_view name) {
  return fmt::format("/proc/{}/{}", task, name);
}

std::string status_field(pid_t task, std::string_view name) {
  const std::string status = read_file(proc_path(task, "status"));
  for (const std::string_view line : split(status, '\n'))
    if (line.starts_with(name) && line.substr(name.size()).starts_with(':'))
      return std::string(trim(line.substr(name.size() + 1)));
  return "";
}

std::vector<pid_t> list_tasks(pid_t pid) {
  std::vector<pid_t> tasks;
  DIR* folder = opendir(proc_path(pid, "task").c_str());
  if (!folder) return tasks;
  while (const dirent* entry = readdir(folder))
    if (const auto id = parse_integer(entry->d_name)) tasks.push_back(static_cast<pid_t>(*id));
  closedir(folder);
  std::sort(tasks.begin(), tasks.end(),
            [&](pid_t a, pid_t b) { return std::pair(a != pid, a) < std::pair(b != pid, b); });
  return tasks;
}

std::vector<Mapping> list_mappings(pid_t task) {
  const std::string text = read_file(proc_path(task, "maps"));
  std::vector<Mapping> mappings;
  for (std::string_view line : split(text, '\n')) {
    if (line.empty()) continue;
    char* dash = nullptr;
    const Pc begin = std::strtoull(line.data(), &dash, 16);
    const Pc end = std::strtoull(dash + 1, nullptr, 16);
    for (int column = 0; column < 5; ++column) take_word(line);
    mappings.push_back({{begin, end}, std::string(line)});
  }
  return mappings;
}

std::map<std::uint64_t, std::uint64_t> read_auxiliary_vector(pid_t task) {
  const std::string text = read_file(proc_path(task, "auxv"));
  const ByteView bytes(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
  std::map<std::uint64_t, std::uint64_t> entries;
  for (std::size_t at = 0; at + 16 <= bytes.size(); at += 16)
    entries.emplace(load<std::uint64_t>(bytes.subspan(at)), load<std::uint64_t>(bytes.subspan(at + 8)));
  return entries;
}

bool waits_for_something(pid_t task, long interrupted_call) {
  if (!status_field(task, "State").starts_with('S')) return false;
  const std::string line = read_file(proc_path(task, "syscall"));
  const std::vector<std::string_view> words = split_words(line);
  if (words.size() < 3) return line.empty();
  long call = parse_integer(words[0]).value_or(-1);
  if (call == SYS_restart_syscall) call = interrupted_call;
  if (call == SYS_select || call == SYS_pselect6) return words[1] != "0x0";
  if (call == SYS_poll || call == SYS_ppoll) return words[2] != "0x0";
  return call != SYS_nanosleep && call != SYS_clock_nanosleep;
}

}  // namespace lanedb::native
