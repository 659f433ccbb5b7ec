#pragma once

#include <chrono>
#include <functional>

namespace lanedb::cli {

// A lock among the ranks of this job on this node. It is taken on a folder of their launcher in /proc, so
// there is no file to leave behind. Where that cannot be opened, it is always free.
class NodeLock {
 public:
  enum class Purpose { Running, Writing };

  explicit NodeLock(Purpose purpose);
  NodeLock(const NodeLock&) = delete;
  NodeLock& operator=(const NodeLock&) = delete;
  ~NodeLock();

  void share() const;
  bool try_to_own() const;
  void release() const;

 private:
  int file_;
};

// Asks at growing intervals, for what cannot be waited for with poll(). False if time ran out.
bool wait_until(const std::function<bool()>& is_done, std::chrono::milliseconds limit);

}  // namespace lanedb::cli
