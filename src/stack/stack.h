#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/lanes.h"
#include "stack/frame_id.h"
#include "symbols/lookup.h"

namespace lanedb {

class Activation;
class Stack;
class Target;
struct DeviceFrame;

enum class FrameKind {
  Physical,
  Inlined,   // shares its PC and registers with the next frame out
  TailCall,  // has left the stack by a jump, and is known from the compiler's description of calls
  Signal,    // "<signal handler called>"
};

// Valid as long as its Stack.
class Frame {
 public:
  Stack& stack() const { return *stack_; }
  std::size_t level() const { return level_; }
  FrameKind kind() const { return kind_; }
  FrameId id() const;
  // Null for the outermost frame.
  const Frame* caller() const;

  // Where it will go on: in a caller, the return address.
  Pc pc() const { return pc_; }
  // The address that stands for it in debug information: in a caller, pc() - 1.
  Pc lookup_pc() const { return place_.pc; }
  // As seen from this frame: `scope` is its own innermost, and where it has called an inlined function,
  // `line` is that call's, with an empty range.
  const CodePlace& place() const { return place_; }
  // The inlined function for an inlined frame. Null without debug information.
  const Function* function() const { return place_.scope ? place_.scope->function : place_.function; }
  // The function's qualified name, or else the symbol's; empty if there is neither.
  std::string name() const;
  // GDB's rule: whether "0x... in" comes before the name, because the PC is not at the start of a line.
  bool shows_address() const;

  LookupContext context() const { return {place_.module, place_.scope}; }
  std::vector<VariableRef> arguments() const;
  // The innermost block's first.
  std::vector<VariableRef> locals() const;

  // Whole registers. Absent if the callee has not saved it ("<not saved>").
  std::optional<Bytes> read_register(Register id) const;
  // Writes wherever it is saved; throws if nowhere. Make a new Stack afterwards.
  void write_register(Register id, ByteView bytes) const;
  // Where in memory a callee has saved this frame's value of a register, for `info frame`.
  std::optional<Address> saved_at(Register id) const;
  // The canonical frame address: the stack pointer before the call. On a device, DeviceFrame::base.
  std::optional<Address> cfa() const;
  // Whether the physical function has not yet reached the end of its prologue, so that its variables in
  // memory hold garbage.
  bool is_in_prologue() const;
  // For the rest of this layer.
  const Activation& activation() const { return *activation_; }

 private:
  friend class Stack;

  Stack* stack_ = nullptr;
  const Activation* activation_ = nullptr;
  std::size_t level_ = 0;
  FrameKind kind_ = FrameKind::Physical;
  bool has_inlined_callee_ = false;
  Pc pc_ = 0;
  CodePlace place_;
};

// The frames of one stopped lane, unwound as they are asked for. Valid until anything resumes, or a register,
// the stack's memory or the list of modules changes.
class Stack {
 public:
  // `hidden_inlined` hides that many of the innermost frames, of those that inlined_calls_starting_at() gives
  // for the PC, so that the lane seems to stand at their call.
  Stack(Target& target, const ModuleList& modules, LaneRef lane, int hidden_inlined = 0);
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;
  ~Stack();

  Target& target() const { return target_; }
  const ModuleList& modules() const { return modules_; }
  LaneRef lane() const { return lane_; }
  int hidden_inlined() const { return hidden_inlined_; }

  // Level 0, which always exists.
  const Frame& top();
  // Null past the outermost. Frames go on past `main`: a backtrace decides where to stop.
  const Frame* frame(std::size_t level);
  // Unwinds no further than it must.
  const Frame* find(const FrameId& id);
  // Unwinds all of it.
  std::size_t size();
  // Once frame() has returned null: why unwinding failed, as it follows "Backtrace stopped: ". Empty if the
  // stack simply ended.
  const std::string& stop_reason() const { return stop_reason_; }

  // Makes the next physical or signal frame out the innermost, by restoring its registers: the `return`
  // command. Throws for an inlined frame. Make a new Stack afterwards.
  void pop(const Frame& frame);

 private:
  bool unwind_one();
  std::unique_ptr<Activation> find_caller();
  void add_tail_calls(const Activation& callee, const Activation& caller);
  void add(std::unique_ptr<Activation> activation);

  Target& target_;
  const ModuleList& modules_;
  LaneRef lane_;
  int hidden_inlined_;
  std::vector<std::unique_ptr<Activation>> activations_;
  std::deque<Frame> frames_;
  std::unique_ptr<UnwindRow> last_row_;  // how to leave the last activation
  std::vector<DeviceFrame> device_frames_;
  bool is_complete_ = false;
  std::string stop_reason_;
};

// The inlined calls that `pc` is the first instruction of, or of a part of, innermost first. A step that
// arrives there has not entered them yet.
std::vector<const Scope*> inlined_calls_starting_at(const ModuleList& modules, Pc pc);

}  // namespace lanedb
