// Looking at a process and changing it: threads, memory, registers and sites.
#include "backends/linux/process.h"

#include <algorithm>
#include <cstring>

#include "arch/x86_registers.h"
#include "base/error.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "target/site_filter.h"

namespace lanedb::native {
namespace {

constexpr std::size_t kDepartedKept = 4096;

std::string target_id(const Thread& thread) {
  if (thread.thread_pointer == 0) return fmt::format("process {}", thread.tracee.task());
  return fmt::format("Thread {:#x} (LWP {})", thread.thread_pointer, thread.tracee.task());
}

}  // namespace

Process::Process(const Start& start, const LinuxOptions& options)
    : pid_(start.pid),
      prepare_child_(start.prepare_child),
      was_attached_(start.was_attached),
      is_leader_traced_(start.stops.front().task == start.pid),
      fast_paths_(options) {
  if (start.shares_terminal) terminal_.emplace();
  const EndDeferral whole;
  if (was_attached_) last_resort_.emplace([this] { rescue(); });
  try {
    take_over(start);
  } catch (...) {
    if (memory_) memory_->undo_patches();
    throw;
  }
}

void Process::take_over(const Start& start) {
  load_program(start.stops.front().task, start.program);
  for (const Status& stop : start.stops) {
    Thread& thread = add_thread(stop.task, false);
    unless_killed([&] { thread.faults.known_mask = thread.tracee.signal_mask(); });
    handle(stop);
  }
  lend_terminal(false);
}

Process::~Process() {
  const EndDeferral whole;
  try {
    if (was_attached_)
      detach();
    else
      kill();
  } catch (const std::exception&) {
    // Nobody is left to tell. The kernel kills a launched program when the debugger exits.
    if (was_attached_) rescue();
  }
  last_resort_.reset();
}

void Process::load_program(pid_t task, const std::string& program) {
  site_at_.clear();
  code_sites_.clear();
  filters_.clear();
  watchpoints_ = {};
  memory_.emplace(task);
  loader_ = Loader(task, *memory_, program);
  step_over_ = StepOver(loader_->system_call_instruction());
  trampolines_ = Trampolines(loader_->system_call_instruction());
  fault_actions_ = FaultActions(loader_->system_call_instruction());
}

const Architecture& Process::architecture() const {
  return x86_64_architecture();
}

TargetInfo Process::info() const {
  return {pid_, loader_->executable(), was_attached_};
}

std::vector<ModuleImage> Process::modules() {
  return loader_->modules();
}

Thread* Process::find(ThreadId id) {
  const auto found = threads_.find(id);
  return found == threads_.end() ? nullptr : &found->second;
}

Thread* Process::find_task(pid_t task) {
  const auto found = tasks_.find(task);
  return found == tasks_.end() ? nullptr : find(found->second);
}

Thread& Process::stopped(ThreadId id) {
  Thread* thread = find(id);
  if (!thread) throw Error(ErrorKind::NotFound, "Thread ID {} has terminated.", raw(id));
  if (thread->is_resumed) throw Error(ErrorKind::Usage, "Selected thread is running.");
  return *thread;
}

Thread& Process::add_thread(pid_t task, bool is_guest) {
  const ThreadId id{++(is_guest ? last_guest_ : last_thread_)};
  tasks_[task] = id;
  return threads_.emplace(id, Thread{id, Tracee(task), is_guest, is_guest}).first->second;
}

void Process::drop_thread(Thread& thread) {
  release_traps(thread);
  if (!thread.is_guest) trampolines_.note_thread_gone(thread.id, thread.thread_pointer, *memory_);
  if (departed_.size() == kDepartedKept) departed_.erase(departed_.begin());
  if (!thread.is_guest) departed_[thread.id] = {target_id(thread)};
  threads_.erase(ThreadId{thread.id});
}

std::vector<ThreadId> Process::threads() {
  std::vector<ThreadId> ids;
  for (const auto& [id, thread] : threads_)
    if (!thread.is_guest) ids.push_back(id);
  return ids;
}

bool Process::is_running(ThreadId id) {
  const Thread* thread = find(id);
  return thread && thread->is_resumed;
}

bool Process::is_blocked(ThreadId id) {
  const Thread* thread = find(id);
  return thread && thread->is_resumed && waits_for_something(thread->tracee.task(), thread->interrupted_call);
}

ThreadInfo Process::describe(ThreadId id) {
  if (const Thread* thread = find(id))
    return {target_id(*thread), std::string(trim(read_file(proc_path(thread->tracee.task(), "comm"))))};
  const auto departed = departed_.find(id);
  return departed != departed_.end() ? departed->second : ThreadInfo{fmt::format("process {}", pid_)};
}

std::size_t Process::read(LaneRef, Address address, MutableByteView bytes) {
  return has_ended_ || address.space != Space::Generic ? 0 : memory_->read(address.offset, bytes);
}

std::size_t Process::write(LaneRef, Address address, ByteView bytes) {
  const EndDeferral whole;
  if (has_ended_ || address.space != Space::Generic) return 0;
  const std::size_t count = memory_->write(address.offset, bytes);
  step_over_.invalidate({address.offset, address.offset + count});
  watchpoints_.reread(*memory_);
  return count;
}

std::optional<Bytes> Process::read_register(LaneRef lane, Register id) {
  if (raw(id) >= x86::kFirstKept) return read_kept_register(stopped(lane.thread), id);
  Tracee& tracee = stopped(lane.thread).tracee;
  GeneralRegisters registers = tracee.registers();
  const unsigned long long* field = find_general(registers, id);
  if (!field) return read_extended(tracee.extended_registers(), id);
  Bytes bytes = bytes_of(*field);
  if (id >= x86::kEflags && id <= x86::kGs) bytes.resize(4);
  return bytes;
}

void Process::write_register(LaneRef lane, Register id, ByteView bytes) {
  const EndDeferral whole;
  Thread& thread = stopped(lane.thread);
  GeneralRegisters registers = thread.tracee.registers();
  unsigned long long* field = find_general(registers, id);
  if (!field) {
    Bytes area = thread.tracee.extended_registers();
    if (!write_extended(area, id, bytes))
      throw Error(ErrorKind::Unavailable, "This processor has no such register.");
    return thread.tracee.set_extended_registers(std::move(area));
  }
  std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof *field), mutable_view_of(*field).begin());
  const bool has_moved = registers.rip != thread.tracee.pc();
  // Or the kernel would restart a system call just before the new PC.
  if (has_moved) registers.orig_rax = ~0ULL;
  thread.tracee.set_registers(registers);
  if (has_moved) {
    thread.state.cleared_pc.reset();
    std::erase_if(thread.state.notices,
                  [](const Notice& each) { return std::holds_alternative<TrapReached>(each); });
  }
}

