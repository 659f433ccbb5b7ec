#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/lanes.h"
#include "base/work_item.h"
#include "target/event.h"

namespace lanedb {

class Architecture;
class Calls;
class Checks;
class CoreWriter;
class Launches;
class Timeline;
class Type;
struct FilterState;
struct SiteFilter;

struct DeviceInfo {
  std::string name;
  std::string location;  // "0000:03:00.0"
  unsigned vendor_id = 0;
  unsigned target_id = 0;
  std::optional<int> cores;
};

struct TargetInfo {
  int pid = 0;  // of the host process, for a device too
  std::string executable;
  bool was_attached = false;
  std::optional<DeviceInfo> device;
  std::string core_file;  // empty for a live target
};

struct ThreadInfo {
  std::string target_id;  // "Thread 0x7ffff7d8f740 (LWP 41)", or "process 41"
  std::string name;
};

struct LaneState {
  int width = 1;
  bool has_lanes = false;               // false on a host, whose one lane is never mentioned
  LaneMask valid = LaneMask::only(0);   // lanes that hold a work-item that has not finished
  LaneMask active = LaneMask::only(0);  // lanes that run the thread's next instruction
};

enum class SiteKind { Code, Write, Read, Access };

struct SiteSpec {
  SiteKind kind = SiteKind::Code;
  Address address;
  std::uint64_t size = 0;  // of a watched range
};

enum class ResumeMode {
  Continue,
  Instruction,  // StepDone after one instruction
  Range,        // StepDone after a call or a return, on leaving `range`, or at a code site inside it
};

struct Resume {
  ThreadId thread{};
  ResumeMode mode = ResumeMode::Continue;
  PcRange range;
  // A step follows this lane: instructions that the thread runs without it are not counted, and the step ends
  // with it active. If the lane finishes first, the step ends at the thread's next instruction.
  std::optional<int> lane;
};

// One activation on a device that keeps its own call stack.
struct DeviceFrame {
  Pc pc = 0;     // for a caller, the instruction after the call
  Address base;  // the frame base of its variables; differs between the activations of one lane
  std::uint32_t register_offset = 0;  // added to a register's number to name it in this activation
};

using SignalSet = std::bitset<65>;

struct TargetOptions {
  SignalSet quiet_signals;  // delivered with no event; a step runs their handlers unseen
  bool follow_child = false;
};

// A process or a device. Thread ids count from 1 in order of creation and are never reused; the user sees
// them.
//
// Each thread is running or stopped. An event stops only its own thread; all-stop is the caller's business.
// An event that a thread meets while stop_all() is stopping it is kept, and reported when that thread is next
// resumed, unless its site has been removed by then. Exited is reported whatever runs.
//
// A step ends with StepDone also where it lands on a site: the caller judges that site itself. A thread
// resumed from the PC of its last SiteHit, StepDone or WatchHit does not hit a site there. Steps and hits in
// one thread never make another thread miss a site. Reads never show a site's patch.
//
// A device lets a resumed thread cross a barrier by running the rest of its work-group up to it, stopped or
// not.
//
// Everything that names a thread needs it stopped, but for describe, is_alive, is_running, is_blocked, and
// access to Space::Generic, which ignores the lane. Failures are Errors. Destroying a live target kills a
// program that it launched, and detaches from any other.
class Target {
 public:
  virtual ~Target() = default;

  virtual const Architecture& architecture() const = 0;
  virtual TargetInfo info() const = 0;
  // What is loaded now. Later changes come as events.
  virtual std::vector<ModuleImage> modules() = 0;
  virtual void configure(const TargetOptions& options) = 0;

  // Ascending.
  virtual std::vector<ThreadId> threads() = 0;
  virtual bool is_alive(ThreadId thread) = 0;
  virtual bool is_running(ThreadId thread) = 0;
  // Whether a running thread now waits for something, and not merely for time to pass.
  virtual bool is_blocked(ThreadId thread) = 0;
  // A host still answers for a thread that has just exited.
  virtual ThreadInfo describe(ThreadId thread) = 0;
  virtual LaneState lanes(ThreadId thread) = 0;
  // Absent on a host, where only a runtime can tell.
  virtual std::optional<WorkItem> work_item(LaneRef lane) = 0;

  // Both return how many bytes from the start were moved.
  virtual std::size_t read(LaneRef lane, Address address, MutableByteView bytes) = 0;
  virtual std::size_t write(LaneRef lane, Address address, ByteView bytes) = 0;
  virtual Pc pc(LaneRef lane) = 0;
  virtual std::optional<Bytes> read_register(LaneRef lane, Register id) = 0;
  virtual void write_register(LaneRef lane, Register id, ByteView bytes) = 0;
  // Absent if the thread has not allocated that module's block yet.
  virtual std::optional<Address> thread_local_address(ThreadId thread, ModuleId module,
                                                      std::uint64_t offset) = 0;
  // Innermost first. Absent where frames must be unwound from call-frame information.
  virtual std::optional<std::vector<DeviceFrame>> call_stack(LaneRef lane) = 0;
  // The result of the function that the lane has just returned from, if it can be known.
  virtual std::optional<Bytes> returned_value(LaneRef lane, const Type& type) = 0;
  virtual void set_returned_value(LaneRef lane, const Type& type, ByteView bytes) = 0;
  // Null where calls are not supported.
  virtual Calls* calls() = 0;
  // Each is null where the target cannot check kernels, list their launches, or run backwards.
  virtual Checks* checks() { return nullptr; }
  virtual Launches* launches() { return nullptr; }
  virtual Timeline* timeline() { return nullptr; }
  // Null where the target cannot be saved as a core file.
  virtual CoreWriter* core_writer() { return nullptr; }

  // Allowed while threads run. The caller has at most one code site at an address. Sites in an unloaded
  // module are still removed by the caller, and that touches no memory. A watched range that does not fit the
  // hardware throws Error(Unsupported).
  virtual SiteId insert(const SiteSpec& spec) = 0;
  virtual void set_filter(SiteId site, const std::optional<SiteFilter>& filter) = 0;
  // What has become of the site's filter, until the next call. Null if the target has nothing to say.
  virtual const FilterState* filter_state(SiteId /*site*/) { return nullptr; }
  virtual void remove(SiteId site) = 0;

  // The signal that the thread gets when it is next resumed; 0 for none.
  virtual void set_signal(ThreadId thread, int signal) = 0;
  // Resumes these stopped threads and no others.
  virtual void resume(std::span<const Resume> threads) = 0;
  // Continues every stopped thread but those in `held`. A device also starts new threads, until stop_all().
  virtual void resume_all(std::span<const ThreadId> held) = 0;
  // Cancels the steps that are under way.
  virtual void stop_all() = 0;
  // Readable when poll() may have something. Poll before waiting on it.
  virtual int event_fd() = 0;
  virtual std::optional<Event> poll() = 0;
  // Lends the debugger's terminal to a program that shares it, or takes it back.
  virtual void lend_terminal(bool lent) = 0;

  // Both end the target: no event follows. Ending a host ends its devices.
  virtual void kill() = 0;
  virtual void detach() = 0;
};

}  // namespace lanedb
