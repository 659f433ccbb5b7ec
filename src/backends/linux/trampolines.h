#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/linux/jump_plan.h"
#include "backends/linux/shared_counts.h"

namespace lanedb::native {

// Whether a test may have raised it.
bool is_from_test(const siginfo_t& signal);

// Runs sites' filters inside the program.
//
// A site is a trap until a thread is resumed from it; then the trap becomes a jump to the filter's code.
// Memory turns the jump back into a trap whenever anything else touches its bytes, and the next resume
// restores it. No thread is ever seen in a trampoline, by the user or by a signal handler: each stop moves it
// out.
class Trampolines {
 public:
  // Where a thread that has been moved out now stands.
  enum class Exit {
    Untested,  // at the site, which it has yet to hit
    Passed,    // at the site, and done with its hit
    Beyond,
  };

  // `system_call` is the address of any `syscall` instruction; without it, every site stays a trap.
  explicit Trampolines(std::optional<Pc> system_call = std::nullopt) : system_call_(system_call) {}

  // Null for none.
  void set_filter(Pc pc, const SiteFilter* filter, Memory& memory);
  // For code that has been unloaded.
  void forget(PcRange range);
  bool has_filter(Pc pc) const { return sites_.contains(pc); }
  // The tracee is about to be resumed from its hit at the site.
  void speed_up(Tracee& tracee, Memory& memory, const ThreadPointers& pointers);
  // What speed_up() has done or would do. Valid until the next call.
  const FilterState& state(Pc pc, pid_t task, const Memory& memory, const ThreadPointers& pointers);

  bool contains(Pc pc) const { return find(pc) != nullptr; }
  // Whether the PC is in a filter's own code, where faults and traps are not the program's.
  bool is_testing(Pc pc) const;
  // The tracee must be in a trampoline.
  Exit move_out(Tracee& tracee, const Memory& memory) const;
  // The tracee must be in a test, which it will leave as if that were false. It does not allocate.
  void skip_test(Tracee& tracee, const Memory& memory) const;
  // A thread has met a trap that is no site.
  void note_stray_trap(Pc pc, Memory& memory);
  void note_all_stopped(const Memory& memory);
  // It has started or ended.
  void note_thread(ThreadId thread, Memory& memory);
  void note_thread_gone(ThreadId thread, std::uint64_t thread_pointer, Memory& memory);

  // Null unless trampolines write to the program's memory.
  SharedCounts* shared() { return shared_ ? &*shared_ : nullptr; }
  std::vector<PcRange> mapped() const;
  // Unmaps everything, from this address space or from a copy of it.
  void unmap_in(Tracee& tracee) const;

 private:
  struct Trampoline {
    Pc site = 0;
    TestCode test;
    JumpPlan plan;
    Bytes surroundings;    // the bytes that the jump was planned for
    bool is_idle = false;  // no thread is in it, or can enter it

    Pc end() const { return plan.address + test.bytes.size() + plan.moved.size(); }
  };
  struct Site {
    SiteFilter filter;
    std::optional<Pc> trampoline;  // its address
    std::string refusal;
    int resumes = 0;
    int stray_traps = 0;
    bool may_cover_several = true;
    std::shared_ptr<IgnoredHits> counted;
  };

  const Trampoline* find(Pc pc) const;
  TestCode compile_filter(Pc pc, Site& site, const ThreadPointers& pointers);
  JumpPlan plan(Pc pc, const Site& site, const TestCode& test, pid_t task, const Memory& memory) const;
  void check_program(const Site& site, pid_t task) const;
  void install(Pc pc, Site& site, Tracee& tracee, Memory& memory, const ThreadPointers& pointers);
  void map_pages(PcRange range, Tracee& tracee);
  void abandon_trampoline(Site& site);
  std::vector<PcRange> mapped_room() const;

  std::optional<Pc> system_call_;
  std::map<Pc, Site> sites_;
  std::map<Pc, Trampoline> trampolines_;  // by their own address; some belong to no site any more
  std::set<Pc> pages_;
  std::optional<SharedCounts> shared_;
  FilterState state_;
};

}  // namespace lanedb::native
