#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/interpreter/builtins.h"

namespace lanedb::cli {
namespace {

// Starts the user's shell, on `command` unless that is empty, and reading `input` unless that is negative.
pid_t start_shell(std::string command, int input) {
  const char* preferred = std::getenv("SHELL");
  std::string shell =
      preferred != nullptr && *preferred == '/' && access(preferred, X_OK) == 0 ? preferred : "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> words{shell.data(), command.empty() ? nullptr : flag.data(), command.data()};

  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const ScopeExit release([&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  });
  if (input >= 0) posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  errno = posix_spawn(&child, shell.c_str(), &actions, &attributes, words.data(), environ);
  if (errno != 0) throw_system_error(shell);
  return child;
}

void wait_for_shell(Interpreter& interpreter, pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_system_error("waitpid");
  }
  // A Ctrl-C that the shell's command survived was meant for that command alone.
  if (!WIFSIGNALED(status)) take_interrupt();
  if (interpreter.hooks.shell_ended) interpreter.hooks.shell_ended(status);
}

void shell(Interpreter& interpreter, std::string command) {
  interpreter.console.flush();
  wait_for_shell(interpreter, start_shell(std::move(command), -1));
}

void feed_shell(Interpreter& interpreter, std::string command, std::string_view text) {
  interpreter.console.flush();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("pipe");
  pid_t child = 0;
  {
    const ScopeExit close_writer([&] { close(ends[1]); });
    {
      const ScopeExit close_reader([&] { close(ends[0]); });
      child = start_shell(std::move(command), ends[0]);
    }
    // The reader may stop early, as `head` does.
    for (ssize_t count = 0; !text.empty() && (count = write(ends[1], text.data(), text.size())) > 0;)
      text.remove_prefix(count);
  }
  wait_for_shell(interpreter, child);
}

void pipe_command(Interpreter& interpreter, std::string_view text) {
  std::string_view delimiter = "|";
  if (take_flag(text, {"-d"})) {
    delimiter = take_word(text);
    if (delimiter.empty()) throw Error(ErrorKind::Usage, "-d requires an argument");
  }
  if (text.empty()) throw Error(ErrorKind::Usage, "Missing COMMAND");
  const std::size_t position = text.find(delimiter);
  if (position == std::string_view::npos)
    throw Error(ErrorKind::Usage, "Missing delimiter before SHELL_COMMAND");
  const std::string shell_command(trim(text.substr(position + delimiter.size())));
  if (shell_command.empty()) throw Error(ErrorKind::Usage, "Missing SHELL_COMMAND");
  std::string command(trim(text.substr(0, position)));
  if (command.empty()) {
    command = interpreter.previous_command();
    if (command.empty()) throw Error(ErrorKind::Usage, "No previous command to relaunch");
    interpreter.repeat_as(command);
  }
  std::string output;
  try {
    interpreter.console.capture(output, [&] { interpreter.execute(command); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Interrupted && !output.empty())
      feed_shell(interpreter, shell_command, output);
    throw;
  }
  feed_shell(interpreter, shell_command, output);
}

void print_directory(Console& console) {
  console.print("Working directory {}.\n", console.styled(Style::File, working_directory()));
}

void change_directory(Interpreter& interpreter, std::string_view text) {
  const std::string path = parse_path(text.empty() ? "~" : text);
  if (chdir(path.c_str()) != 0) throw_system_error(path);
  if (interpreter.from_terminal()) print_directory(interpreter.console);
}

}  // namespace

std::string working_directory() {
  std::array<char, PATH_MAX> path{};
  if (getcwd(path.data(), path.size()) == nullptr)
    throw_system_error("Error getting name of working directory");
  return path.data();
}

void add_shell_commands(Interpreter& interpreter) {
  CommandTable& table = interpreter.commands;
  table.add(
      {.name = "shell",
       .aliases = {"!"},
       .usage = "[COMMAND]",
       .help = "Run a shell command, or a shell.\n$_shell_exitcode or $_shell_exitsignal tells how it ended.",
       .completes = Completes::File,
       .run = [&](std::string_view command) { shell(interpreter, std::string(command)); }});
  table.add({.name = "make",
             .usage = "[ARGUMENTS...]",
             .help = "Run make.",
             .completes = Completes::File,
             .run = [&](std::string_view text) { shell(interpreter, fmt::format("make {}", text)); }});
  table.add({.name = "pipe",
             .aliases = {"|"},
             .usage = "[-d DELIMITER] [COMMAND] | SHELL-COMMAND",
             .help = "Send a command's output to a shell command.\n"
                     "With no COMMAND, run the previous one again. DELIMITER replaces the bar.",
             .completes = Completes::Command,
             .run = [&](std::string_view text) { pipe_command(interpreter, text); }});
  table.add({.name = "cd",
             .topic = Topic::Files,
             .usage = "[FOLDER]",
             .help = "Change the debugger's working directory, which the next run inherits.",
             .completes = Completes::File,
             .repeats = false,
             .run = [&](std::string_view text) { change_directory(interpreter, text); }});
  table.add({.name = "pwd",
             .topic = Topic::Files,
             .help = "Show the debugger's working directory.",
             .run = [&](std::string_view text) {
               if (!text.empty())
                 throw Error(ErrorKind::Usage, "The \"pwd\" command does not take an argument: {}", text);
               print_directory(interpreter.console);
             }});
}

}  // namespace lanedb::cli
