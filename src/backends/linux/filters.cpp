// Sites' filters, and what their trampolines mean for threads.
#include <algorithm>

#include "backends/linux/process.h"

namespace lanedb::native {

void Process::set_filter(SiteId site, const std::optional<SiteFilter>& filter) {
  const EndDeferral whole;
  if (filter)
    filters_[site] = *filter;
  else
    filters_.erase(site);
  if (const auto code = code_sites_.find(site); code != code_sites_.end() && !has_ended_) {
    const bool had_jump = memory_->has_jump(code->second);
    trampolines_.set_filter(code->second, filter ? &*filter : nullptr, *memory_);
    if (had_jump) reclaim_trampolines();
  }
}

void Process::reclaim_trampolines() {
  if (std::all_of(threads_.begin(), threads_.end(),
                  [](const auto& each) { return each.second.tracee.is_stopped(); }))
    trampolines_.note_all_stopped(*memory_);
}

const FilterState* Process::filter_state(SiteId site) {
  static const FilterState unloaded = {false, "its code is not loaded"};
  const auto code = code_sites_.find(site);
  if (code == code_sites_.end() || threads_.empty()) return &unloaded;
  return &trampolines_.state(code->second, threads_.begin()->second.tracee.task(), *memory_,
                             thread_pointers());
}

bool Process::passes_filter(SiteId site, const Thread& thread) const {
  const auto found = filters_.find(site);
  if (found == filters_.end()) return true;
  const SiteFilter& filter = found->second;
  return !filter.work_items.empty() ||
         std::count(filter.threads.begin(), filter.threads.end(), thread.id) != 0 ||
         std::any_of(filter.conditions.begin(), filter.conditions.end(),
                     [&](const SiteCondition& each) { return each.thread.value_or(thread.id) == thread.id; });
}

ThreadPointers Process::thread_pointers() const {
  ThreadPointers pointers;
  for (const auto& [id, thread] : threads_)
    if (!thread.is_guest) pointers.emplace_hint(pointers.end(), id, thread.thread_pointer);
  return pointers;
}

// The hits of guests, and some of those in the debugger's own calls, must not be counted.
void Process::speed_up(Thread& thread) {
  if (!fast_paths_.compiled_filters || !trampolines_.has_filter(thread.tracee.pc()) || thread.is_stepping() ||
      !thread.calls.empty() || threads_.rbegin()->second.is_guest || !former_parent_.empty())
    return;
  const bool had_jump = memory_->has_jump(thread.tracee.pc());
  trampolines_.speed_up(thread.tracee, *memory_, thread_pointers());
  if (!had_jump && memory_->has_jump(thread.tracee.pc()))
    learn_fault_actions(thread, FaultActions::Look::AtAllHandlers);
  share_kept_registers(thread);
}

void Process::leave_trampoline(Thread& thread) {
  if (trampolines_.contains(thread.tracee.pc()) &&
      trampolines_.move_out(thread.tracee, *memory_) == Trampolines::Exit::Passed)
    thread.state.cleared_pc = thread.tracee.pc();
}

// For a thread that has stopped with a signal in a filter's code. False if the signal is the program's.
bool Process::on_signal_in_test(Thread& thread) {
  const siginfo_t info = thread.tracee.signal_info();
  if (!is_from_test(info)) return false;
  // The filter has read something that is watched.
  if (info.si_signo == SIGTRAP && info.si_code != SI_KERNEL) watchpoints_.take_hits(thread.tracee, *memory_);
  leave_trampoline(thread);
  if (thread.state.cleared_pc) return true;
  ++thread.tracee.edit_registers().rip;
  on_trap(thread);
  return true;
}

void Process::keep_arguments(Thread& thread) {
  const auto site = site_at_.find(thread.tracee.pc());
  const auto filter = site != site_at_.end() ? filters_.find(site->second) : filters_.end();
  if (filter == filters_.end() || !filter->second.keeps_arguments) return;
  GeneralRegisters registers = thread.tracee.registers();
  thread.kept.clear();
  for (const Register id : x86::kKeptRegisters) thread.kept.push_back(*find_general(registers, id));
  if (KeptRecord* record =
          trampolines_.shared() ? trampolines_.shared()->find_record(thread.thread_pointer) : nullptr)
    std::copy(thread.kept.begin(), thread.kept.end(), record->registers.begin());
}

// From then on the record has the thread's latest.
void Process::share_kept_registers(const Thread& thread) {
  SharedCounts* shared = trampolines_.shared();
  if (!shared || thread.kept.empty() || shared->find_record(thread.thread_pointer)) return;
  if (KeptRecord* record = shared->claim_record(thread.thread_pointer))
    std::copy(thread.kept.begin(), thread.kept.end(), record->registers.begin());
}

std::optional<Bytes> Process::read_kept_register(const Thread& thread, Register id) {
  const std::size_t index = raw(id) - x86::kFirstKept;
  if (index >= thread.kept.size()) return std::nullopt;
  const KeptRecord* record =
      trampolines_.shared() ? trampolines_.shared()->find_record(thread.thread_pointer) : nullptr;
  return bytes_of(record ? record->registers.at(index) : thread.kept[index]);
}

}  // namespace lanedb::native
