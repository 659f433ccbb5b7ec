#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "backends/linux/files.h"
#include "backends/linux/launcher.h"
#include "base/error.h"
#include "base/text.h"
#include "base/tracing_rights.h"
#include "doctor/subjects.h"
#include "target/environment.h"
#include "target/target.h"

namespace lanedb::doctor {
namespace {

constexpr char kLaunching[] = "Starting programs";
constexpr char kAttaching[] = "Attaching";

std::string kernel_setting(const char* name) {
  return std::string(trim(native::read_file(fmt::format("/proc/sys/kernel/{}", name))));
}

// As `starti` and `break` would, on a copy of ourselves that never runs.
Answers try_launching() {
  const std::string obstacle = obstacle_to_launching(gather_tracing_facts());
  if (!obstacle.empty()) return {{State::Broken, kLaunching, "ptrace is refused", obstacle}};
  const std::shared_ptr<Target> target =
      make_linux_launcher()->launch({.program = native::read_link("/proc/self/exe"),
                                     .arguments = "--version",
                                     .environment = own_environment()});
  const LaneRef lane{target->threads().at(0)};
  target->insert({.address = generic_address(target->pc(lane))});
  target->kill();
  return {{State::Fine, kLaunching, "traced a child with ptrace, and set a breakpoint in it"}};
}

// A child traces its parent, since Yama makes an exception for descendants.
int errno_of_attaching() {
  const pid_t child = fork();
  if (child < 0) throw_system_error("fork");
  if (child == 0) _exit(ptrace(PTRACE_SEIZE, getppid(), 0, 0) == 0 ? 0 : errno);
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

Answers try_attaching() {
  const TracingFacts facts = gather_tracing_facts();
  const std::string scope = kernel_setting("yama/ptrace_scope");
  const std::string grounds =
      fmt::format("{}, {} CAP_SYS_PTRACE", scope.empty() ? "no ptrace_scope" : "ptrace_scope is " + scope,
                  facts.has_capability ? "with" : "without");
  if (const int reason = errno_of_attaching(); reason != 0)
    return {{State::Limited, kAttaching, fmt::format("{} ({})", std::strerror(reason), grounds),
             obstacle_to_attaching(facts)}};
  return {{State::Fine, kAttaching,
           fmt::format("to {} processes ({})", facts.has_capability ? "any user's" : "your own", grounds)}};
}

Answers try_fixed_addresses() {
  constexpr char kSubject[] = "Fixed addresses";
  constexpr unsigned long kQuery = 0xffffffff;
  personality(static_cast<unsigned long>(personality(kQuery)) | ADDR_NO_RANDOMIZE);
  const int now = personality(kQuery);
  if (now >= 0 && (now & ADDR_NO_RANDOMIZE) != 0) return {{State::Fine, kSubject, "ASLR can be turned off"}};
  return {{State::Limited, kSubject, "ASLR cannot be turned off, so addresses change from run to run",
           "start the container with --security-opt seccomp=unconfined"}};
}

Answer describe_core_files() {
  constexpr char kSubject[] = "Core files";
  const std::string pattern = kernel_setting("core_pattern");
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  if (limit.rlim_cur == 0) {
    return {State::Limited, kSubject,
            fmt::format("a crash leaves none: the limit is 0, and the pattern \"{}\"", pattern),
            limit.rlim_max == RLIM_INFINITY
                ? "ulimit -c unlimited"
                : "raise the hard limit on core in /etc/security/limits.conf, then ulimit -c hard"};
  }
  if (pattern.starts_with('|')) {
    const char* advice = contains(pattern, "systemd-coredump") ? "coredumpctl dump -o core"
                         : contains(pattern, "apport")
                             ? "look in /var/lib/apport/coredump"
                             : "for a file in the program's folder: sudo sysctl kernel.core_pattern=core";
    return {State::Limited, kSubject, "they go to the program " + pattern.substr(1, pattern.find(' ') - 1),
            advice};
  }
  if (limit.rlim_cur != RLIM_INFINITY)
    return {State::Limited, kSubject, fmt::format("\"{}\", cut off at {} KB", pattern, limit.rlim_cur / 1024),
            "ulimit -c unlimited"};
  return {State::Fine, kSubject, fmt::format("a crash writes \"{}\"", pattern)};
}

}  // namespace

std::vector<Probe> permission_probes() {
  // A probe's own limit is 0.
  const Answer core_files = describe_core_files();
  return {{kLaunching, try_launching},
          {kAttaching, try_attaching},
          {"Fixed addresses", try_fixed_addresses},
          {core_files.subject, [core_files] { return Answers{core_files}; }}};
}

}  // namespace lanedb::doctor
