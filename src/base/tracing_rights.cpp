#include "base/tracing_rights.h"

#include <fmt/core.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <map>

#include "base/text.h"

namespace lanedb {
namespace {

using Status = std::map<std::string, std::string>;

constexpr const char* kScopeFile = "/proc/sys/kernel/yama/ptrace_scope";

Status read_status(const std::string& folder) {
  Status fields;
  std::ifstream file(folder + "/status");
  for (std::string name, value; std::getline(file, name, ':') && std::getline(file, value);)
    fields[name] = trim(value);
  return fields;
}

std::string folder_of(int pid) {
  return fmt::format("/proc/{}", pid);
}

std::uint64_t capabilities(const std::string& hexadecimal) {
  return std::strtoull(hexadecimal.c_str(), nullptr, 16);
}

// The real, effective and saved ids must all be the debugger's.
std::optional<unsigned> foreign_id(std::string_view ids, unsigned own) {
  for (int i = 0; i < 3; ++i)
    if (const auto id = parse_integer(take_word(ids)); id && *id != own) return static_cast<unsigned>(*id);
  return std::nullopt;
}

std::string other_owner(Status& status) {
  if (const auto user = foreign_id(status["Uid"], getuid())) {
    const passwd* entry = getpwuid(*user);
    return "user " + (entry != nullptr ? entry->pw_name : std::to_string(*user));
  }
  const auto group = foreign_id(status["Gid"], getgid());
  return group ? fmt::format("group {}", *group) : "";
}

// A filter may kill the caller, so a child asks. The kernel's own answer about no process is ESRCH.
bool is_ptrace_filtered() {
  const pid_t child = fork();
  if (child == 0) _exit(ptrace(PTRACE_SEIZE, 0, 0, 0) < 0 && errno == ESRCH ? 0 : 1);
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status != 0;
}

bool is_in_container() {
  return access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0 ||
         std::getenv("container") != nullptr || std::getenv("KUBERNETES_SERVICE_HOST") != nullptr;
}

std::optional<TracingFacts::Process> gather_process(int pid, std::uint64_t own_capabilities) {
  const std::string folder = folder_of(pid);
  Status status = read_status(folder);
  if (status.empty()) return std::nullopt;
  TracingFacts::Process process;
  process.pid = pid;
  process.is_zombie = status["State"].starts_with('Z');
  process.is_kernel_thread = !process.is_zombie && !status.contains("VmSize");
  process.tracer = static_cast<int>(parse_integer(status["TracerPid"]).value_or(0));
  if (process.tracer != 0) process.tracer_name = read_status(folder_of(process.tracer))["Name"];
  process.other_owner = other_owner(status);
  process.has_more_capabilities = (capabilities(status["CapPrm"]) & ~own_capabilities) != 0;
  // Following this link takes the same rights as tracing, but for Yama's.
  struct stat program {};
  process.is_dumpable = stat((folder + "/exe").c_str(), &program) == 0 || errno != EACCES;
  return process;
}

std::string how_to_get_capability(const TracingFacts& facts) {
  return facts.is_root || facts.is_in_container
             ? "give the debugger the SYS_PTRACE capability (start its container with --cap-add=SYS_PTRACE)"
             : "run the debugger as root";
}

std::string state_of(const TracingFacts::Process& process) {
  if (process.is_zombie)
    return fmt::format(
        "Process {} has already terminated: it is a zombie that its parent has not waited for.", process.pid);
  if (process.is_kernel_thread) return fmt::format("Process {} is a part of the kernel.", process.pid);
  if (process.tracer == 0) return "";
  return fmt::format("Process {} is already traced by process {} ({}), which must detach first.", process.pid,
                     process.tracer, process.tracer_name);
}

std::string protection_of(const TracingFacts::Process& process, const std::string& remedy) {
  if (!process.other_owner.empty())
    return fmt::format("Process {} belongs to {}: debug it as its owner, or {}.", process.pid,
                       process.other_owner, remedy);
  if (process.has_more_capabilities)
    return fmt::format("Process {} has capabilities that the debugger lacks: {}.", process.pid, remedy);
  if (process.is_dumpable) return "";
  return fmt::format(
      "Process {} is not dumpable (it is set-user-ID, has changed its user, or has cleared PR_SET_DUMPABLE): "
      "start it under the debugger, or {}.",
      process.pid, remedy);
}

}  // namespace

TracingFacts gather_tracing_facts(int pid) {
  Status own = read_status("/proc/self");
  TracingFacts facts;
  facts.is_root = geteuid() == 0;
  facts.has_capability = (capabilities(own["CapEff"]) >> CAP_SYS_PTRACE & 1) != 0;
  facts.is_in_container = is_in_container();
  facts.is_filtered = own["Seccomp"] == "2" && is_ptrace_filtered();
  std::ifstream(kScopeFile) >> facts.yama_scope;
  if (pid != 0) facts.process = gather_process(pid, capabilities(own["CapPrm"]));
  return facts;
}

std::string obstacle_to_launching(const TracingFacts& facts) {
  if (facts.is_filtered)
    return "A seccomp filter forbids ptrace here: start the container with --cap-add=SYS_PTRACE or "
           "--security-opt seccomp=unconfined, or leave the sandbox.";
  if (facts.process && !state_of(*facts.process).empty()) return state_of(*facts.process);
  if (facts.yama_scope >= 3)
    return "kernel.yama.ptrace_scope is 3, which forbids all debugging: lower it in /etc/sysctl.d and "
           "restart "
           "the machine.";
  if (facts.yama_scope == 2 && !facts.has_capability)
    return fmt::format(
        "kernel.yama.ptrace_scope is 2, which lets only administrators debug: {}, or lower it with \"sudo "
        "sysctl kernel.yama.ptrace_scope=0\".",
        how_to_get_capability(facts));
  return "";
}

std::string obstacle_to_attaching(const TracingFacts& facts) {
  std::string obstacle = obstacle_to_launching(facts);
  if (!obstacle.empty() || facts.has_capability) return obstacle;
  if (facts.process) obstacle = protection_of(*facts.process, how_to_get_capability(facts));
  if (!obstacle.empty() || facts.yama_scope == 0) return obstacle;
  return fmt::format(
      "kernel.yama.ptrace_scope is 1, which lets a debugger trace only its own children: start the program "
      "under the debugger, {}, or allow attaching with \"sudo sysctl kernel.yama.ptrace_scope=0\".",
      how_to_get_capability(facts));
}

}  // namespace lanedb
