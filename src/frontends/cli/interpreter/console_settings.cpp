#include <memory>

#include "base/error.h"
#include "frontends/cli/interpreter/builtins.h"

namespace lanedb::cli {
namespace {

struct LogOptions {
  std::string file = "lanedb.txt";
  bool overwrite = false;
  bool redirect = false;
  std::string open_file;
};

void enable_log(Interpreter& interpreter, LogOptions& log, bool enabled) {
  Console& console = interpreter.console;
  if (enabled == console.is_logging()) return;
  if (enabled) {
    console.start_log(log.file, log.overwrite, log.redirect);
    log.open_file = log.file;
    if (interpreter.from_terminal())
      console.write_unlogged(
          fmt::format("{} output to {}.\n", log.redirect ? "Redirecting" : "Copying", log.file));
  } else {
    console.stop_log();
    if (interpreter.from_terminal()) console.print("Done logging to {}.\n", log.open_file);
  }
}

void add_logging_settings(Interpreter& interpreter) {
  CommandTable& table = interpreter.commands;
  Console& console = interpreter.console;
  const auto log = std::make_shared<LogOptions>();
  const auto warn_if_logging = [&console, log] {
    if (!console.is_logging()) return;
    console.warning(fmt::format(
        "Currently logging to {}.  Turn the logging off and on to make the new setting effective.",
        log->open_file));
  };
  table.add_setting_group("logging", "Copying the debugger's output to a file.");
  table.add_setting(
      {.name = "logging enabled",
       .help = "Whether output goes to the log file.",
       .value = bind_bool([&console] { return console.is_logging(); },
                          [&interpreter, log](bool enabled) { enable_log(interpreter, *log, enabled); }),
       .describe = [&console] {
         return console.is_logging() ? "on: Logging is enabled." : "off: Logging is disabled.";
       }});
  table.add_setting({.name = "logging file",
                     .help = "The name of the log file.",
                     .shown = "The current logfile is \"{}\".",
                     .value = bind_path(log->file),
                     .gdb_preset = "gdb.txt",
                     .changed = warn_if_logging});
  table.add_setting({.name = "logging overwrite",
                     .help = "Whether logging empties the file first, instead of adding to it.",
                     .value = bind_bool(log->overwrite),
                     .changed = warn_if_logging,
                     .describe = [log] {
                       return log->overwrite ? "on: Logging overwrites the log file."
                                             : "off: Logging appends to the log file.";
                     }});
  table.add_setting({.name = "logging redirect",
                     .help = "Whether output goes to the log file alone. Errors are still shown.",
                     .value = bind_bool(log->redirect),
                     .changed = warn_if_logging,
                     .describe = [log] {
                       return log->redirect ? "on: Output will go only to the log file."
                                            : "off: Output will go to both the screen and the log file.";
                     }});
  const auto enabled = table.find("set logging enabled");
  table.add_alias("set logging on", enabled, "on");
  table.add_alias("set logging off", enabled, "off");
}

Binding bind_prompt(std::string& prompt) {
  const auto escaped = [&prompt] {
    std::string text;
    for (const char c : prompt) text.append(c == '\\' ? 2 : 1, c);
    return text;
  };
  return {.get = escaped,
          .set = [&prompt](std::string_view text) { prompt = unescape(text); },
          .syntax = "TEXT",
          .keeps_trailing_blanks = true};
}

}  // namespace

void add_console_settings(Interpreter& interpreter) {
  CommandTable& table = interpreter.commands;
  Console::Options& options = interpreter.console.options;
  table.add_setting({.name = "prompt",
                     .help = "The prompt, with C's escapes.",
                     .shown = "The prompt is \"{}\".",
                     .value = bind_prompt(interpreter.prompt),
                     .gdb_preset = "(gdb) "});
  table.add_setting({.name = "confirm",
                     .help = "Whether to ask before doing something that cannot be undone.",
                     .shown = "Whether to confirm potentially dangerous operations is {}.",
                     .value = bind_bool(options.confirm)});
  table.add_setting({.name = "pagination",
                     .help = "Whether long output waits after each screenful.",
                     .shown = "State of pagination is {}.",
                     .value = bind_bool(options.pagination)});
  table.add_setting({.name = "height",
                     .help = "The lines in a screenful. It follows the window until you set it.",
                     .shown = "Number of lines lanedb thinks are in a page is {}.",
                     .value = bind_limit(options.height)});
  table.add_setting({.name = "width",
                     .help = "The columns in a line. It follows the window until you set it.",
                     .shown = "Number of characters lanedb thinks are in a line is {}.",
                     .value = bind_limit(options.width)});
  table.add_setting_group("style", "Colour.");
  table.add_setting({.name = "style enabled",
                     .help = "Whether output to a terminal has colour. It starts off if NO_COLOR is set.",
                     .value = bind_bool(options.styled),
                     .describe = [&options] {
                       return fmt::format("CLI output styling is {}.",
                                          options.styled ? "enabled" : "disabled");
                     }});
  add_logging_settings(interpreter);
}

}  // namespace lanedb::cli
