#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "frontends/cli/interpreter/node_lock.h"

namespace lanedb::cli {

// Standard output and error, when a launcher mixes them with those of other ranks: each line begins with
// "[rank N] ", and is held back until it is whole.
class RankOutput {
 public:
  bool is_marked() const { return is_marked_; }
  void set_marked(bool is_marked);

  void write(std::string_view text, bool is_error);
  // Sends the whole lines.
  void flush();
  // Ends any line that is still open, and sends it.
  void finish();
  bool is_broken() const { return is_broken_; }

 private:
  struct Stream {
    int file;
    std::string pending;
    int stalls = 0;  // how often in a row its reader has kept us waiting in vain
  };

  void send_lines(Stream& stream);
  void send(Stream& stream, std::string_view lines);

  Stream output_{1};
  Stream errors_{2};
  std::optional<NodeLock> turn_;
  bool is_marked_ = false;
  bool is_broken_ = false;
};

RankOutput& rank_output();

}  // namespace lanedb::cli
