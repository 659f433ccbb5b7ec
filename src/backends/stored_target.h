#pragma once

#include "base/error.h"
#include "target/core_file.h"
#include "target/target.h"

namespace lanedb {

// A target in a core file, which can be looked at and nothing else. `Base` is Target or a subclass.
template <typename Base>
class StoredTarget : public Base {
 public:
  using Base::Base;

  void configure(const TargetOptions&) final {}
  bool is_running(ThreadId) final { return false; }
  bool is_blocked(ThreadId) final { return false; }
  std::size_t write(LaneRef, Address, ByteView) final { refuse_to_change_core(); }
  void write_register(LaneRef, Register, ByteView) final { refuse_to_change_core(); }
  std::optional<Bytes> returned_value(LaneRef, const Type&) final { return std::nullopt; }
  void set_returned_value(LaneRef, const Type&, ByteView) final { refuse_to_change_core(); }
  Calls* calls() final { return nullptr; }
  Checks* checks() final { return nullptr; }
  Timeline* timeline() final { return nullptr; }
  CoreWriter* core_writer() final { return nullptr; }

  // Breakpoints may be set, for the next run.
  SiteId insert(const SiteSpec&) final { return SiteId{++last_site_}; }
  void set_filter(SiteId, const std::optional<SiteFilter>&) final {}
  const FilterState* filter_state(SiteId) final { return nullptr; }
  void remove(SiteId) final {}

  void set_signal(ThreadId, int) final { refuse_to_run(); }
  void resume(std::span<const Resume>) final { refuse_to_run(); }
  void resume_all(std::span<const ThreadId>) final { refuse_to_run(); }
  void stop_all() final {}
  int event_fd() final { return -1; }
  std::optional<Event> poll() override { return std::nullopt; }
  void lend_terminal(bool) final {}
  void kill() final {}
  void detach() final {}

 private:
  [[noreturn]] static void refuse_to_run() { throw Error(ErrorKind::Usage, "The program is not being run."); }

  std::uint64_t last_site_ = 0;
};

}  // namespace lanedb
