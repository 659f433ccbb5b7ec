#include "device/engine/faults.h"

#include <cstdarg>
#include <cstdio>

namespace lanedb::engine {

const Op* fault(Machine& machine, const Op* op, abi::Stop kind, Mask lanes, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(machine.fault_message.data(), machine.fault_message.size(), format, arguments);
  va_end(arguments);
  machine.thread->faulting = lanes;
  machine.thread->has_overrun = false;
  return suspend(machine, op, kind);
}

}  // namespace lanedb::engine
