#include "frontends/cli/view/displays.h"

#include "base/error.h"
#include "base/scope_exit.h"
#include "debugger/debugger.h"
#include "debugger/doubts.h"
#include "expr/expression.h"
#include "frontends/cli/view/frame_text.h"
#include "frontends/cli/view/memory_text.h"
#include "frontends/cli/view/value_text.h"
#include "stack/stack.h"
#include "values/convert.h"

namespace lanedb::cli {
namespace {

bool names_exist(Session& session, const std::string& expression) {
  try {
    const std::unique_ptr<EvalContext> context = session.debugger.context(session.debugger.focus());
    Expression::parse(expression, *context).check_names(*context);
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    return false;
  }
}

std::string heading(const Display& display) {
  const Format& format = display.format;
  const std::string letter = format.letter != 0 ? std::string(1, format.letter) : "";
  if (format.size == 0) {
    const std::string slash =
        letter.empty() && !format.raw ? "" : fmt::format("/{}{} ", format.raw ? "r" : "", letter);
    return fmt::format("{}: {}{} = ", display.number, slash, display.expression);
  }
  const bool shows_size = format.letter != 'i' && format.letter != 's';
  return fmt::format("{}: x/{}{}{} {}{}", display.number,
                     format.count != 1 ? std::to_string(format.count) : "", letter,
                     shows_size ? std::string(1, format.size) : "", display.expression,
                     format.count != 1 || format.letter == 'i' ? "\n" : "  ");
}

}  // namespace

bool is_in_scope(Session& session, const Display& display) {
  if (display.scope == nullptr) return true;
  const Frame* frame = session.find_frame();
  if (frame == nullptr || frame->place().scope == nullptr) return false;
  const Scope& here = *frame->place().scope;
  for (const Scope* scope = &here; scope != nullptr; scope = scope->parent) {
    if (scope == display.scope) return true;
    if (scope->kind != ScopeKind::Block) break;
  }
  // A kernel is compiled afresh in each run, and a function may be inlined in many places.
  const bool is_another_copy = &here.function_scope() != &display.scope->function_scope() &&
                               here.function->qualified_name == display.scope->function->qualified_name;
  return is_another_copy && names_exist(session, display.expression);
}

void print_display(Session& session, const Display& display) {
  // An expression that calls the program may stop in it, which shows the displays again.
  if (!display.is_enabled || session.view->is_displaying || !is_in_scope(session, display)) return;
  const ScopedValue displaying(session.view->is_displaying, true);
  Console& console = session.console;
  console.write(heading(display));
  try {
    const auto [value, doubts] =
        evaluate_with_doubts(session.debugger, display.expression, session.debugger.focus());
    if (display.format.size != 0) return print_memory(session, to_address(value), display.format);
    console.print("{}\n", format_value(value, print_options(session, display.format)));
    for (const std::string& doubt : doubts) console.warning(doubt);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    console.print("{}\n", console.styled(Style::Metadata, fmt::format("<error: {}>", error.what())));
  }
}

void print_displays(Session& session) {
  for (const Display& display : std::vector(session.view->displays)) print_display(session, display);
}

}  // namespace lanedb::cli
