#include "base/error.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "expr/expression.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/inspect/flags.h"
#include "frontends/cli/interpreter/scripting.h"
#include "frontends/cli/view/value_text.h"
#include "values/parts.h"

namespace lanedb::cli {
namespace {

const std::vector<std::string> kFlagSettings{
    "print address",        "print array",  "print array-indexes", "print elements",   "print max-depth",
    "print null-stop",      "print object", "print pretty",        "print raw-values", "print repeats",
    "print static-members", "print symbol", "print union"};

std::unique_ptr<EvalContext> context_of(Session& session) {
  return session.debugger.context(session.debugger.focus());
}

// Options count only before a "--", since "-pretty" is an expression too.
void take_options(std::string_view& text, SettingFlags& flags) {
  const std::size_t dashes = (" " + std::string(text) + " ").find(" -- ");
  if (!text.starts_with('-') || dashes == std::string::npos) return;
  const char* expression = text.data() + dashes + 2;
  flags.take(text);
  if (text.data() < expression && !text.empty())
    throw Error(ErrorKind::Usage, "Unrecognized option at: {}", text);
}

void print(Session& session, std::string_view text, bool shows_void) {
  SettingFlags flags(session, kFlagSettings);
  take_options(text, flags);
  const Format format = take_format(text).value_or(Format{});
  check_value_format(format, "print");
  const Value value = evaluate_to_show(session, text.empty() ? "$" : text);
  if (format.letter != 0) session.view->last_examined.letter = format.letter;
  if (!shows_void && value.kind() == TypeKind::Void) return;
  session.console.print("{}\n", record_value(session, value, format));
  if (value.address()) session.view->next_address = *value.address() + value.size();
}

void output(Session& session, std::string_view text) {
  const Format format = take_format(text).value_or(Format{});
  check_value_format(format, "output");
  if (text.empty()) throw Error(ErrorKind::Usage, "Argument required (expression to compute).");
  session.console.write(format_value(evaluate_to_show(session, text), print_options(session, format)));
}

void assign_variable(Session& session, std::string_view text) {
  if (text.empty()) throw Error(ErrorKind::Usage, "Argument required (expression to compute).");
  const auto context = context_of(session);
  const Expression expression = Expression::parse(text, *context);
  expression.evaluate(*context);
  if (!expression.may_have_side_effects())
    session.console.warning("Expression is not an assignment (and might have no effect)");
}

void initialise(Session& session, std::string_view text) {
  const std::string_view name = trim(text.substr(0, text.find('=')));
  if (!name.starts_with('$') || name == text)
    throw Error(ErrorKind::Usage, "Init-if-undefined requires an assignment to a convenience variable.");
  if (session.evaluate(name).kind() == TypeKind::Void) session.evaluate(text);
}

TypePrintOptions take_type_flags(std::string_view& text) {
  TypePrintOptions options;
  if (!text.starts_with('/')) return options;
  const std::string_view flags = take_word(text).substr(1);
  if (flags.empty()) throw Error(ErrorKind::Usage, "flag expected");
  for (const char flag : flags) {
    if (flag == 'o') {
      options.offsets = true;
      options.methods = options.typedefs = false;
    } else if (flag == 'x' || flag == 'd') {
      options.hex = flag == 'x';
    } else if (flag == 'm' || flag == 'M') {
      options.methods = flag == 'M';
    } else if (flag == 't' || flag == 'T') {
      options.typedefs = flag == 'T';
    } else if (flag == 'r') {
      options.raw = true;
    } else {
      throw Error(ErrorKind::Usage, "unrecognized flag '{}'", flag);
    }
  }
  if (text.empty()) throw Error(ErrorKind::Usage, "expected space after format");
  return options;
}

// With `print object`, the class that the object really has, as a comment line.
std::string real_type_note(Session& session, const Expression& expression, EvalContext& context) {
  if (!session.debugger.print_options.object || expression.is_type() || expression.may_have_side_effects())
    return "";
  try {
    const Value value = expression.evaluate(context);
    const bool is_pointer = value.kind() == TypeKind::Pointer;
    if (!is_pointer && !value.layout().is_reference()) return "";
    const std::optional<Value> object = dynamic_object(is_pointer ? dereference(value) : referent(value));
    if (!object) return "";
    return fmt::format("/* real type = {} {} */\n", type_name(object->type()), is_pointer ? '*' : '&');
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    return "";
  }
}

void print_type(Session& session, std::string_view text, bool in_full) {
  TypePrintOptions options = take_type_flags(text);
  const auto context = context_of(session);
  const Expression expression = Expression::parse(text.empty() ? "$" : text, *context);
  options.offsets = options.offsets && in_full;
  const Type& type = in_full ? expression.type(*context) : expression.whatis(*context);
  std::string description = in_full ? describe_type(type, options) : type_name(type);
  if (!options.raw)
    description = session.interpreter.scripting->with_type_printers(type, description, in_full);
  if (options.offsets) return session.console.print("{}\n", description);
  session.console.print("type = {}{}\n", real_type_note(session, expression, *context), description);
}

std::string printf_text(Session& session, std::string_view text) {
  return evaluate_printf(text, *context_of(session), print_options(session));
}

void add_type_commands(Session& session) {
  session.commands.add({.name = "whatis",
                        .topic = Topic::Data,
                        .usage = "[EXPR | TYPE]",
                        .help = "Show the type of an expression by name, or what a typedef stands for.",
                        .completes = Completes::Expression,
                        .run = [&](std::string_view text) { print_type(session, text, false); }});
  session.commands.add(
      {.name = "ptype",
       .topic = Topic::Data,
       .usage = "[/FLAGS] [EXPR | TYPE]",
       .help = "Show a type in full.\n"
               "\"/o\" adds offsets and sizes, and \"/ox\" gives them in hexadecimal. \"/m\" leaves "
               "out methods, \"/t\" leaves out typedefs, and \"/r\" keeps template parameters.",
       .completes = Completes::Expression,
       .run = [&](std::string_view text) { print_type(session, text, true); }});
}

void add_assignments(Session& session) {
  CommandTable& table = session.commands;
  const auto run = [&session](std::string_view text) { assign_variable(session, text); };
  table.add({.name = "set",
             .topic = Topic::Settings,
             .usage = "SETTING VALUE | VARIABLE = EXPR",
             .help = "Change a setting, or assign to a variable whose name is not that of a setting.",
             .completes = Completes::Expression,
             .run = run});
  table.add({.name = "set variable",
             .aliases = {"set var"},
             .topic = Topic::Data,
             .usage = "VARIABLE = EXPR",
             .help = "Assign to a variable of the program, a $register or a $variable of your own.",
             .completes = Completes::Expression,
             .run = run});
  table.add({.name = "init-if-undefined",
             .usage = "$VARIABLE = EXPR",
             .help = "Assign to a $variable unless it has a value.",
             .completes = Completes::Expression,
             .run = [&](std::string_view text) { initialise(session, text); }});
}

}  // namespace

void add_print_commands(Session& session) {
  CommandTable& table = session.commands;
  table.add(
      {.name = "print",
       .aliases = {"p", "inspect"},
       .topic = Topic::Data,
       .usage = "[OPTION... --] [/FORMAT] [EXPR]",
       .help = "Show the value of an expression in the selected lane and frame, and keep it as $N.\n"
               "  FORMAT is x (hex), z (padded hex), d (decimal), u (unsigned), o (octal), t (binary), "
               "c (character), a (address), f (float) or s (string); r uses no pretty-printer.\n"
               "  Each OPTION overrides the print setting of its name: \"print -pretty -elements 4 -- x\".\n"
               "  \"$\" is the last value, \"$$N\" the one N before it, and \"EXPR@N\" an array of N "
               "that starts at EXPR.",
       .completes = Completes::Expression,
       .keywords = SettingFlags::names(kFlagSettings),
       .run = [&](std::string_view text) { print(session, text, true); }});
  table.add({.name = "call",
             .topic = Topic::Data,
             .usage = "EXPR",
             .help = "As \"print\", but a void result shows nothing.",
             .completes = Completes::Expression,
             .run = [&](std::string_view text) { print(session, text, false); }});
  table.add({.name = "output",
             .topic = Topic::Data,
             .usage = "[/FORMAT] EXPR",
             .help = "Show a value alone, with no history number and no newline.",
             .completes = Completes::Expression,
             .run = [&](std::string_view text) { output(session, text); }});
  table.add({.name = "printf",
             .topic = Topic::Data,
             .usage = "\"FORMAT\", EXPR...",
             .help = "Show values as C's printf does.\n\"%V\" shows any value as \"print\" would.",
             .completes = Completes::Expression,
             .run = [&](std::string_view text) { session.console.write_raw(printf_text(session, text)); }});
  table.add({.name = "eval",
             .usage = "\"FORMAT\", EXPR...",
             .help = "Run the command that \"printf\" would print.",
             .completes = Completes::Expression,
             .run = [&](std::string_view text) {
               session.interpreter.execute(
                   session.interpreter.substitute_arguments(printf_text(session, text)));
             }});
  add_type_commands(session);
  add_assignments(session);
}

}  // namespace lanedb::cli
