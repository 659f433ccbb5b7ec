// Calls into the program, and the results of functions.
#include <algorithm>
#include <utility>

#include "arch/x86_abi.h"
#include "arch/x86_registers.h"
#include "backends/linux/process.h"
#include "base/error.h"
#include "symbols/type.h"

namespace lanedb::native {
namespace {

constexpr std::uint64_t kRedZone = 128;
constexpr std::uint64_t kStackAlignment = 64;  // enough for any vector
constexpr std::uint64_t kDirectionFlag = 1 << 10;
constexpr std::uint64_t kLargestResult = std::uint64_t{1} << 30;

std::uint64_t size_in_call(const Type& type) {
  const Type& resolved = type.resolved();
  if (resolved.is_reference()) return 8;
  if (resolved.size() > kLargestResult)
    throw Error(ErrorKind::Unsupported, "The value is too large for a call.");
  return resolved.kind() == TypeKind::Void ? 0 : resolved.size();
}

// Callees count on a narrow integer having been extended.
Bytes extended(const Type& type, ByteView value) {
  Bytes bytes(value.begin(), value.end());
  const Type& resolved = type.resolved();
  const bool is_negative =
      resolved.is_integral() && resolved.is_signed() && !bytes.empty() && bytes.back() >= 0x80;
  bytes.resize(std::max<std::uint64_t>((size_in_call(type) + 7) / 8 * 8, bytes.size()),
               is_negative ? 0xff : 0);
  return bytes;
}

// `value` must be extended().
void place(const std::vector<x86::RegisterPiece>& pieces, ByteView value, GeneralRegisters& registers,
           Bytes& area) {
  for (const x86::RegisterPiece& piece : pieces) {
    if (unsigned long long* field = find_general(registers, piece.id))
      *field = load<std::uint64_t>(value.subspan(piece.offset));
    else if (!write_extended(area, piece.id, value.subspan(piece.offset, piece.size)))
      throw Error(ErrorKind::Unsupported, "This processor has no register for such a vector.");
  }
}

// A fault or an abort is undone with the call. Any other signal would have come anyway.
bool is_callees_doing(const siginfo_t& signal, pid_t process) {
  const int number = signal.si_signo;
  if (signal.si_code <= 0) return signal.si_code != SI_TIMER && signal.si_pid == process;
  return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGTRAP ||
         number == SIGSYS;
}

// The part of the stack that a call's data goes in.
class CallStack {
 public:
  CallStack(Memory& memory, std::uint64_t sp) : memory_(memory), top_(sp - kRedZone) {}

  std::uint64_t reserve(std::uint64_t size) { return top_ = (top_ - size) & ~(kStackAlignment - 1); }

  std::uint64_t push(ByteView bytes) {
    store(reserve(bytes.size()), bytes);
    return top_;
  }

  void store(std::uint64_t address, ByteView bytes) {
    if (memory_.write(address, bytes) != bytes.size())
      throw Error(ErrorKind::Memory, "Cannot access memory at address {:#x}", address);
  }

 private:
  Memory& memory_;
  std::uint64_t top_;
};

}  // namespace

class Process::CallInProgress final : public PendingCall {
 public:
  CallInProgress(std::weak_ptr<Process> process, ThreadId thread, std::uint64_t number, const Type& result)
      : process_(std::move(process)), thread_(thread), number_(number), result_(result) {}

  ~CallInProgress() override {
    with_call([](Process&, Thread& thread, std::size_t depth) { thread.calls[depth].is_abandoned = true; });
  }

  Bytes result() override {
    const std::shared_ptr<Process> process = process_.lock();
    std::optional<Bytes> bytes = process ? process->returned_value({thread_}, result_) : std::nullopt;
    if (!bytes) throw Error(ErrorKind::Unavailable, "The result of the call cannot be read.");
    return std::move(*bytes);
  }

  void restore() override {
    with_call([](Process& process, Thread& thread, std::size_t depth) {
      process.unwind_calls(process.stopped(thread.id), depth);
    });
  }

 private:
  template <typename Action>
  void with_call(const Action& action) {
    const std::shared_ptr<Process> process = process_.lock();
    Thread* thread = process ? process->find(thread_) : nullptr;
    for (std::size_t depth = 0; thread && depth < thread->calls.size(); ++depth)
      if (thread->calls[depth].number == number_) return action(*process, *thread, depth);
  }

