#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/source.h"

namespace lanedb {

class Runtimes;

struct SourceText {
  std::string path;                // where it was found; empty if it came from a module or a runtime
  std::vector<std::string> lines;  // line 1 first, without line endings or a byte-order mark
  std::int64_t modified = 0;       // nanoseconds since 1970, or 0
};

// Finds and keeps the text of source files.
class Sources {
 public:
  struct Substitution {
    std::string from;
    std::string to;
  };

  explicit Sources(const Runtimes& runtimes) : runtimes_(runtimes) {}

  // Throws Error(NotFound): "a.c: No such file or directory." A file that has changed is read again.
  std::shared_ptr<const SourceText> text(const SourceFile& file);

  std::vector<std::string> directories;     // searched first; the unit's and the current one always follow
  std::vector<Substitution> substitutions;  // the first whose `from` is a leading folder applies
  // The last resort: gives the path of a copy.
  std::function<std::optional<std::string>(const SourceFile&)> find_elsewhere;

  std::string substituted(const std::string& path) const;

 private:
  std::vector<std::string> candidates(const SourceFile& file) const;

  const Runtimes& runtimes_;
  std::map<std::string, std::shared_ptr<const SourceText>> by_path_;
};

}  // namespace lanedb
