#include "doctor/probe.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "backends/linux/files.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/scope_exit.h"
#include "base/text.h"

namespace lanedb::doctor {
namespace {

using native::FileDescriptor;

constexpr std::size_t kLongestReply = 1 << 20;
constexpr char kEndOfReply = '\4';

// A first import of Numba from a network disk can take longer.
int seconds_allowed() {
  const std::int64_t chosen = parse_integer(value_of_variable("LANEDB_DOCTOR_TIMEOUT")).value_or(20);
  return static_cast<int>(std::clamp<std::int64_t>(chosen, 1, 3600));
}

std::pair<FileDescriptor, FileDescriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("pipe");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

// False at the end.
bool read_more(const FileDescriptor& from, std::string& text) {
  std::array<char, 4096> chunk{};
  const ssize_t count = read(from.get(), chunk.data(), chunk.size());
  if (count > 0) text.append(chunk.data(), count);
  return count > 0 && text.size() < kLongestReply;
}

// A line for each field. What a driver says must not reach the terminal as control characters.
std::string encode(const Answers& answers) {
  std::string reply;
  for (const Answer& answer : answers) {
    for (std::string field :
         {std::to_string(static_cast<int>(answer.state)), answer.subject, answer.text, answer.advice}) {
      std::replace_if(
          field.begin(), field.end(), [](unsigned char letter) { return letter < ' ' || letter == 127; },
          ' ');
      reply += field + '\n';
    }
  }
  return reply + kEndOfReply;
}

Answers decode(std::string_view reply) {
  const std::vector<std::string_view> fields = split(reply, '\n');
  Answers answers;
  for (std::size_t at = 0; at + 4 < fields.size(); at += 4) {
    answers.push_back({static_cast<State>(parse_integer(fields[at]).value_or(0)), std::string(fields[at + 1]),
                       std::string(fields[at + 2]), std::string(fields[at + 3])});
  }
  return answers;
}

void isolate() {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_DFL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  // hwloc, which CPU drivers load, would otherwise try to connect to X servers.
  setenv("HWLOC_COMPONENTS", "-gl", 1);
  // Relative entries in a search path must not lead to the user's current folder.
  if (chdir("/") != 0) throw_system_error("/");
}

[[noreturn]] void answer_and_exit(const Probe& probe, const FileDescriptor& pipe) {
  Answers answers;
  try {
    isolate();
    answers = probe.ask();
  } catch (const std::exception& error) {
    answers = {{State::Broken, probe.subject, error.what(), probe.advice}};
  }
  const std::string reply = encode(answers);
  _exit(write(pipe.get(), reply.data(), reply.size()) < 0 ? 1 : 0);
}

struct Child {
  pid_t pid = 0;
  FileDescriptor pipe;  // closed once it has nothing more to say
  std::string reply;
};

Child start(const Probe& probe) {
  auto [reader, writer] = make_pipe();
  const pid_t pid = fork();
  if (pid < 0) throw_system_error("fork");
  if (pid == 0) answer_and_exit(probe, writer);
  setpgid(pid, pid);
  return {pid, std::move(reader)};
}

void collect(std::vector<Child>& children) {
  using std::chrono::steady_clock;
  const auto deadline = steady_clock::now() + std::chrono::seconds(seconds_allowed());
  while (std::any_of(children.begin(), children.end(), [](const Child& child) { return bool(child.pipe); })) {
    std::vector<pollfd> sources;
    for (const Child& child : children) sources.push_back({child.pipe.get(), POLLIN, 0});
    sources.push_back({interrupt_fd(), POLLIN, 0});
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now()).count();
    if (left <= 0) return;
    poll(sources.data(), sources.size(), static_cast<int>(left));
    check_interrupt();
    for (std::size_t i = 0; i < children.size(); ++i) {
      Child& child = children[i];
      if (sources[i].revents != 0 &&
          (!read_more(child.pipe, child.reply) || child.reply.ends_with(kEndOfReply)))
        child.pipe = FileDescriptor();
    }
  }
}

// Ends it and whatever it has started. One that is stuck in the kernel is not waited for.
int end(Child& child) {
  const pid_t pid = std::exchange(child.pid, 0);
  int status = 0;
  if (pid == 0) return status;
  kill(-pid, SIGKILL);
  for (int tries = 0; tries < 500 && waitpid(pid, &status, WNOHANG) == 0; ++tries) usleep(1000);
  return status;
}

Answers answers_of(const Probe& probe, Child& child) {
  const bool is_late = bool(child.pipe);
  const int status = end(child);
  if (child.reply.ends_with(kEndOfReply)) return decode(child.reply);
  std::string text = "it ended the process that tried it";
  if (is_late)
    text = fmt::format("no answer in {} s (LANEDB_DOCTOR_TIMEOUT gives it longer)", seconds_allowed());
  else if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
    text = fmt::format("it crashed: {}", strsignal(WTERMSIG(status)));
  return {{State::Broken, probe.subject, text, probe.advice}};
}

}  // namespace

std::vector<Answers> run_probes(const std::vector<Probe>& probes) {
  std::vector<Child> children;
  const ScopeExit end_all([&] { std::for_each(children.begin(), children.end(), end); });
  for (const Probe& probe : probes) children.push_back(start(probe));
  collect(children);
  std::vector<Answers> answers;
  for (std::size_t i = 0; i < probes.size(); ++i) answers.push_back(answers_of(probes[i], children[i]));
  return answers;
}

Output run_program(std::vector<std::string> words) {
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(), [](std::string& word) { return word.data(); });
  auto [reader, writer] = make_pipe();
  const pid_t pid = fork();
  if (pid < 0) throw_system_error("fork");
  if (pid == 0) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(writer.get(), stream);
    execv(argv[0], argv.data());
    std::perror(argv[0]);
    _exit(127);
  }
  writer = FileDescriptor();
  Output output;
  while (read_more(reader, output.text)) continue;
  reader = FileDescriptor();
  int status = 0;
  output.has_succeeded = waitpid(pid, &status, 0) == pid && status == 0;
  if (WIFSIGNALED(status)) output.text += fmt::format("\nit crashed: {}", strsignal(WTERMSIG(status)));
  return output;
}

std::string last_line(std::string_view text) {
  text = trim(text);
  return std::string(text.substr(text.rfind('\n') + 1));
}

std::string find_on_path(const std::string& name, const std::vector<std::string>& more_folders) {
  const std::string folders = value_of_variable("PATH") + ":" + join(more_folders, ":");
  for (const std::string_view folder : split(folders, ':')) {
    std::string candidate = fmt::format("{}/{}", folder, name);
    if (folder.starts_with('/') && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return "";
}

std::string value_of_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string path_of_library(void* handle) {
  const link_map* entry = nullptr;
  return dlinfo(handle, RTLD_DI_LINKMAP, &entry) == 0 ? entry->l_name : "";
}

std::string how_to_install(const std::string& packages) {
  if (access("/etc/debian_version", F_OK) == 0) return "sudo apt install " + packages;
  return "install what Debian calls " + packages;
}

void* find_function(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) throw Error(ErrorKind::NotFound, "{} has no {}", path_of_library(library), name);
  return function;
}

}  // namespace lanedb::doctor
