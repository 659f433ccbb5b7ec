#pragma once

#include <memory>
#include <span>

#include "base/address.h"
#include "base/bytes.h"
#include "base/lanes.h"

namespace lanedb {

class Type;

// A value already converted to its parameter's type. A reference is passed as its address.
struct CallArgument {
  const Type* type = nullptr;
  Bytes bytes;
  // If set, `bytes` is copied into the program for the length of the call and its address is passed instead:
  // a string literal, or a temporary bound to a reference.
  bool is_temporary = false;
};

// A call that has been set up. Resuming its thread runs it, and CallReturned ends it.
class PendingCall {
 public:
  virtual ~PendingCall() = default;
  // Valid after CallReturned.
  virtual Bytes result() = 0;
  // Puts the stopped thread back exactly as it was, whether or not the call has returned: its registers, its
  // pending signal, and whether it has reported the site at its PC.
  virtual void restore() = 0;
};

// Calls into the program.
class Calls {
 public:
  virtual ~Calls() = default;
  virtual std::unique_ptr<PendingCall> begin(LaneRef lane, Pc function, const Type& result,
                                             std::span<const CallArgument> arguments) = 0;
};

}  // namespace lanedb
