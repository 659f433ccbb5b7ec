// `handle` and `info signals`.

#include <csignal>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "frontends/cli/run/run_commands.h"

namespace lanedb::cli {
namespace {

constexpr const char* kHeading = "Signal        Stop\tPrint\tPass to program\tDescription\n";

SignalActions& actions_of(const Session& session) {
  return session.debugger.execution().control().signals;
}

std::string row(const Session& session, int signal) {
  const SignalAction& action = actions_of(session)[signal];
  const auto word = [](bool yes) { return yes ? "Yes" : "No"; };
  return fmt::format("{:<14}{}\t{}\t{}\t\t{}\n", signal_name(signal), word(action.stops), word(action.prints),
                     word(action.passes), signal_description(signal));
}

// A name, a number, a range of numbers or "all". Empty for any other word.
std::vector<int> signals_named(std::string_view word) {
  if (const std::optional<int> signal = find_signal(word)) return {*signal};
  const std::vector<std::string_view> ends = split(word, '-');
  const bool is_all = word == "all";
  const std::optional<std::int64_t> first = is_all ? 1 : parse_integer(ends.front());
  const std::optional<std::int64_t> last = is_all ? kLastSignal : parse_integer(ends.back());
  std::vector<int> signals;
  if (!first || !last || *first < 1 || *first > *last || *last > kLastSignal) return signals;
  for (auto signal = static_cast<int>(*first); signal <= *last; signal++) {
    if (!is_all || (signal != SIGINT && signal != SIGTRAP)) signals.push_back(signal);
  }
  return signals;
}

// Stopping implies printing, and silence implies not stopping.
bool apply(std::string_view word, SignalAction& action) {
  const auto is = [&](std::string_view keyword, std::size_t shortest) {
    return word.size() >= shortest && keyword.starts_with(word);
  };
  if (is("stop", 1)) {
    action.stops = action.prints = true;
  } else if (is("nostop", 3)) {
    action.stops = false;
  } else if (is("print", 2)) {
    action.prints = true;
  } else if (is("noprint", 4)) {
    action.stops = action.prints = false;
  } else if (is("pass", 2) || is("noignore", 3)) {
    action.passes = true;
  } else if (is("nopass", 4) || is("ignore", 1)) {
    action.passes = false;
  } else {
    return false;
  }
  return true;
}

void handle(Session& session, std::string_view arguments) {
  if (arguments.empty()) throw Error(ErrorKind::Usage, "Argument required (signals and actions).");
  SignalActions changed = actions_of(session);
  std::set<int> signals;
  for (std::string_view word : split_words(arguments)) {
    const std::vector<int> named = signals_named(word);
    signals.insert(named.begin(), named.end());
    if (SignalAction trial; named.empty() && !apply(word, trial))
      throw Error(ErrorKind::Usage, "Unrecognized flag word: \"{}\".", word);
    for (int signal : signals) apply(word, changed[signal]);
  }
  actions_of(session) = changed;
  if (!session.interpreter.from_terminal() || signals.empty()) return;
  session.console.write(kHeading);
  for (int signal : signals) session.console.write(row(session, signal));
}

void list(Session& session, std::string_view name) {
  if (!name.empty()) {
    const std::vector<int> named = signals_named(name);
    if (named.empty()) throw Error(ErrorKind::Usage, "No signal is named \"{}\".", name);
    session.console.write(kHeading);
    for (int signal : named) session.console.write(row(session, signal));
    return;
  }
  session.console.print("{}\n", kHeading);
  for (int signal = 1; signal <= kLastSignal; signal++) session.console.write(row(session, signal));
  session.console.write("\nUse the \"handle\" command to change these tables.\n");
}

}  // namespace

void add_signal_commands(Session& session) {
  std::vector<std::string> words = {"all", "stop", "nostop", "print", "noprint", "pass", "nopass"};
  for (int signal = 1; signal <= kLastSignal; signal++) words.push_back(signal_name(signal));
  session.commands.add({.name = "handle",
                        .topic = Topic::Running,
                        .usage = "SIGNAL... [no]stop [no]print [no]pass",
                        .help = "Choose whether signals stop the program, are announced, and reach it.\n"
                                "`all` stands for every signal but SIGINT and SIGTRAP.",
                        .keywords = std::move(words),
                        .repeats = false,
                        .run = [&](std::string_view arguments) { handle(session, arguments); }});
  session.commands.add({.name = "info signals",
                        .aliases = {"info handle"},
                        .topic = Topic::Status,
                        .usage = "[SIGNAL]",
                        .help = "Show what happens at each signal.",
                        .run = [&](std::string_view arguments) { list(session, arguments); }});
}

}  // namespace lanedb::cli
