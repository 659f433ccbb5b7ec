#include "backends/linux/trampolines.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace lanedb::native {
namespace {

constexpr std::uint64_t kPageSize = 4096;
constexpr Pc kLowestAddress = 0x100000;
// What follows a mapping that has this much room behind it may be the heap.
constexpr std::uint64_t kLargeGap = 1 << 30, kRoomToGrow = 1 << 28;
// A step's own sites are seldom hit often enough to be worth compiling.
constexpr int kResumesOfThreadFilter = 16;
// More than this, beyond those of stepping off the site, and the program must be jumping to a covered
// instruction.
constexpr int kMostStrayTraps = 64, kStrayTrapsPerResume = 8;

[[noreturn]] void refuse(std::string_view why) {
  throw Error(ErrorKind::Unsupported, "{}", why);
}

std::vector<PcRange> gaps_between(const std::vector<Mapping>& mappings) {
  std::vector<PcRange> gaps;
  Pc begin = kLowestAddress;
  for (const Mapping& mapping : mappings) {
    if (mapping.path == "[stack]") break;
    if (mapping.range.begin > begin)
      gaps.push_back(
          {mapping.range.begin - begin > kLargeGap ? begin + kRoomToGrow : begin, mapping.range.begin});
    begin = std::max(begin, mapping.range.end);
  }
  return gaps;
}

template <typename Test>
bool any_node(const SiteFilter& filter, const Test& test) {
  return std::any_of(filter.conditions.begin(), filter.conditions.end(), [&](const SiteCondition& each) {
    return std::any_of(each.predicate.begin(), each.predicate.end(),
                       [&](const predicate::Node& node) { return test(node, each.predicate); });
  });
}

bool follows_pointers(const SiteFilter& filter) {
  return any_node(filter, [](const predicate::Node& node, const predicate::Predicate& all) {
    const predicate::Node& base = all[node.a];
    const bool is_frame = base.code == predicate::Code::Register &&
                          (base.number == raw(x86::kRsp) || base.number == raw(x86::kRbp));
    return node.code == predicate::Code::Load && !is_frame && base.code != predicate::Code::Constant;
  });
}

std::ptrdiff_t count_ignoring(const SiteFilter& filter) {
  return std::count_if(filter.conditions.begin(), filter.conditions.end(),
                       [](const SiteCondition& each) { return each.ignored != nullptr; });
}

bool uses_kept_registers(const SiteFilter& filter) {
  return filter.keeps_arguments ||
         any_node(filter, [](const predicate::Node& node, const predicate::Predicate&) {
           return node.code == predicate::Code::Register && node.number >= x86::kFirstKept;
         });
}

// The kernel resets the action for a fault that is blocked or ignored, before any debugger hears of it.
bool would_lose_fault_handler(pid_t task) {
  const auto signals = [task](std::string_view field) {
    return std::strtoull(status_field(task, field).c_str(), nullptr, 16);
  };
  constexpr std::uint64_t kFaults = 1 << (SIGSEGV - 1) | 1 << (SIGBUS - 1);
  return (((signals("SigBlk") & signals("SigCgt")) | signals("SigIgn")) & kFaults) != 0;
}

bool names_thread(const SiteFilter& filter, ThreadId thread) {
  const auto is_thread_number = [](const predicate::Node& node, const predicate::Predicate&) {
    return node.code == predicate::Code::Register && node.number == raw(x86::kThreadNumber);
  };
  return any_node(filter, is_thread_number) ||
         std::count(filter.threads.begin(), filter.threads.end(), thread) != 0 ||
         std::any_of(filter.conditions.begin(), filter.conditions.end(),
                     [&](const SiteCondition& each) { return each.thread == thread; });
}

}  // namespace

bool is_from_test(const siginfo_t& signal) {
  const int number = signal.si_signo;
  return signal.si_code > 0 && (number == SIGTRAP || number == SIGSEGV || number == SIGBUS);
}

