#pragma once

#include <memory>
#include <vector>

#include "device/engine/debugger_calls.h"
#include "device/engine/grid.h"
#include "device/engine/sites.h"
#include "device/engine/watches.h"

extern "C" {
[[gnu::visibility("default")]] extern lanedb::abi::Arena lanedb_vgpu_arena;
[[gnu::visibility("default")]] void lanedb_vgpu_hook();
}

namespace lanedb::engine {

class Replay;

// The engine's side of the arena. Only the engine's thread uses it.
class DebugPort {
 public:
  struct News {
    // In the past a thread's own reason for stopping is an old one, and only this thread has one to show.
    const Thread* thread = nullptr;
    abi::Stop reason = abi::Stop::None;
    bool is_stalled = false;
    bool has_passed_change = false;
  };

  DebugPort();

  // Each of these may stop in the debugger.
  void begin_launch(const std::shared_ptr<Program>& program, Code& code, const Grid& grid);
  void end_launch();
  void stop(std::string_view fault_message, News news, Replay& replay);

  bool is_attached() const { return read(lanedb_vgpu_arena.mailbox.attached); }
  bool is_interrupted() const { return read(lanedb_vgpu_arena.mailbox.interrupt); }
  bool holds_launch() const { return read(lanedb_vgpu_arena.mailbox.holds_launch); }
  std::uint64_t history_limit() const { return lanedb_vgpu_arena.mailbox.history_limit; }
  // The debugger is then called at the end of the launch, to read its counters while the process lives.
  void note_ignored_hits() { has_stopped_ = true; }
  // Counts a turn; true once the debugger has waited long enough.
  bool runs_out_of_patience();

  abi::ThreadCommand& command(const Thread& thread) const { return commands_[thread.slot]; }
  Sites& sites() { return sites_; }
  Watches& watches() { return watches_; }
  DebuggerCalls& calls() { return calls_; }

 private:
  static bool read(const std::uint32_t& flag) { return __atomic_load_n(&flag, __ATOMIC_SEQ_CST) != 0; }

  bool update_modules(const std::shared_ptr<Program>& program);
  void publish(Thread& thread, abi::Stop stop);
  void carry_out(const abi::Request& request, Replay& replay);
  void change(const abi::Request& request, Replay& replay);
  void plant_sites();

  Program* program_ = nullptr;
  Code* code_ = nullptr;
  const Grid* grid_ = nullptr;
  bool has_stopped_ = false;
  std::uint32_t planted_generation_ = 0;
  Sites sites_;
  Watches watches_;
  DebuggerCalls calls_;

  std::vector<std::shared_ptr<Program>> programs_;
  std::vector<abi::ModuleRecord> modules_;
  std::vector<abi::VariableRecord> variables_;
  MappedArray<abi::SiteRecord> site_records_;
  MappedArray<abi::WatchRecord> watch_records_;
  MappedArray<abi::ThreadCommand> commands_;
  MappedArray<abi::ThreadRecord> thread_records_;
  MappedArray<abi::ThreadDetail> details_;
};

}  // namespace lanedb::engine