  std::weak_ptr<Process> process_;
  ThreadId thread_;
  std::uint64_t number_;
  const Type& result_;
};

// The entry point runs only once, and its call-frame information ends the stack: an exception finds no
// handler beyond the call. Unwinders look at the byte before a return address.
Pc Process::call_return_address() const {
  return loader_->entry() + 1;
}

std::unique_ptr<PendingCall> Process::begin(LaneRef lane, Pc function, const Type& result,
                                            std::span<const CallArgument> arguments) {
  const EndDeferral whole;
  Thread& thread = stopped(lane.thread);
  if (thread.tracee.is_in_system_call())
    throw Error(ErrorKind::Unsupported, "Cannot call a function while the thread waits for its vfork child.");
  if (SharedCounts* shared = trampolines_.shared()) shared->give_back_all();
  Call call{++last_call_, 0, thread.tracee.registers(), thread.tracee.extended_registers(), thread.state};
  GeneralRegisters registers = call.registers;
  Bytes area = call.extended_registers;
  CallStack stack(*memory_, registers.rsp);

  std::vector<const Type*> types;
  std::vector<Bytes> values;
  for (const CallArgument& argument : arguments) {
    const Type& type = argument.type->resolved();
    const bool is_copied = argument.is_temporary || (type.is_record() && type.is_passed_by_reference());
    types.push_back(is_copied ? &pointer_to(type) : &type);
    values.push_back(is_copied ? bytes_of(stack.push(argument.bytes)) : extended(type, argument.bytes));
  }
  const x86::CallLayout layout = x86::lay_out_call(result, types);
  if (layout.result.is_in_memory) registers.rdi = stack.reserve(size_in_call(result));
  call.returned_sp = stack.reserve(layout.stack_size);
  for (std::size_t n = 0; n < values.size(); ++n) {
    const x86::ArgumentPlace& where = layout.arguments[n];
    place(where.pieces, values[n], registers, area);
    if (where.stack_offset) stack.store(call.returned_sp + *where.stack_offset, values[n]);
  }

  const Pc return_address = call_return_address();
  registers.rsp = call.returned_sp - sizeof return_address;
  stack.store(registers.rsp, view_of(return_address));
  registers.rip = function;
  registers.rax = layout.vector_registers;
  registers.orig_rax = ~0ULL;
  registers.eflags &= ~kDirectionFlag;
  set_x87_depth(area, 0);

  if (!memory_->hold_trap(return_address))
    throw Error(ErrorKind::Memory, "Cannot access memory at address {:#x}", return_address);
  thread.calls.push_back(std::move(call));
  thread.tracee.set_extended_registers(std::move(area));
  thread.tracee.edit_registers() = registers;
  thread.state = {};
  return std::make_unique<CallInProgress>(weak_from_this(), thread.id, last_call_, result);
}

bool Process::notice_call_return(Thread& thread) {
  if (thread.calls.empty() || thread.tracee.pc() != call_return_address()) return false;
  const std::uint64_t sp = thread.tracee.registers().rsp;
  std::size_t depth = thread.calls.size() - 1;
  while (depth > 0 && thread.calls[depth].returned_sp < sp) --depth;
  end_step(thread);
  if (thread.calls[depth].is_abandoned) unwind_calls(thread, depth);
  thread.state.notices.emplace_front(CallReturned{});
  return true;
}

void Process::unwind_calls(Thread& thread, std::size_t depth) {
  const EndDeferral whole;
  Call call = std::move(thread.calls[depth]);
  for (; thread.calls.size() > depth; thread.calls.pop_back()) memory_->release_trap(call_return_address());
  const auto is_owed = [&](const siginfo_t& signal) { return !is_callees_doing(signal, pid_); };
  if (const std::optional<siginfo_t>& signal = thread.state.signal; signal && is_owed(*signal)) {
    if (call.state.signal) {
      call.state.notices.emplace_back(SignalArrived{*signal});
    } else {
      call.state.signal = signal;
      call.state.is_signal_quiet = thread.state.is_signal_quiet;
    }
  }
  for (Notice& notice : thread.state.notices)
    if (const auto* signal = std::get_if<SignalArrived>(&notice); signal && is_owed(signal->info))
      call.state.notices.push_back(std::move(notice));
  thread.state = std::move(call.state);
  thread.tracee.set_extended_registers(std::move(call.extended_registers));
  thread.tracee.edit_registers() = call.registers;
}

std::optional<Bytes> Process::returned_value(LaneRef lane, const Type& type) {
  const x86::ResultPlace where = x86::place_result(type);
  Bytes value(size_in_call(type));
  if (where.is_in_memory && memory_->read(stopped(lane.thread).tracee.registers().rax, value) != value.size())
    return std::nullopt;
  for (const x86::RegisterPiece& piece : where.pieces) {
    const std::optional<Bytes> bytes = read_register(lane, piece.id);
    if (!bytes) return std::nullopt;
    std::copy_n(bytes->data(), std::min(piece.size, value.size() - piece.offset),
                value.data() + piece.offset);
  }
  return value;
}

void Process::set_returned_value(LaneRef lane, const Type& type, ByteView bytes) {
  const EndDeferral whole;
  const x86::ResultPlace where = x86::place_result(type);
  if (where.is_in_memory)
    throw Error(ErrorKind::Unsupported,
                "The location at which to store the function's return value is unknown.");
  Tracee& tracee = stopped(lane.thread).tracee;
  GeneralRegisters registers = tracee.registers();
  Bytes area = tracee.extended_registers();
  if (!where.pieces.empty() && where.pieces[0].id == x86::st(0))
    set_x87_depth(area, static_cast<unsigned>(where.pieces.size()));
  place(where.pieces, extended(type, bytes), registers, area);
  tracee.set_extended_registers(std::move(area));
  tracee.edit_registers() = registers;
}

}  // namespace lanedb::native
