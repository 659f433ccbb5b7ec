#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <set>

#include "backends/cuda/architecture.h"
#include "backends/cuda/lane.h"
#include "backends/cuda/link.h"
#include "backends/cuda/recording.h"
#include "target/launches.h"
#include "target/site_filter.h"

namespace lanedb::cuda {

// One NVIDIA GPU, whose threads are warps.
//
// The hardware runs all warps, or chosen ones while the debugger waits. So it stays suspended until every hit
// of a stop has been reported and every thread has been resumed, and until then threads that count as running
// are moved one at a time.
class Device final : public Target, private Launches {
 public:
  Device(std::shared_ptr<Link> link, std::unique_ptr<Gpu> gpu);

  // For the link. on_image says whether the user should now be told of this device.
  bool on_image(const DriverEvent& event);
  void on_suspended();
  void on_end();
  // Takes all breakpoints out and lets the GPU run, for good.
  void abandon();
  // In optimised code a warp can finish before its fault is noticed. The driver then sends no event, and
  // tells the program nothing.
  void look_for_lost_fault();
  bool has_fault() const { return fault_.has_value(); }
  bool holds_driver() const { return holds_driver_; }
  // Whether poll() has something to do.
  bool has_work() const;
  bool holds_host() const { return !moves_.empty() || fault_.has_value(); }

  // Looking at it: device.cpp
  const Architecture& architecture() const override { return architecture_; }
  TargetInfo info() const override { return info_; }
  std::vector<ModuleImage> modules() override { return images_.modules(); }
  std::vector<ThreadId> threads() override;
  bool is_alive(ThreadId thread) override;
  ThreadInfo describe(ThreadId thread) override;
  LaneState lanes(ThreadId thread) override;
  std::optional<WorkItem> work_item(LaneRef lane) override;
  std::size_t read(LaneRef lane, Address address, MutableByteView bytes) override;
  std::size_t write(LaneRef lane, Address address, ByteView bytes) override;
  Pc pc(LaneRef lane) override;
  std::optional<Bytes> read_register(LaneRef lane, Register id) override;
  void write_register(LaneRef lane, Register id, ByteView bytes) override;
  std::optional<std::vector<DeviceFrame>> call_stack(LaneRef lane) override;
  std::optional<Bytes> returned_value(LaneRef lane, const Type& type) override;
  void set_returned_value(LaneRef lane, const Type& type, ByteView bytes) override;

  Launches* launches() override { return this; }

  // Running it: running.cpp
  SiteId insert(const SiteSpec& spec) override;
  void set_filter(SiteId site, const std::optional<SiteFilter>& filter) override;
  const FilterState* filter_state(SiteId site) override;
  void remove(SiteId site) override;
  bool is_running(ThreadId thread) override;
  bool is_blocked(ThreadId thread) override;
  void resume(std::span<const Resume> threads) override;
  void resume_all(std::span<const ThreadId> held) override;
  void stop_all() override;
  int event_fd() override { return link_->event_fd(); }
  std::optional<Event> poll() override;
  void kill() override;
  void detach() override;

  std::optional<Address> thread_local_address(ThreadId /*thread*/, ModuleId /*module*/,
                                              std::uint64_t /*offset*/) override {
    return std::nullopt;
  }
  Calls* calls() override { return nullptr; }
  void configure(const TargetOptions& /*options*/) override {}
  void set_signal(ThreadId /*thread*/, int /*signal*/) override {}
  void lend_terminal(bool /*lent*/) override {}

 private:
  using Clock = std::chrono::steady_clock;

  // A warp that has run alone for this long is taken to be waiting for other warps, or for the host.
  static constexpr std::chrono::milliseconds kLongestTurn{2000};

  struct Site {
    SiteId id{};
    std::optional<SiteFilter> filter;
  };
  // A warp that runs by itself.
  struct Move {
    Resume how;
    Clock::time_point began = Clock::now();
    bool is_named = true;         // or else it only takes its turn among those that resume_all has continued
    bool has_moved = false;       // the lane that is followed has run an instruction
    bool has_left_frame = false;  // by a call or a return
    ThreadId escorted{};          // the last other warp that has been moved towards a barrier
  };
  struct Faulted {
    ThreadId thread{};
    int signal = 0;
    bool is_reported = false;
  };
  // A register at one instruction, in one grid, whose value need not be read in every lane.
  struct Shortcut {
    std::optional<cubin::Derivation> derivation;
    std::uint32_t first_value = 0;
    int confirmations = 0;  // reads that have agreed with it
  };

