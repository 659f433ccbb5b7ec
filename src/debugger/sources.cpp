#include "debugger/sources.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"
#include "runtimes/runtimes.h"

namespace lanedb {
namespace {

constexpr off_t kLargestSource = 256 << 20;

std::shared_ptr<const SourceText> split_lines(std::string_view text, SourceText source = {}) {
  for (text = without_byte_order_mark(text); !text.empty();) source.lines.push_back(as_utf8(take_line(text)));
  return std::make_shared<SourceText>(std::move(source));
}

}  // namespace

std::string Sources::substituted(const std::string& path) const {
  for (const Substitution& rule : substitutions) {
    if (path == rule.from || path.starts_with(rule.from + "/"))
      return rule.to + path.substr(rule.from.size());
  }
  return path;
}

std::vector<std::string> Sources::candidates(const SourceFile& file) const {
  const bool is_relative = !file.name.starts_with('/');
  std::vector<std::string> paths;
  if (!is_relative) paths.push_back(substituted(file.path));
  for (const std::string& directory : directories) paths.push_back(directory + "/" + file.name);
  if (is_relative) paths.insert(paths.end(), {substituted(file.path), substituted(file.name)});
  for (const std::string& directory : directories)
    paths.push_back(directory + "/" + std::string(base_name(file.name)));
  paths.emplace_back(base_name(file.name));
  const auto exists = [](const std::string& path) { return access(path.c_str(), F_OK) == 0; };
  if (find_elsewhere && std::none_of(paths.begin(), paths.end(), exists))
    if (const std::optional<std::string> copy = find_elsewhere(file)) paths.push_back(*copy);
  return paths;
}

std::shared_ptr<const SourceText> Sources::text(const SourceFile& file) {
  if (file.text) return split_lines(*file.text);
  if (const std::optional<std::string> recovered = runtimes_.source_text(file))
    return split_lines(*recovered);
  for (const std::string& path : candidates(file)) {
    struct stat status = {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    const std::int64_t modified = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
    std::shared_ptr<const SourceText>& kept = by_path_[path];
    if (kept && kept->modified == modified) return kept;
    if (status.st_size > kLargestSource) throw Error(ErrorKind::BadInput, "{}: File too large.", path);
    std::ifstream stream(path, std::ios::binary);
    if (!stream) throw_system_error(path);
    const std::string contents(std::istreambuf_iterator<char>(stream), {});
    return kept = split_lines(contents, {.path = path, .modified = modified});
  }
  throw Error(ErrorKind::NotFound, "{}: No such file or directory.", file.name);
}

}  // namespace lanedb
