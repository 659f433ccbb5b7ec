#pragma once

#include <atomic>

namespace lanedb {

// How large commands, expressions and messages may be. Each member is the setting of that name. They are the
// process's, because they guard its stack and memory, and the thread that reads an editor's messages uses
// them.
struct InputLimits {
  std::atomic<unsigned> max_expression_depth = 1000;
  std::atomic<unsigned> max_command_depth = 256;
  std::atomic<unsigned> max_message_depth = 100;
  std::atomic<unsigned> max_message_size = 8 << 20;
};

inline InputLimits input_limits;

}  // namespace lanedb
