#include "debugger/focus_context.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "debugger/borrowed_focus.h"
#include "debugger/core_files.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "values/convert.h"

namespace lanedb {
namespace {

constexpr auto kComputedNames = std::to_array<std::string_view>(
    {"_gthread", "_inferior", "_inferior_thread_count", "_kernel_instance_id", "_location_filename",
     "_location_linenum", "_siginfo", "_simd_lane", "_simd_width", "_thread", "_thread_workgroup",
     "_workitem_global_id", "_workitem_global_size", "_workitem_local_id", "_workitem_local_size"});

}  // namespace

std::span<const std::string_view> FocusContext::computed_names() {
  return kComputedNames;
}

Viewpoint FocusContext::viewpoint() {
  return debugger_.viewpoint(focus_);
}

const Frame* FocusContext::frame() {
  return debugger_.find_frame(focus_);
}

LookupContext FocusContext::place() {
  return place_ ? *place_ : EvalContext::place();
}

const ModuleList& FocusContext::host_modules() {
  return debugger_.host().modules();
}

ValueStore& FocusContext::store() {
  return debugger_.store;
}

std::span<const Extension* const> FocusContext::extensions() {
  return debugger_.runtimes.extensions();
}

std::optional<Value> FocusContext::computed_variable(std::string_view name) {
  if (std::find(kComputedNames.begin(), kComputedNames.end(), name) == kComputedNames.end())
    return std::nullopt;
  Target* target = debugger_.inferior(focus_).target();
  const bool has_thread = target != nullptr && focus_.thread && target->is_alive(*focus_.thread);
  if (name == "_inferior") return make_int(focus_.inferior);
  if (name == "_inferior_thread_count")
    return make_int(target ? static_cast<int>(target->threads().size()) : 0);
  if (name == "_thread") return make_int(has_thread ? static_cast<int>(raw(*focus_.thread)) : 0);
  if (name == "_gthread") return make_int(has_thread ? debugger_.global_number(focus_.key()) : 0);
  if (name == "_siginfo") return has_thread ? signal_information(*target, *focus_.thread) : Value();
  if (name == "_simd_lane") return make_int(has_thread ? focus_.lane : -1);
  if (name == "_simd_width") return make_int(has_thread ? target->lanes(*focus_.thread).width : -1);
  if (frame() == nullptr) return Value();
  if (!name.starts_with("_location_")) return work_item_variable(name);
  const std::optional<LineInfo>& line = frame()->place().line;
  if (!line) return Value();
  return name == "_location_linenum" ? make_int(line->line) : make_string(base_name(line->file->name));
}

std::optional<Value> FocusContext::work_item_variable(std::string_view name) {
  const WorkItemAnswer answer = debugger_.runtimes.work_item(*frame());
  if (!answer.why_unknown.empty())
    throw Error(ErrorKind::Unavailable, "Cannot tell which work-item this is: {}.", answer.why_unknown);
  if (!answer.item) return Value();
  const WorkItem& item = *answer.item;
  if (name == "_kernel_instance_id") return item.launch ? make_size(*item.launch) : Value();
  const std::optional<Dim3> id = name == "_workitem_global_id"    ? item.global_id
                                 : name == "_workitem_local_id"   ? item.local_id
                                 : name == "_thread_workgroup"    ? item.group_id
                                 : name == "_workitem_local_size" ? item.local_size
                                                                  : item.global_size;
  if (!id) throw Error(ErrorKind::Unavailable, "Cannot tell ${} here: this runtime does not keep it.", name);
  return make_dim3(*id);
}

// A script's function is a callable record in the store.
std::optional<Value> FocusContext::call_convenience(std::string_view name, std::span<const Value> arguments) {
  const Value callee = debugger_.store.variable(name);
  if (!callee.layout().is_record() || !callee.viewpoint().is_blind()) return std::nullopt;
  const BorrowedFocus borrowed(debugger_, focus_);
  for (const Extension* extension : extensions()) {
    if (std::optional<Value> result =
            extension->method(callee.seen_from(viewpoint()), "operator()", arguments))
      return result;
  }
  return std::nullopt;
}

Bytes FocusContext::call(Pc function, const Type& result, std::span<const CallArgument> arguments) {
  return debugger_.execution().call(focus_, function, result, arguments);
}

void FocusContext::program_changed() {
  debugger_.breakpoints().note_program_changed();
  for (Inferior* inferior : debugger_.inferiors()) inferior->forget_stacks();
}

void FocusContext::warn(const std::string& message) {
  debugger_.observer().on_warning(message);
}

}  // namespace lanedb
