// Output, running commands, and the commands and settings that scripts define.
#include "base/error.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/interpreter/arguments.h"
#include "python/host.h"

namespace lanedb::python {
namespace {

using cli::Completes;

Datum execute(Host& host, const std::string& text, bool from_terminal, bool to_string) {
  // A printer's options and lane are not those of the commands that it runs.
  const ScopedValue<const Value*> no_value(host.printed, nullptr);
  const ScopedValue<const PrintOptions*> no_options(host.printed_with, nullptr);
  const auto run = [&] { host.session.interpreter.run_text(text, from_terminal); };
  std::string output;
  to_string ? host.session.console.capture(output, run) : run();
  return to_string ? host.encode(output) : Datum{};
}

// With the prefix written out.
std::string full_name(const cli::CommandTable& table, const std::string& name) {
  const std::vector<std::string_view> words = split_words(name);
  if (words.empty()) throw Error(ErrorKind::Usage, "No command name found.");
  if (words.size() == 1) return std::string(words[0]);
  const std::string_view prefix = trim(std::string_view(name).substr(0, words.back().data() - name.data()));
  try {
    const cli::CommandTable::Match match = table.resolve(prefix);
    if (match.arguments.empty()) return fmt::format("{} {}", match.node->command.name, words.back());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
  }
  throw Error(ErrorKind::Usage, "Could not find command prefix {}.", prefix);
}

void add_command(Host& host, const Datum& object, cli::Command command, bool is_runnable) {
  command.name = full_name(host.session.commands, command.name);
  if (is_runnable) {
    command.run = [&host, object](std::string_view arguments) {
      host.call("invoke_command", object, arguments, host.session.interpreter.from_terminal());
    };
  }
  command.suggest = [&host, object](std::string_view arguments, std::string_view word) {
    const Datum answer = host.call_in_place("complete_command", object, arguments, word);
    return cli::Suggestions{static_cast<Completes>(host.decode<int>(answer.list.at(0))),
                            host.decode<std::vector<std::string>>(answer.list.at(1))};
  };
  host.session.commands.add(std::move(command)).is_user_prefix = true;
}

// The node of `show NAME`, which must be a setting.
std::shared_ptr<const cli::Setting> find_setting(const cli::CommandTable& table, const std::string& name) {
  try {
    const cli::CommandTable::Match match = table.resolve("show " + name);
    return match.arguments.empty() ? match.node->setting : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

void add_command_primitives(Host& host) {
  host.add("write", [&host](const std::string& text) { host.session.console.write_raw(text); });
  host.add("write_error", [&host](const std::string& line) { host.session.console.error(line); });
  host.add("flush", [&host] { host.session.console.flush(); });
  host.add("read_line",
           [&host](const std::string& prompt) { return host.session.interpreter.read_line(prompt); });
  host.add("quit", [](int status) { throw cli::QuitRequest{status}; });
  host.add("execute", [&host](const std::string& text, bool from_terminal, bool to_string) {
    return execute(host, text, from_terminal, to_string);
  });
  host.add("split_arguments", [](const std::string& text) { return cli::split_quoted(text); });
  host.add("dont_repeat", [&host] { host.session.interpreter.forget_repeat(); });
  host.add("set_prompt", [&host](const std::string& text) { host.session.interpreter.prompt = text; });
  host.add("add_command", [&host](const Datum& object, const std::string& name, int topic,
                                  const std::string& help, bool is_runnable) {
    add_command(host, object, {.name = name, .topic = static_cast<cli::Topic>(topic), .help = help},
                is_runnable);
  });
  host.add("add_setting", [&host](const Datum& object, const std::string& name, const std::string& help,
                                  const std::string& syntax, const std::vector<std::string>& choices) {
    cli::Binding value{.syntax = syntax,
                       .choices = choices,
                       .is_path = syntax == "PATH",
                       .is_number = syntax.starts_with("NUMBER")};
    value.get = [&host, object] { return host.call("parameter_text", object).text; };
    value.set = [&host, object](std::string_view text) { host.call("set_parameter_text", object, text); };
    host.session.commands.add_setting(
        {.name = name, .help = help, .value = std::move(value), .describe = [&host, object] {
           return host.call("show_parameter", object).text;
         }});
  });
  host.add("setting", [&host](const std::string& name) {
    const std::shared_ptr<const cli::Setting> setting = find_setting(host.session.commands, name);
    return setting ? host.pack(setting->name, setting->value.get(), setting->value.syntax) : Datum{};
  });
  host.add("parse_choice", [](const std::string& text, const std::vector<std::string>& choices) {
    return cli::parse_choice(text, choices);
  });
  host.add("parse_bool", [](const std::string& text) { return cli::parse_bool(text); });
  host.add("unescape", [](const std::string& text) { return cli::unescape(text); });
}

}  // namespace lanedb::python
