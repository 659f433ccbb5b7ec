#include <algorithm>

#include "arch/architecture.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "expr/expression.h"
#include "expr/frame_variables.h"
#include "frontends/cli/inspect/commands.h"
#include "stack/stack.h"
#include "symbols/listing.h"
#include "symbols/names.h"

namespace lanedb::cli {
namespace {

// Where the name that `text` ends in begins. `also` has further characters that it may contain.
std::size_t name_start(std::string_view text, std::string_view also) {
  std::size_t start = text.size();
  while (start > 0) {
    if (text.substr(0, start).ends_with("::")) {
      start -= 2;
    } else if (is_identifier_char(text[start - 1]) || contains(also, text.substr(start - 1, 1))) {
      --start;
    } else {
      break;
    }
  }
  return start;
}

void add_names(Session& session, std::string_view prefix, CompletionKind kind, Completion& found) {
  const Frame* frame = session.find_frame();
  // One more than is shown, so that the user is told when there are more.
  const std::size_t limit = std::size_t{session.interpreter.max_completions} + 1;
  for (const Inferior* inferior : session.debugger.inferiors()) {
    const bool is_selected = inferior == &session.inferior();
    if (!is_selected && kind == CompletionKind::Expression) continue;
    const LookupContext context = is_selected && frame != nullptr ? frame->context() : LookupContext{};
    for (std::string& name : complete_name(inferior->modules(), prefix, kind, context, limit))
      found.candidates.push_back(std::move(name));
  }
}

std::vector<std::string> locals_beginning(Session& session, std::string_view prefix) {
  std::vector<std::string> names;
  const Frame* frame = session.find_frame();
  if (frame == nullptr) return names;
  for (const FrameVariable& variable :
       visible_variables(frame->context(), session.debugger.runtimes.extensions())) {
    if (variable.name.starts_with(prefix)) names.push_back(variable.name);
  }
  return names;
}

Completion complete_dollar(Session& session, std::string_view text, std::size_t start) {
  Completion found{start};
  const auto offer = [&](std::string_view name) {
    if (name.starts_with(text.substr(start + 1))) found.candidates.push_back(fmt::format("${}", name));
  };
  for (const auto& [name, value] : session.debugger.store.variables()) offer(name);
  for (const std::string_view name : Debugger::computed_variable_names()) offer(name);
  for (const RegisterInfo& info : session.inferior().architecture().registers()) offer(info.name);
  offer("pc");
  return found;
}

Completion complete_expression(Session& session, std::string_view text) {
  std::size_t start = name_start(text, "$");
  if (text.substr(start).starts_with('$')) return complete_dollar(session, text, start);
  // The expression follows any options and format.
  std::string_view expression = text;
  if (const std::size_t dashes = text.find("-- "); dashes != std::string_view::npos && text.starts_with('-'))
    expression.remove_prefix(dashes + 3);
  if (expression.starts_with('/')) {
    if (!contains(expression, " ")) return {};
    expression.remove_prefix(expression.find(' '));
  }
  const auto context = session.debugger.context(session.debugger.focus());
  if (auto members = complete_member(expression, *context)) return {start, std::move(*members)};
  Completion found{start};
  const std::string_view before = trim(text.substr(0, start));
  const bool wants_type = before.ends_with("struct") || before.ends_with("union") ||
                          before.ends_with("enum") || before.ends_with("class");
  add_names(session, text.substr(start), wants_type ? CompletionKind::Type : CompletionKind::Expression,
            found);
  if (wants_type) return found;
  // A runtime's libraries have more names than can be listed, and would crowd out the frame's own.
  const std::vector<std::string> locals = locals_beginning(session, text.substr(start));
  if (!locals.empty() && found.candidates.size() > session.interpreter.max_completions)
    found.candidates.clear();
  found.candidates.insert(found.candidates.end(), locals.begin(), locals.end());
  return found;
}

Completion complete_location(Session& session, std::string_view text) {
  if (text.starts_with('*') || contains(text, " if ")) return complete_expression(session, text);
  // Within quotes, a file's name may have any characters.
  if ((text.starts_with('"') || text.starts_with('\'')) &&
      text.find(text.front(), 1) == std::string_view::npos) {
    Completion files{1};
    add_names(session, text.substr(1), CompletionKind::SourceFile, files);
    if (files.candidates.size() == 1) files.candidates.front() += {text.front(), ':'};
    if (!files.candidates.empty()) return files;
  }
  Completion found{name_start(text, ".-/")};
  const std::string_view word = text.substr(found.start);
  const std::string_view before = text.substr(0, found.start);
  if (before.ends_with(' ') && !trim(before).ends_with(',') && !before.starts_with('-')) return found;
  add_names(session, word, CompletionKind::Function, found);
  if (before.ends_with(':')) return found;
  Completion files;
  add_names(session, word, CompletionKind::SourceFile, files);
  // A file alone is no location, so a single one gets its colon.
  const bool is_single = found.candidates.empty() && files.candidates.size() == 1;
  for (const std::string& file : files.candidates) found.candidates.push_back(is_single ? file + ":" : file);
  return found;
}

}  // namespace

Completion complete_argument(Session& session, Completes kind, std::string_view text) {
  return kind == Completes::Location ? complete_location(session, text) : complete_expression(session, text);
}

}  // namespace lanedb::cli