  // device.cpp
  std::vector<LaunchInfo> list(std::size_t most) override;
  Progress group_progress(const LaunchInfo& /*launch*/, const Dim3& /*group_id*/) override {
    return Progress::Unknown;
  }
  WarpAccess& access_to(ThreadId thread);
  const Warp* find(ThreadId thread);
  const Warp& get(ThreadId thread);
  const Warp& get(LaneRef lane);
  const Lane& lane_of(LaneRef lane);
  std::optional<Slot> slot_of(LaneRef lane);
  std::optional<std::uint32_t> read_variable_register(LaneRef lane, Register id);
  std::size_t read_parameters(LaneRef lane, Address address, MutableByteView bytes);
  std::optional<Bytes> read_result(LaneRef lane, std::uint64_t size);
  void forget_lanes();

  // filters.cpp
  class LaneAtSite;
  // For a warp that stands at the site, and for one that may come to it.
  bool matters(const Site& site, const Warp& warp);
  bool may_matter(Pc pc, const Warp& warp);
  // With the global memory that the site's conditions read.
  Recording record(const Site& site, const Warp& warp);
  bool holds(const SiteFilter& filter, const Warp& warp, std::optional<Pc> later);

  // running.cpp
  void suspend();
  void look_at_stop();
  void catch_up();
  void note_orphaned_fault();
  void note_fault(const Warp& warp);
  void install(std::set<Pc> wanted);
  std::set<Pc> site_addresses() const;
  bool is_awaited(ThreadId thread) const;
  void release_driver();
  std::optional<Event> take_hit(ThreadId thread);
  std::optional<Event> next_hit();
  std::optional<Event> report_fault();
  std::optional<Event> show_progress();
  void let_go();
  void resume_gpu();

  // stepping.cpp
  std::optional<Event> advance(Move& move);
  void run_alone(const Warp& warp);
  void step_through(const Warp& warp, Move& move);
  void run_until(const Warp& warp, std::set<Pc> stops, std::optional<int> lane);
  void step_once(const Warp& warp, std::optional<int> lane);
  void run_watched(const Warp& warp, std::uint64_t warps, Pc destination);
  const Warp* after_moving(ThreadId thread);
  std::optional<Event> judge(const Warp& warp, const Move& move);

  // barriers.cpp
  std::vector<ThreadId> block_of(ThreadId thread);
  std::set<Pc> sites_for(const Warp& warp);
  bool is_due(const Warp& warp) const;
  bool may_lose_hits(ThreadId thread);
  void show_escort_progress();
  void record_hits(ThreadId mover);
  bool escort_to_barrier(Move& move);
  void cross_barrier(ThreadId thread);
  std::optional<Event> next_recorded_hit();
  void hide_recording(ThreadId thread);

  std::shared_ptr<Link> link_;
  std::unique_ptr<Gpu> gpu_;
  TargetInfo info_;
  Images images_;
  SassArchitecture architecture_{images_};
  Warps warps_{*gpu_};
  std::deque<Event> events_;
  bool is_announced_ = false;
  bool holds_driver_ = false;
  bool has_ended_ = false;

  std::map<Pc, Site> sites_;
  std::uint64_t site_count_ = 0;
  std::set<Pc> installed_;  // the hardware's breakpoints, which follow the sites only when something moves

  bool is_suspended_ = false;
  bool is_released_ = false;  // from resume_all to stop_all
  std::set<ThreadId> held_;
  std::map<ThreadId, Move> moves_;
  std::set<ThreadId> hits_;        // warps that stand at a hit that has not been reported
  std::vector<ThreadId> trapped_;  // when the GPU stopped; ascending
  // Hits of warps that have had to run on to a barrier, and those of them that now stand in for their warps.
  std::multimap<ThreadId, Recording> recorded_;
  std::map<ThreadId, Recording> shown_;
  std::set<ThreadId> moved_;  // since the GPU stopped; the hardware does not know what they have hit
  std::optional<ThreadId> only_fresh_;  // set after a move, which may have dragged other warps along
  std::optional<Faulted> fault_;
  ThreadId last_turn_{};
  Clock::time_point last_notice_;
  std::uint64_t passed_lanes_ = 0;

  std::optional<std::pair<LaneRef, Lane>> lane_;
  Lane::KernelBases kernel_bases_;
  std::map<std::tuple<std::uint64_t, Pc, Register>, Shortcut> shortcuts_;
  std::map<std::tuple<std::uint64_t, std::uint64_t, std::size_t>, Bytes> parameters_;
  std::set<std::uint64_t> altered_grids_;  // the user has written to a register or a parameter
};

}  // namespace lanedb::cuda