std::optional<Address> Process::thread_local_address(ThreadId thread, ModuleId module, std::uint64_t offset) {
  const auto block =
      loader_->thread_local_block(module, stopped(thread).tracee.registers().fs_base, *memory_);
  return block ? std::optional(generic_address(*block + offset)) : std::nullopt;
}

bool Process::apply_watchpoints() {
  bool is_accepted = true;
  for (const auto& [id, thread] : threads_)
    if (!thread.is_guest) is_accepted = watchpoints_.apply(thread.tracee) && is_accepted;
  if (memory_->are_traps_withdrawn())
    for (const auto& [id, thread] : threads_) Watchpoints::clear(thread.tracee);
  return is_accepted;
}

SiteId Process::insert(const SiteSpec& spec) {
  const EndDeferral whole;
  const SiteId id{++last_site_};
  const Pc address = spec.address.offset;
  if (has_ended_ || spec.address.space != Space::Generic ||
      (spec.kind == SiteKind::Code && !memory_->hold_trap(address)))
    throw Error(ErrorKind::Memory, "Cannot access memory at address {:#x}", address);
  if (spec.kind == SiteKind::Code) {
    step_over_.invalidate({address, address + 1});
    site_at_[address] = id;
    code_sites_[id] = address;
    return id;
  }
  pause();
  const ScopeExit carry_on([] { wake_status_fd(); });
  watchpoints_.add(id, spec, *memory_);
  if (apply_watchpoints()) return id;
  remove(id);
  throw Error(ErrorKind::Unsupported, "The system refuses to watch address {:#x}.", address);
}

void Process::remove(SiteId site) {
  const EndDeferral whole;
  set_filter(site, std::nullopt);
  if (has_ended_) return;
  if (const auto code = code_sites_.extract(site)) {
    site_at_.erase(code.mapped());
    memory_->release_trap(code.mapped());
  } else if (watchpoints_.contains(site)) {
    pause();
    watchpoints_.remove(site);
    apply_watchpoints();
    wake_status_fd();
  }
}

void Process::drop_sites(PcRange range) {
  step_over_.invalidate(range);
  trampolines_.forget(range);
  for (auto site = site_at_.lower_bound(range.begin); site != site_at_.end() && site->first < range.end;) {
    code_sites_.erase(site->second);
    site = site_at_.erase(site);
  }
}

void Process::set_signal(ThreadId id, int signal) {
  const EndDeferral whole;
  ThreadState& state = stopped(id).state;
  if (signal != 0 && state.signal && state.signal->si_signo == signal) return;
  // One that the caller has never heard of is not the caller's to cancel.
  if (signal == 0 && state.is_signal_quiet) return;
  state.signal.reset();
  state.is_signal_quiet = false;
  if (signal == 0) return;
  siginfo_t& info = state.signal.emplace();
  std::memset(&info, 0, sizeof info);
  info.si_signo = signal;
  info.si_code = SI_USER;
  info.si_pid = getpid();
  info.si_uid = getuid();
}

void Process::lend_terminal(bool lent) {
  const EndDeferral whole;
  is_at_prompt_ = !lent;
  if (lent) drop_typed_interrupts();
  if (!lent && !has_ended_ && !threads_.empty()) {
    Thread& first = threads_.begin()->second;
    if (!first.is_resumed && first.tracee.is_stopped())
      unless_killed([&] { learn_fault_actions(first, FaultActions::Look::ForNewHandlers); });
    park();
  }
  if (!terminal_) return;
  if (lent && !has_ended_)
    terminal_->lend(pid_);
  else
    terminal_->take_back();
}

}  // namespace lanedb::native