void Trampolines::set_filter(Pc pc, const SiteFilter* filter, Memory& memory) {
  memory.lift_jump(pc);
  if (!filter || !filter->work_items.empty()) return forget({pc, pc + 1});
  Site& site = sites_[pc];
  site.filter = *filter;
  site.refusal.clear();
}

void Trampolines::forget(PcRange range) {
  sites_.erase(sites_.lower_bound(range.begin), sites_.lower_bound(range.end));
}

const Trampolines::Trampoline* Trampolines::find(Pc pc) const {
  const auto after = trampolines_.upper_bound(pc);
  return after != trampolines_.begin() && pc < std::prev(after)->second.end() ? &std::prev(after)->second
                                                                              : nullptr;
}

bool Trampolines::is_testing(Pc pc) const {
  const Trampoline* trampoline = find(pc);
  return trampoline && pc - trampoline->plan.address < trampoline->test.bytes.size();
}

Trampolines::Exit Trampolines::move_out(Tracee& tracee, const Memory& memory) const {
  const Trampoline& trampoline = *find(tracee.pc());
  const TestCode& test = trampoline.test;
  const auto offset = static_cast<std::uint32_t>(tracee.pc() - trampoline.plan.address);
  if (offset < test.bytes.size()) {
    std::array<std::uint8_t, TestCode::kSavedSize> frame{};
    memory.read(tracee.registers().rsp, frame);
    const bool is_settled = test.unwind(offset, tracee, frame);
    tracee.edit_registers().rip = trampoline.site;
    return is_settled ? Exit::Passed : Exit::Untested;
  }
  const std::vector<Origin>& origins = trampoline.plan.origins;
  const auto origin = std::find_if(origins.rbegin(), origins.rend(), [&](const Origin& each) {
    return each.offset + test.bytes.size() <= offset;
  });
  tracee.edit_registers().rip = origin->pc;
  tracee.edit_registers().rsp += origin->pushed;
  return origin->pc == trampoline.site ? Exit::Passed : Exit::Beyond;
}

void Trampolines::skip_test(Tracee& tracee, const Memory& memory) const {
  const Trampoline& trampoline = *find(tracee.pc());
  const Pc offset = tracee.pc() - trampoline.plan.address;
  if (offset >= TestCode::kEntry && offset < trampoline.test.flags_saved)
    move_out(tracee, memory);
  else if (offset < trampoline.test.way_out)
    tracee.edit_registers().rip = trampoline.plan.address + trampoline.test.way_out;
}

TestCode Trampolines::compile_filter(Pc pc, Site& site, const ThreadPointers& pointers) {
  Test test{.pc = pc,
            .kept_table = shared_ ? shared_->kept_table() : 0,
            .keeps_arguments = site.filter.keeps_arguments,
            .threads = pointers};
  std::optional<Test::Clause> last;
  site.counted.reset();
  const auto add = [&](const SiteCondition& condition) {
    if (condition.thread && !pointers.contains(*condition.thread)) return;
    const Test::Clause clause{condition.thread ? std::optional(pointers.at(*condition.thread)) : std::nullopt,
                              condition.predicate};
    if (clause.thread_pointer == 0) refuse("the thread has no thread pointer to know it by");
    if (condition.ignored && shared_ && !test.counter &&
        (test.counter = shared_->counter_for(condition.ignored))) {
      site.counted = condition.ignored;
      last = clause;
    } else {
      test.clauses.push_back(clause);
    }
  };
  for (const ThreadId thread : site.filter.threads) add({.thread = thread});
  for (const SiteCondition& condition : site.filter.conditions) add(condition);
  if (last) test.clauses.push_back(*last);
  return compile(test);
}

