#include "frontends/cli/view/session.h"

#include "base/error.h"
#include "debugger/debugger.h"
#include "frontends/cli/view/view_state.h"
#include "symbols/damage.h"
#include "values/convert.h"

namespace lanedb::cli {

Session::Session(Debugger& debugger, Interpreter& interpreter)
    : debugger(debugger),
      interpreter(interpreter),
      console(interpreter.console),
      commands(interpreter.commands),
      view(std::make_unique<ViewState>()) {
  set_damage_listener([this](const std::string& message) { console.warning(message); });
}

Session::~Session() {
  set_damage_listener({});
}

Value Session::evaluate(std::string_view expression) const {
  return debugger.evaluate(expression, debugger.focus());
}

std::int64_t Session::evaluate_integer(std::string_view expression) const {
  return to_integer(evaluate(expression));
}

const Frame* Session::find_frame() const {
  return debugger.find_frame(debugger.focus());
}

const Frame& Session::frame(std::string_view complaint) const {
  const Frame* selected = find_frame();
  if (selected == nullptr) throw Error(ErrorKind::Usage, "{}", complaint);
  return *selected;
}

Viewpoint Session::viewpoint() const {
  return debugger.viewpoint(debugger.focus());
}

Inferior& Session::inferior() const {
  return debugger.inferior(debugger.focus());
}

}  // namespace lanedb::cli
