#include "python/objfiles.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <unordered_set>
#include <utility>

#include "debugger/debugger.h"

namespace lanedb::python {
namespace {

std::string version_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return path;
  return fmt::format("{} {} {} {}", status.st_dev, status.st_ino, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

}  // namespace

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  return realpath(path.c_str(), buffer.data()) != nullptr ? buffer.data() : path;
}

int Objfiles::number_of(const Module& module) {
  update();
  const auto [found, is_new] = numbers_.try_emplace(&module, static_cast<int>(entries_.size()));
  if (is_new) entries_.push_back({.module = &module, .is_loaded = false});
  return found->second;
}

const Module* Objfiles::find(int number) {
  update();
  const bool is_loaded = static_cast<std::size_t>(number) < entries_.size() && entries_[number].is_loaded;
  return is_loaded ? entries_[number].module : nullptr;
}

const std::vector<int>& Objfiles::loaded() {
  update();
  return loaded_;
}

std::vector<Objfiles::Change> Objfiles::take_changes() {
  update();
  return std::exchange(changes_, {});
}

int Objfiles::add(const Module& module, int inferior) {
  const auto number = static_cast<int>(entries_.size());
  if (module.kind() == ModuleKind::Executable) {
    const std::string version = version_of(module.path());
    if (std::exchange(executable_version_, version) == version && entries_[executable_].is_loaded) {
      entries_[executable_].module = &module;
      return executable_;
    }
    executable_ = number;
  }
  entries_.push_back({&module, inferior});
  changes_.push_back({number, true});
  return number;
}

void Objfiles::update() {
  if (std::exchange(generation_, ModuleList::global_generation()) == ModuleList::global_generation()) return;
  const auto first_change = static_cast<std::ptrdiff_t>(changes_.size());
  // Modules nearly always come at the end, and a JIT compiler may load thousands, one by one.
  std::size_t unchanged = 0;
  std::vector<int> rest;
  for (const Inferior* inferior : debugger_.inferiors()) {
    for (const Module* module : inferior->modules().modules()) {
      if (rest.empty() && unchanged < loaded_.size() && entries_[loaded_[unchanged]].module == module) {
        ++unchanged;
        continue;
      }
      const auto [found, is_new] = numbers_.try_emplace(module);
      if (is_new) found->second = add(*module, inferior->number());
      rest.push_back(found->second);
    }
  }
  const std::vector<int> before(loaded_.begin() + static_cast<std::ptrdiff_t>(unchanged), loaded_.end());
  loaded_.resize(unchanged);
  loaded_.insert(loaded_.end(), rest.begin(), rest.end());
  const std::unordered_set<int> now(rest.begin(), rest.end());
  for (const int number : before) {
    if (now.contains(number)) continue;
    entries_[number].is_loaded = false;
    changes_.insert(changes_.begin() + first_change, {number, false});
  }
}

}  // namespace lanedb::python