std::vector<PcRange> Trampolines::mapped_room() const {
  std::vector<PcRange> runs;
  for (const Pc page : pages_) {
    if (runs.empty() || runs.back().end != page) runs.push_back({page, page});
    runs.back().end += kPageSize;
  }
  std::vector<PcRange> room;
  for (PcRange run : runs) {
    for (auto each = trampolines_.lower_bound(run.begin); each != trampolines_.end() && each->first < run.end;
         ++each)
      room.push_back({std::exchange(run.begin, each->second.end()), each->first});
    room.push_back(run);
  }
  return room;
}

JumpPlan Trampolines::plan(Pc pc, const Site& site, const TestCode& test, pid_t task,
                           const Memory& memory) const {
  const std::vector<Mapping> mappings = list_mappings(task);
  const auto own = std::find_if(mappings.begin(), mappings.end(),
                                [&](const Mapping& each) { return each.range.contains(pc); });
  const std::vector<PcRange> mapped = mapped_room(), unmapped = gaps_between(mappings);
  return plan_jump({.pc = pc,
                    .entry = TestCode::kEntry,
                    .test_size = static_cast<std::uint32_t>(test.bytes.size()),
                    .mapped_room = mapped,
                    .unmapped_room = unmapped,
                    .may_cover_several = site.may_cover_several,
                    .may_move_calls = !lanedb::contains(status_field(task, "x86_Thread_features"), "shstk"),
                    .is_generated = own == mappings.end() || own->path.empty()},
                   memory);
}

void Trampolines::check_program(const Site& site, pid_t task) const {
  if (!system_call_) refuse("no code can be added to this program");
  if (forbids_system_calls(task)) refuse("the program's seccomp rules may forbid adding code to it");
  if (follows_pointers(site.filter) && would_lose_fault_handler(task))
    refuse("the program blocks or ignores SIGSEGV, which a bad pointer in the condition would undo");
}

void Trampolines::map_pages(PcRange range, Tracee& tracee) {
  const Pc first = range.begin / kPageSize * kPageSize;
  if (pages_.contains(first)) return;
  const std::int64_t mapped =
      tracee.system_call(*system_call_, SYS_mmap,
                         {first, range.end - first, PROT_READ | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, ~0ULL, 0});
  if (static_cast<Pc>(mapped) != first) refuse("the system gives no memory for its code");
  for (Pc page = first; page < range.end; page += kPageSize) pages_.insert(page);
}

void Trampolines::abandon_trampoline(Site& site) {
  if (site.trampoline && trampolines_.at(*site.trampoline).is_idle) trampolines_.erase(*site.trampoline);
  site.trampoline.reset();
}

void Trampolines::install(Pc pc, Site& site, Tracee& tracee, Memory& memory, const ThreadPointers& pointers) {
  check_program(site, tracee.task());
  if (!shared_ && (count_ignoring(site.filter) != 0 || uses_kept_registers(site.filter))) {
    // The file's name is empty: the top byte of the thread pointer's own word will do.
    shared_ = SharedCounts::create(tracee, *system_call_, tracee.registers().fs_base + 7);
    if (!shared_) refuse("the system gives no memory to count in");
  }
  TestCode test = compile_filter(pc, site, pointers);
  const Trampoline* old = site.trampoline ? &trampolines_.at(*site.trampoline) : nullptr;
  if (!old || old->test.bytes != test.bytes ||
      old->surroundings != memory.read_patched(pc, old->plan.jump.span)) {
    abandon_trampoline(site);
    Trampoline made{.site = pc, .plan = plan(pc, site, test, tracee.task(), memory)};
    made.test = std::move(test);
    made.surroundings = memory.read_patched(pc, made.plan.jump.span);
    const Pc address = made.plan.address;
    map_pages({address, made.end()}, tracee);
    if (memory.write(address, made.test.bytes) +
            memory.write(address + made.test.bytes.size(), made.plan.moved) !=
        made.end() - address)
      refuse("its code cannot be written");
    trampolines_[address] = std::move(made);
    site.trampoline = address;
  }
  Trampoline& trampoline = trampolines_.at(*site.trampoline);
  trampoline.is_idle = false;
  memory.place_jump(pc, trampoline.plan.jump);
}

