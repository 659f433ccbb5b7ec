#include "debugger/core_files.h"

#include <csignal>

#include "base/error.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "device/abi/arena.h"
#include "target/core_file.h"
#include "target/target.h"

namespace lanedb {
namespace {

// As GDB records it.
int signal_of(const std::optional<Stop>& stop) {
  if (!stop) return 0;
  if (stop->reason == Stop::Reason::Interrupted) return SIGINT;
  return stop->reason == Stop::Reason::Signal && stop->signal.signal != 0 ? stop->signal.signal : SIGTRAP;
}

const Type& union_of(std::uint64_t size, std::vector<Member> members) {
  return make_type({.kind = TypeKind::Union, .size = size, .contents = [members] {
                      return TypeContents{.members = members};
                    }});
}

// The kernel's siginfo, under the names that GDB gives its parts.
const Type& make_signal_information_type() {
  const Type* const integer = &builtin_type(BuiltinType::Int);
  const Type* const user = &builtin_type(BuiltinType::UnsignedInt);
  const Type* const wide = &builtin_type(BuiltinType::Long);
  const Type* const pointer = &pointer_to(builtin_type(BuiltinType::Void));
  const Type* const value = &union_of(8, {{"sival_int", integer}, {"sival_ptr", pointer}});
  const Member pid{"si_pid", integer, 0};
  const Member uid{"si_uid", user, 4};
  const auto record = [](std::uint64_t size, std::vector<Member> members) {
    return &make_struct("", size, std::move(members));
  };
  const Type& fields = union_of(
      112,
      {{"_pad", &array_of(*integer, 28)},
       {"_kill", record(8, {pid, uid})},
       {"_timer", record(16, {{"si_tid", integer, 0}, {"si_overrun", integer, 4}, {"si_sigval", value, 8}})},
       {"_rt", record(16, {pid, uid, {"si_sigval", value, 8}})},
       {"_sigchld",
        record(32, {pid, uid, {"si_status", integer, 8}, {"si_utime", wide, 16}, {"si_stime", wide, 24}})},
       {"_sigfault", record(8, {{"si_addr", pointer, 0}})},
       {"_sigpoll", record(16, {{"si_band", wide, 0}, {"si_fd", integer, 8}})},
       {"_sigsys", record(16, {{"_call_addr", pointer, 0}, {"_syscall", integer, 8}, {"_arch", user, 12}})}});
  return *record(sizeof(siginfo_t), {{"si_signo", integer, 0},
                                     {"si_errno", integer, 4},
                                     {"si_code", integer, 8},
                                     {"_sifields", &fields, 16}});
}

}  // namespace

StoredProcess* open_core_file(const Debugger& debugger) {
  return stored_process(debugger.host().target());
}

void save_core_file(Debugger& debugger, const std::string& path) {
  Target* host = debugger.host().target();
  CoreWriter* writer = host != nullptr ? host->core_writer() : nullptr;
  if (writer == nullptr) throw Error(ErrorKind::Usage, "You can't do that without a process to debug.");
  const auto is_saved = [](const Inferior& device) {
    return device.target()->info().device->name == abi::device_name;
  };
  const Focus& focus = debugger.focus();
  const std::optional<Stop>& stop = debugger.execution().last_stop();
  CoreRequest request{.path = path, .signal = signal_of(stop)};
  // A signal belongs to the first thread in the file.
  const bool has_signal = stop && stop->reason == Stop::Reason::Signal && stop->focus.inferior == 1;
  if (has_signal || focus.inferior == 1) request.thread = has_signal ? stop->focus.thread : focus.thread;
  if (focus.inferior != 1 && focus.thread && is_saved(debugger.inferior(focus)))
    request.device_lane = focus.lane_ref();
  writer->save_core(request);
  for (const Inferior* inferior : debugger.inferiors()) {
    if (inferior->is_device() && !is_saved(*inferior))
      debugger.observer().on_warning(
          fmt::format("the lanes and memory of {} are not in the core file, only the host's.",
                      inferior->target()->info().device->name));
  }
}

Value signal_information(Target& target, ThreadId thread) {
  static const Type& type = make_signal_information_type();
  const StoredProcess* core = stored_process(&target);
  Bytes bytes = core != nullptr && thread == ThreadId{1} ? core->signal_info : Bytes();
  if (CoreWriter* process = target.core_writer()) bytes = process->signal_info(thread);
  return bytes.empty() ? Value() : Value::of(type, std::move(bytes));
}

}  // namespace lanedb
