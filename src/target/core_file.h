#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/lanes.h"
#include "target/event.h"

namespace lanedb {

// The notes that lanedb adds to a core file, under the owner name "LANEDB". They are stored, so neither a
// number nor a layout may change; a reader skips those that it does not know. Some tools ignore a note's
// owner, so the numbers stay clear of the system's.
enum class CoreNote : std::uint32_t {
  Version = 0x4c440001,  // 32 bits
  ThreadName,            // of the thread whose status precedes it, as is the next
  KeptRegisters,         // 64 bits for each of x86::kKeptRegisters
  DeviceLane,            // 64 bits each: the thread and the lane of the virtual GPU that were selected
  DevicePcs,             // pairs of 64 bits: a thread of the virtual GPU, and the PC that it was shown at
  Time,                  // 64 bits: when the file was written, in nanoseconds since 1970
};

struct CoreRequest {
  std::string path;
  std::optional<ThreadId> thread;  // comes first in the file, and so is selected when that is opened
  int signal = 0;                  // what stopped the program
  std::optional<LaneRef> device_lane;
  std::map<CoreNote, Bytes> notes;
};

class CoreWriter {
 public:
  virtual ~CoreWriter() = default;
  // Everything must be stopped. The file appears whole or not at all, also after Ctrl-C.
  virtual void save_core(const CoreRequest& request) = 0;
  // What a core file would say of the signal that a stopped thread has received: a siginfo_t, or nothing.
  virtual Bytes signal_info(ThreadId /*thread*/) { return {}; }
};

struct CoreMapping {
  PcRange range;
  std::uint64_t offset = 0;  // in the file
  std::string path;
};

// What a core file says of its process, beyond what a Target does. A host that is a core file is also this.
struct StoredProcess {
  virtual ~StoredProcess() = default;

  std::string command_line;
  std::int64_t written = 0;        // in nanoseconds since 1970; too late if it is the time of a copy
  bool has_named_program = false;  // or else the file names it
  int signal = 0;
  Bytes signal_info;  // a siginfo_t, or empty
  std::vector<CoreMapping> files;
  std::vector<PcRange> heap;  // the writable memory in the file that belongs to no other file
  std::map<CoreNote, Bytes> notes;

  std::optional<LaneRef> device_lane;  // to select, in place of the host's first thread
  std::optional<SignalReceived> device_fault;
  std::vector<std::string> warnings;  // from opening it
  // For what is found out later.
  std::function<void(const std::string& message)> warn;
};

// Null unless the target is the host of a core file.
StoredProcess* stored_process(Target* target);

[[noreturn]] void refuse_to_change_core();

}  // namespace lanedb