void Trampolines::speed_up(Tracee& tracee, Memory& memory, const ThreadPointers& pointers) {
  const Pc pc = tracee.pc();
  const auto found = sites_.find(pc);
  if (found == sites_.end() || !found->second.refusal.empty()) return;
  Site& site = found->second;
  site.stray_traps = std::max(site.stray_traps - kStrayTrapsPerResume, 0);
  if (site.filter.conditions.empty() && !site.filter.keeps_arguments &&
      ++site.resumes < kResumesOfThreadFilter)
    return;
  try {
    if (memory.can_place_jump(pc)) install(pc, site, tracee, memory, pointers);
    if (site.counted && memory.has_jump(pc)) shared_->borrow(site.counted);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported) throw;
    site.refusal = error.what();
  }
}

const FilterState& Trampolines::state(Pc pc, pid_t task, const Memory& memory,
                                      const ThreadPointers& pointers) {
  const auto found = sites_.find(pc);
  if (found == sites_.end()) return state_ = {false, "the work-item is not known in advance here"};
  Site& site = found->second;
  if (!site.refusal.empty()) return state_ = {false, site.refusal};
  // A trampoline has one counter: a hit that lowered two could be interrupted between them.
  if (count_ignoring(site.filter) > 1)
    return state_ = {false, "only one ignore count at an address can be kept in the program"};
  try {
    if (!site.trampoline && !memory.has_jump(pc)) {
      check_program(site, task);
      plan(pc, site, compile_filter(pc, site, pointers), task, memory);
    }
    return state_ = {true, "compiled into the program"};
  } catch (const Error& error) {
    return state_ = {false, error.what()};
  }
}

void Trampolines::note_stray_trap(Pc pc, Memory& memory) {
  const auto after = sites_.lower_bound(pc);
  if (after == sites_.begin()) return;
  auto& [start, site] = *std::prev(after);
  if (!site.trampoline || !memory.has_jump(start)) return;
  const std::vector<Pc>& inner = trampolines_.at(*site.trampoline).plan.jump.inner_traps;
  if (std::count(inner.begin(), inner.end(), pc) == 0 || ++site.stray_traps < kMostStrayTraps) return;
  memory.lift_jump(start);
  site.may_cover_several = false;
  abandon_trampoline(site);
}

void Trampolines::note_all_stopped(const Memory& memory) {
  for (auto each = trampolines_.begin(); each != trampolines_.end();) {
    const auto site = sites_.find(each->second.site);
    each->second.is_idle = !memory.has_jump(each->second.site);
    each = site != sites_.end() && site->second.trampoline == each->first ? std::next(each)
                                                                          : trampolines_.erase(each);
  }
}

void Trampolines::note_thread(ThreadId thread, Memory& memory) {
  for (const auto& [pc, site] : sites_)
    if (names_thread(site.filter, thread)) memory.lift_jump(pc);
}

// Its thread pointer may be given to a new thread.
void Trampolines::note_thread_gone(ThreadId thread, std::uint64_t thread_pointer, Memory& memory) {
  note_thread(thread, memory);
  if (KeptRecord* record = shared_ ? shared_->find_record(thread_pointer) : nullptr) *record = {};
}

std::vector<PcRange> Trampolines::mapped() const {
  std::vector<PcRange> ranges;
  for (const Pc page : pages_) ranges.push_back({page, page + kPageSize});
  if (shared_) ranges.push_back(shared_->range());
  return ranges;
}

void Trampolines::unmap_in(Tracee& tracee) const {
  if ((pages_.empty() && !shared_) || forbids_system_calls(tracee.task())) return;
  for (const Pc page : pages_) tracee.system_call(*system_call_, SYS_munmap, {page, kPageSize});
  if (const PcRange range = shared_ ? shared_->range() : PcRange{}; range.begin != 0)
    tracee.system_call(*system_call_, SYS_munmap, {range.begin, range.end - range.begin});
}

}  // namespace lanedb::native
