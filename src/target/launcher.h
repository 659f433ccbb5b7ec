#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace lanedb {

class Target;

using Environment = std::map<std::string, std::string>;

struct VirtualGpuOptions {
  bool enabled = true;
  int simd_width = 16;
};

struct LaunchSpec {
  std::string program;    // a path
  std::string arguments;  // as typed: a shell expands quotes, patterns and redirections
  Environment environment;
  std::string directory;  // empty for the debugger's own
  std::string terminal;   // a device for the program's standard streams; empty to share the debugger's
  bool disable_randomization = true;
  VirtualGpuOptions vgpu;
  // Called with the id of each child that gets a copy of the program's memory, before that child runs.
  std::function<void(int)> prepare_child;
};

// Makes host targets. Both return with every thread stopped: launch() before the program's first instruction.
class Launcher {
 public:
  virtual ~Launcher() = default;
  virtual std::shared_ptr<Target> launch(const LaunchSpec& spec) = 0;
  virtual std::shared_ptr<Target> attach(int pid) = 0;
  // `program` may be empty. Null from a launcher that reads no core files.
  virtual std::shared_ptr<Target> open_core(const std::string& /*core*/, const std::string& /*program*/) {
    return nullptr;
  }
};

}  // namespace lanedb
