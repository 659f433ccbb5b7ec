#include "symbols/elf/debuginfod.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/interrupt.h"
#include "base/scope_exit.h"
#include "base/text.h"

namespace lanedb {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr char kLibrary[] = "libdebuginfod.so.1";
constexpr char kUrlsVariable[] = "DEBUGINFOD_URLS";

struct Client;

// The functions of libdebuginfod, which brings in curl and thirty other libraries.
struct Library {
  Client* (*begin)() = nullptr;
  int (*find_debug_file)(Client*, const unsigned char*, int, char**) = nullptr;
  int (*find_executable)(Client*, const unsigned char*, int, char**) = nullptr;
  int (*find_source)(Client*, const unsigned char*, int, const char*, char**) = nullptr;
  void (*set_progress)(Client*, int (*)(Client*, long, long)) = nullptr;
  const char* (*url)(Client*) = nullptr;
  Client* client = nullptr;  // null if the library is missing

  Library() {
    void* handle = dlopen(kLibrary, RTLD_NOW | RTLD_LOCAL);
    const auto bind = [&]<typename Function>(Function& function, const char* name) {
      function = reinterpret_cast<Function>(dlsym(handle, name));
      return function != nullptr;
    };
    if (handle != nullptr && bind(begin, "debuginfod_begin") &&
        bind(find_debug_file, "debuginfod_find_debuginfo") &&
        bind(find_executable, "debuginfod_find_executable") && bind(find_source, "debuginfod_find_source") &&
        bind(set_progress, "debuginfod_set_progressfn") && bind(url, "debuginfod_get_url"))
      client = begin();
  }
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

// The library's own rule.
std::filesystem::path cache_folder() {
  const auto variable = [](const char* name) {
    return std::string(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  if (const std::string chosen = variable("DEBUGINFOD_CACHE_PATH"); !chosen.empty()) return chosen;
  if (const std::string old = variable("HOME") + "/.debuginfod_client_cache"; access(old.c_str(), F_OK) == 0)
    return old;
  const std::string caches = variable("XDG_CACHE_HOME");
  return (caches.empty() ? variable("HOME") + "/.cache" : caches) + "/debuginfod_client";
}

// Some releases of the library take a cancelled download for a missing file, and note that for ten minutes
// with an empty one.
void forget_misses(ByteView id) {
  std::string name;
  for (const std::uint8_t byte : id) name += fmt::format("{:02x}", byte);
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(cache_folder() / name, error))
    if (entry.file_size(error) == 0) std::filesystem::remove(entry, error);
}

std::string size_text(long bytes) {
  const auto size = static_cast<double>(bytes);
  return bytes < 1 << 20 ? fmt::format("{:.2f} K", size / 1024) : fmt::format("{:.2f} M", size / (1 << 20));
}

// One download. It says nothing while the answer may yet be a quick "no such file".
struct Transfer {
  std::string what;
  std::function<void(const std::string&)> tell;
  Clock::time_point last_told = Clock::now();
  bool has_begun = false;
  bool is_announced = false;
  bool is_cancelled = false;

  void announce(long total) {
    if (!std::exchange(is_announced, true))
      tell(fmt::format("Downloading {}{}...", total > 0 ? size_text(total) + " " : "", what));
  }

  void progress(long done, long total) {
    has_begun = true;
    if (Clock::now() - last_told < 1s) return;
    last_told = Clock::now();
    if (is_announced && done > 0)
      tell(total > 0 ? fmt::format("  {}% of {}", 100 * done / total, size_text(total))
                     : "  " + size_text(done));
    announce(total);
  }
};

Transfer* current_transfer = nullptr;

int on_progress(Client* /*client*/, long done, long total) {
  Transfer& transfer = *current_transfer;
  transfer.is_cancelled = transfer.is_cancelled || take_interrupt();
  try {
    if (!transfer.is_cancelled) transfer.progress(done, total);
  } catch (const std::exception&) {
    transfer.is_cancelled = true;
  }
  return transfer.is_cancelled ? 1 : 0;
}

}  // namespace

Debuginfod& debuginfod() {
  static Debuginfod one;
  return one;
}

std::optional<std::string> Debuginfod::debug_file(ByteView id, const std::string& name) {
  return find(Kind::DebugFile, id, name);
}

std::optional<std::string> Debuginfod::executable(ByteView id, const std::string& name) {
  return find(Kind::Executable, id, name);
}

std::optional<std::string> Debuginfod::source(ByteView id, const std::string& path) {
  return path.starts_with('/') ? find(Kind::Source, id, path) : std::nullopt;
}

void Debuginfod::reset() {
  ++resets_;
  std::erase_if(answers_, [](const auto& entry) { return !entry.second; });
}

std::optional<std::string> Debuginfod::find(Kind kind, ByteView id, const std::string& name) {
  std::string key = fmt::format("{} {} ", static_cast<int>(kind), kind == Kind::Source ? name : "");
  key.append(id.begin(), id.end());
  if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
  if (mode == Mode::Off || id.empty() || trim(urls).empty() || !tell) return std::nullopt;
  if (mode == Mode::Ask) mode = ask() ? Mode::On : Mode::Off;
  if (mode == Mode::Off) return std::nullopt;
  if (library().client == nullptr) {
    mode = Mode::Off;
    warn(fmt::format("debuginfod is turned off: {} cannot be loaded. Debian has it in libdebuginfod1.",
                     kLibrary));
    return std::nullopt;
  }
  return answers_[key] = download(kind, id, name);
}

std::optional<std::string> Debuginfod::download(Kind kind, ByteView id, const std::string& name) {
  constexpr std::array kKinds = {"separate debug info for", "executable for", "source file"};
  Transfer transfer{fmt::format("{} {}", kKinds.at(static_cast<std::size_t>(kind)), name),
                    [this](const std::string& line) {
                      if (verbosity > 0) tell(line);
                    }};
  const ScopedValue current(current_transfer, &transfer);
  // The library takes its servers only from the environment.
  const char* inherited = std::getenv(kUrlsVariable);
  const std::optional<std::string> before =
      inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
  const ScopeExit restore(
      [&] { before ? setenv(kUrlsVariable, before->c_str(), 1) : unsetenv(kUrlsVariable); });
  setenv(kUrlsVariable, urls.c_str(), 1);

  const Library& calls = library();
  calls.set_progress(calls.client, on_progress);
  char* path = nullptr;
  const ScopeExit release([&] { std::free(path); });
  const auto size = static_cast<int>(id.size());
  const int result = kind == Kind::Source
                         ? calls.find_source(calls.client, id.data(), size, name.c_str(), &path)
                     : kind == Kind::DebugFile ? calls.find_debug_file(calls.client, id.data(), size, &path)
                                               : calls.find_executable(calls.client, id.data(), size, &path);
  if (transfer.is_cancelled) request_interrupt();
  if (result >= 0) {
    if (transfer.has_begun) transfer.announce(lseek(result, 0, SEEK_END));
    close(result);
    return path;
  }
  if (transfer.is_cancelled) forget_misses(id);
  if (transfer.is_cancelled)
    tell(fmt::format("Cancelling download of {}...", transfer.what));
  else if (result != -ENOENT)
    warn(fmt::format("Download failed: {}.  Continuing without {}.", std::strerror(-result), transfer.what));
  else if (verbosity > 1 || transfer.is_announced)
    tell(fmt::format("No server has the {}.", transfer.what));
  return std::nullopt;
}

}  // namespace lanedb
