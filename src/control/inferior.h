#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/lanes.h"
#include "control/sites.h"
#include "symbols/module_list.h"

namespace lanedb {

class Architecture;
class Stack;
class Target;
struct NonlocalExits;

// The host process (number 1) or a device. It outlives its target, so a reference to one is always safe.
class Inferior {
 public:
  explicit Inferior(int number);
  Inferior(const Inferior&) = delete;
  Inferior& operator=(const Inferior&) = delete;
  ~Inferior();

  int number() const { return number_; }
  bool is_device() const { return number_ != 1; }
  // Null while nothing is running.
  Target* target() const { return target_.get(); }
  const Architecture& architecture() const;
  ModuleList& modules() { return modules_; }
  const ModuleList& modules() const { return modules_; }

  // Of a stopped lane. Valid until that thread resumes, or anything is assigned to or called.
  Stack& stack(LaneRef lane);
  // The lane that the user last chose in that thread if it is active, or else the lowest active one.
  int default_lane(ThreadId thread) const;
  void remember_lane(LaneRef lane) { selected_lanes_[lane.thread] = lane.lane; }
  // The user's name for it, or else the target's.
  std::string thread_name(ThreadId thread) const;
  void name_thread(ThreadId thread, std::string name) { names_[thread] = std::move(name); }

  // For run control.
  Sites& sites() { return sites_; }
  void connect(std::shared_ptr<Target> target);
  void disconnect();
  // Makes the lane seem to be `count` inlined calls further out, for as long as it stays at its PC.
  void hide_inlined(LaneRef lane, int count);
  void forget_stacks();
  void forget_stacks(ThreadId thread);
  void forget_thread(ThreadId thread);

  // Where C and C++ leave frames without returning, as of that generation of the modules.
  std::shared_ptr<const NonlocalExits> nonlocal_exits;
  std::uint64_t nonlocal_exits_generation = 0;

  // Set while a pretty-printer runs, which may call the program under a command that holds frames. Stacks
  // that are forgotten meanwhile stay usable until the next are.
  bool keeps_forgotten_stacks = false;

 private:
  struct Hidden {
    Pc pc = 0;
    int count = 0;
  };

  int number_;
  std::shared_ptr<Target> target_;
  ModuleList modules_;
  Sites sites_;
  std::map<std::pair<ThreadId, int>, std::unique_ptr<Stack>> stacks_;
  std::vector<std::unique_ptr<Stack>> forgotten_;
  std::unordered_map<ThreadId, Hidden> hidden_;
  std::unordered_map<ThreadId, int> selected_lanes_;
  std::unordered_map<ThreadId, std::string> names_;
};

// The host, and every device that has been used. A device gets the same number in the next run.
class Inferiors {
 public:
  Inferiors();

  Inferior& host() const { return *all_.front(); }
  Inferior& at(int number) const { return *all_.at(number - 1); }
  // The host, and then each device that has a target.
  std::vector<Inferior*> current() const;
  Inferior& unused_device();

 private:
  std::vector<std::unique_ptr<Inferior>> all_;
};

}  // namespace lanedb
