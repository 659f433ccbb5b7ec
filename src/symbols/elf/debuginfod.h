#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace lanedb {

// Downloads files by build id, once the user has said that it may. libdebuginfod, which has the protocol and
// the cache, is loaded at the first download.
class Debuginfod {
 public:
  enum class Mode { On, Off, Ask };

  // Each gives the path of the file in the cache. A file is asked for once, until reset(). `name` is for
  // messages. Ctrl-C ends the download and is then passed on.
  std::optional<std::string> debug_file(ByteView id, const std::string& name);
  std::optional<std::string> executable(ByteView id, const std::string& name);
  std::optional<std::string> source(ByteView id, const std::string& path);

  // Forgets what could not be had.
  void reset();
  // 0 while nothing may be downloaded, and otherwise a number that changes with each reset().
  unsigned generation() const { return mode == Mode::Off ? 0 : resets_ + 1; }

  Mode mode = Mode::Off;
  std::string urls;  // with blanks between them
  int verbosity = 1;
  // Set by the front end.
  std::function<bool()> ask;
  std::function<void(const std::string& line)> tell;
  std::function<void(const std::string& message)> warn;

 private:
  enum class Kind { DebugFile, Executable, Source };

  std::optional<std::string> find(Kind kind, ByteView id, const std::string& name);
  std::optional<std::string> download(Kind kind, ByteView id, const std::string& name);

  std::map<std::string, std::optional<std::string>> answers_;
  unsigned resets_ = 0;
};

Debuginfod& debuginfod();

}  // namespace lanedb
