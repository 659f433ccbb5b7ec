#include "symbols/elf/debug_file.h"

#include <libdeflate.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "symbols/elf/byte_reader.h"
#include "symbols/elf/debuginfod.h"
#include "symbols/module.h"

namespace lanedb {
namespace {

constexpr char kNotFound[] = " (not found)";
constexpr char kOtherBuild[] = " (different build)";

std::vector<std::string>& chosen_directories() {
  static std::vector<std::string> list{"/usr/lib/debug"};
  return list;
}

std::string sysroot() {
  const std::string& root = core_search_paths().sysroot;
  return root == "target:" ? "" : root.substr(0, root.find_last_not_of('/') + 1);
}

std::vector<std::string> directories() {
  std::vector<std::string> all = chosen_directories();
  if (sysroot().empty()) return all;
  for (const std::string& directory : chosen_directories()) all.push_back(sysroot() + directory);
  return all;
}

// By build id.
std::map<std::string, std::string, std::less<>>& downloads() {
  static std::map<std::string, std::string, std::less<>> paths;
  return paths;
}

std::shared_ptr<const ElfFile> try_open(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) return nullptr;
  try {
    return std::make_shared<ElfFile>(path);
  } catch (const Error&) {
    return nullptr;
  }
}

bool has_build_id(const ElfFile& file, ByteView id) {
  return !id.empty() && as_text(file.build_id()) == as_text(id);
}

std::string real_directory(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  const std::string real = realpath(path.c_str(), buffer.data()) ? buffer.data() : path;
  return real.substr(0, real.rfind('/') + 1);
}

std::uint32_t crc32(ByteView bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

std::shared_ptr<const ElfFile> find_by_build_id(ByteView id) {
  if (id.size() < 2) return nullptr;
  std::string name = fmt::format("/.build-id/{:02x}/", id[0]);
  for (const std::uint8_t byte : id.subspan(1)) name += fmt::format("{:02x}", byte);
  for (const std::string& directory : directories())
    if (auto found = try_open(directory + name + ".debug"); found && has_build_id(*found, id)) return found;
  const auto downloaded = downloads().find(as_text(id));
  return downloaded != downloads().end() ? try_open(downloaded->second) : nullptr;
}

// A server may send anything.
bool download(ByteView id, const std::string& name) {
  const std::optional<std::string> path = debuginfod().debug_file(id, name);
  if (!path) return false;
  const std::shared_ptr<const ElfFile> file = try_open(*path);
  if (!file || !has_build_id(*file, id)) {
    debuginfod().warn(fmt::format("{} is not the debug information of {}, and is not used.", *path, name));
    return false;
  }
  downloads()[std::string(as_text(id))] = *path;
  return true;
}

std::shared_ptr<const ElfFile> find_by_link(const ElfFile& file) {
  ByteReader link(file.contents(".gnu_debuglink"));
  const std::string name(link.string());
  link.seek((link.position() + 3) / 4 * 4);
  const auto checksum = link.read<std::uint32_t>();
  if (link.failed()) return nullptr;
  const std::string home = real_directory(file.path());
  std::vector<std::string> places{home, home + ".debug/"};
  for (const std::string& directory : directories()) places.push_back(directory + home);
  for (const std::string& place : places) {
    auto found = try_open(place + name);
    if (!found || (!found->section(".debug_info") && !found->section(".symtab"))) continue;
    if (has_build_id(*found, file.build_id()) || crc32(found->image()) == checksum) return found;
  }
  return nullptr;
}

}  // namespace

void set_debug_file_directories(std::vector<std::string> list) {
  chosen_directories() = std::move(list);
}

std::shared_ptr<const ElfFile> find_debug_file(const ElfFile& file) {
  auto found = find_by_build_id(file.build_id());
  return found ? found : find_by_link(file);
}

std::shared_ptr<const ElfFile> find_supplementary_file(const ElfFile& file) {
  ByteReader link(file.contents(".gnu_debugaltlink"));
  const std::string name(link.string());
  const ByteView id = link.take(link.remaining());
  if (link.failed()) return nullptr;
  auto found = try_open(name.starts_with('/') ? name : real_directory(file.path()) + name);
  if (!found || !has_build_id(*found, id)) found = find_by_build_id(id);
  return !found && download(id, name) ? find_by_build_id(id) : found;
}

bool download_debug_file(const ElfFile& file) {
  return download(file.build_id(), file.path());
}

std::string placeholder_path(const std::string& path, bool is_other_build) {
  return path + (is_other_build ? kOtherBuild : kNotFound);
}

bool is_placeholder_path(std::string_view path) {
  return path.ends_with(kNotFound) || path.ends_with(kOtherBuild);
}

CoreSearchPaths& core_search_paths() {
  static CoreSearchPaths paths;
  return paths;
}

std::vector<std::string> places_of_core_library(const std::string& path) {
  std::vector<std::string> places{sysroot() + path};
  for (const std::string_view folder : split(core_search_paths().libraries, ':'))
    if (!folder.empty()) places.push_back(fmt::format("{}/{}", folder, base_name(path)));
  return places;
}

}  // namespace lanedb
