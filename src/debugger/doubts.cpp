#include "debugger/doubts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "control/inferior.h"
#include "debugger/assigned.h"
#include "debugger/debugger.h"
#include "debugger/focus_context.h"
#include "debugger/overruns.h"
#include "expr/expression.h"
#include "expr/frame_variables.h"
#include "stack/stack.h"

namespace lanedb {
namespace {

class LoggingContext final : public FocusContext {
 public:
  using FocusContext::FocusContext;

  Viewpoint viewpoint() override { return FocusContext::viewpoint().logging_to(reads); }

  const std::shared_ptr<std::vector<MemoryRange>> reads = std::make_shared<std::vector<MemoryRange>>();
};

bool is_kernel_code(const Frame& frame) {
  const CodePlace& place = frame.place();
  return place.function != nullptr &&
         (place.module->kind() == ModuleKind::Device || place.module->kind() == ModuleKind::Jit ||
          place.function->unit->info().language == Language::OpenCl);
}

bool reads_name(const Node& node, std::string_view name) {
  if (node.kind == NodeKind::Name) return node.text == name;
  const bool needs_no_value = node.kind == NodeKind::SizeOf || node.kind == NodeKind::AlignOf ||
                              node.kind == NodeKind::FileName ||
                              (node.kind == NodeKind::Unary && node.op == Operator::AddressOf);
  const bool sets_first = node.kind == NodeKind::Assign && node.op == Operator::None;
  return !needs_no_value && std::any_of(node.operands.begin() + (sets_first ? 1 : 0), node.operands.end(),
                                        [&](const Node& operand) { return reads_name(operand, name); });
}

std::string warning_for(const Overrun& overrun) {
  return fmt::format("This reads {:#x}, {} at {:#x}.", overrun.address, overrun.place(),
                     overrun.buffer.address);
}

}  // namespace

DoubtedValue evaluate_with_doubts(Debugger& debugger, std::string_view text, const Focus& focus) {
  const Frame* frame = debugger.find_frame(focus);
  if (frame == nullptr || !is_kernel_code(*frame)) return {debugger.evaluate(text, focus)};
  LoggingContext context(debugger, focus);
  const Expression expression = Expression::parse(text, context);
  DoubtedValue result;
  for (const std::string& name : unassigned_locals(debugger, *frame))
    if (reads_name(expression.root(), name))
      result.doubts.push_back(
          fmt::format("{} is not yet assigned; it may hold another work-item's value.", name));
  result.value = expression.evaluate(context);
  if (const auto overrun = Overruns(debugger.inferior(focus).target()).find(*context.reads, result.value))
    result.doubts.push_back(warning_for(*overrun));
  return result;
}

std::string doubt_about(const Debugger& debugger, const Focus& focus, MemoryRange read) {
  const std::optional<Overrun> overrun = Overruns(debugger.inferior(focus).target()).find(read);
  return overrun ? warning_for(*overrun) : "";
}

std::vector<std::string> unassigned_locals(const Debugger& debugger, const Frame& frame) {
  std::vector<std::string> names;
  if (!is_kernel_code(frame)) return names;
  std::set<std::string> seen;
  for (const FrameVariable& variable : visible_variables(frame.context(), debugger.runtimes.extensions()))
    if (seen.insert(variable.name).second && !variable.is_argument && is_before_declaration(variable, frame))
      names.push_back(variable.name);
  return names;
}

}  // namespace lanedb
