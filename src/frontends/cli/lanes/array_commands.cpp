// `plot` and `save array`
#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "expr/expression.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/interpreter/paths.h"
#include "frontends/cli/interpreter/rank.h"
#include "frontends/cli/lanes/array_files.h"
#include "frontends/cli/lanes/commands.h"
#include "frontends/cli/lanes/plot.h"
#include "frontends/cli/view/value_text.h"

namespace lanedb::cli {
namespace {

struct Selection {
  std::optional<std::int64_t> columns;
  std::string_view member;
};

void take_flags(const Session& session, std::string_view& text, Selection& selection) {
  static const std::vector<std::string> flags{"-columns", "-member"};
  while (const std::optional<std::string_view> flag = take_flag(text, flags)) {
    const std::string_view value = take_word(text);
    if (value.empty()) throw Error(ErrorKind::Usage, "\"{}\" needs a value.", *flag);
    if (*flag == "-member") {
      selection.member = value;
      continue;
    }
    selection.columns = session.evaluate_integer(value);
    if (*selection.columns < 1) throw Error(ErrorKind::Usage, "The number of columns must be positive.");
  }
}

// To `print`, `p@4` is p and the three pointers that lie after it. Here it can only mean what p points to.
Value evaluate_array(Session& session, std::string_view text) {
  const std::unique_ptr<EvalContext> context = session.debugger.context(session.debugger.focus());
  const Expression whole = Expression::parse(text, *context);
  for (std::size_t at = text.find('@'); at != text.npos && whole.root().kind == NodeKind::Repeat;
       at = text.find('@', at + 1)) {
    const std::string_view left = text.substr(0, at);
    if (std::count(left.begin(), left.end(), '(') != std::count(left.begin(), left.end(), ')')) continue;
    const Expression first = Expression::parse(left, *context);
    if (first.root().op == Operator::Dereference && first.root().kind == NodeKind::Unary) break;
    const Type* type = &first.type(*context).resolved();
    if (type->is_reference()) type = &type->target().resolved();
    if (type->kind() != TypeKind::Pointer && !contains(type->name(), "multi_ptr<")) break;
    return evaluate(fmt::format("*({}){}", left, text.substr(at)), *context);
  }
  return whole.evaluate(*context);
}

NumericArray select(Session& session, std::string_view expression, const Selection& selection) {
  if (expression.empty())
    throw Error(ErrorKind::Usage, "Argument required (an array, container, accessor or POINTER@COUNT).");
  const Value value = evaluate_array(session, expression);
  NumericArray array(session.debugger, value, selection.member);
  if (value.address() && value.is_assignable()) warn_of_overrun(session, *value.address(), value.size());
  if (selection.columns) array.fold(static_cast<std::uint64_t>(*selection.columns));
  if (array.may_be_stale()) session.console.warning("This is the host's copy: a device may have newer data.");
  return array;
}

// "8x4 float"
std::string shape_text(const NumericArray& array) {
  std::vector<std::string> extents;
  for (const std::uint64_t extent : array.shape()) extents.push_back(std::to_string(extent));
  return fmt::format("{} {}", join(extents, "x"), type_name(array.element()));
}

Canvas canvas_of(const Console& console) {
  constexpr unsigned kLinesAround = 7;
  const char* depth = std::getenv("COLORTERM");
  return {.width = std::clamp(console.options.width.value_or(80), 40U, 160U),
          .height = std::clamp(console.options.height.value_or(32), 12U, 48U) - kLinesAround,
          .has_colour = console.shows_colour(),
          .has_true_colour = depth != nullptr && (contains(depth, "truecolor") || contains(depth, "24bit"))};
}

void plot(Session& session, std::string_view text) {
  Selection selection;
  take_flags(session, text, selection);
  const NumericArray array = select(session, text, selection);
  const std::string picture = plot_text(array, canvas_of(session.console));
  session.console.print("{}{}: {}{}\n", session.console.styled(Style::Variable, text),
                        selection.member.empty() ? "" : fmt::format(", member {}", selection.member),
                        shape_text(array),
                        array.element().kind() == TypeKind::Complex ? ", by magnitude" : "");
  session.console.write_raw(picture);
}

void save(Session& session, std::string_view text) {
  Selection selection;
  take_flags(session, text, selection);
  if (text.empty()) throw Error(ErrorKind::Usage, "Arguments required (a file and an array).");
  const std::string path = file_to_write(take_path(text), session.console);
  check_array_file_name(path);
  take_flags(session, text, selection);
  const NumericArray array = select(session, text, selection);
  const std::string remark = save_array(array, path);
  session.console.print("Saved {} to {}.{}{}\n", shape_text(array), session.console.styled(Style::File, path),
                        remark.empty() ? "" : " ", remark);
}

}  // namespace

void add_array_commands(Session& session) {
  session.commands.add(
      {.name = "plot",
       .topic = Topic::Data,
       .usage = "[-columns N] [-member NAME] EXPRESSION",
       .help = "Draw an array as a chart, or as a heat map if it has two dimensions.\n"
               "It takes arrays, containers, accessors, Numba's arrays and POINTER@COUNT, and marks NaNs "
               "with N.\n"
               "\"-columns\" shows it as rows of that length. \"-member\" picks a number out of each struct.",
       .completes = Completes::Expression,
       .run = [&](std::string_view text) { plot(session, text); }});
  session.commands.add(
      {.name = "save array",
       .topic = Topic::Data,
       .usage = "[-columns N] [-member NAME] FILE EXPRESSION",
       .help = "Write an array to a .npy, .csv or .png file.\n"
               "It takes what \"plot\" takes. Unsigned bytes become a picture's pixels as they are, and "
               "other numbers a heat map.",
       .completes = Completes::Expression,
       .repeats = false,
       .run = [&](std::string_view text) { save(session, text); }});
}

}  // namespace lanedb::cli
