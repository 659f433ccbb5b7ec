#include "doctor/doctor.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "base/interrupt.h"
#include "doctor/subjects.h"

namespace lanedb {
namespace doctor {
namespace {

struct Section {
  const char* title;
  std::vector<Probe> probes;
};

void print(const Answer& answer) {
  constexpr const char* kStates[] = {"ok", "limited", "missing", "broken"};
  fmt::print("  {:8} {:18} {}\n", kStates[static_cast<int>(answer.state)], answer.subject, answer.text);
  if (!answer.advice.empty()) fmt::print("  {:27} -> {}\n", "", answer.advice);
}

bool is_broken(const Answers& answers) {
  return std::any_of(answers.begin(), answers.end(),
                     [](const Answer& answer) { return answer.state == State::Broken; });
}

int report() {
  const Section sections[] = {{"Permissions", permission_probes()},
                              {"Devices", device_probes()},
                              {"OpenCL", opencl_probes()},
                              {"Runtimes and compilers", toolchain_probes()},
                              {"Also of use", helper_probes()}};
  std::vector<Probe> probes;
  for (const Section& section : sections)
    probes.insert(probes.end(), section.probes.begin(), section.probes.end());
  const std::vector<Answers> answers = run_probes(probes);
  auto next = answers.begin();
  for (const Section& section : sections) {
    fmt::print("{}\n", section.title);
    for (std::size_t i = 0; i < section.probes.size(); ++i, ++next)
      std::for_each(next->begin(), next->end(), print);
    fmt::print("\n");
  }
  if (is_broken(answers.front())) {
    fmt::print("lanedb cannot debug programs here. The first line says why.\n");
    return 1;
  }
  fmt::print("lanedb can debug programs here. Of what is missing, you need only what your programs use.\n");
  return 0;
}

}  // namespace
}  // namespace doctor

int run_doctor() {
  // The probes have process groups of their own, so it falls to us to end them.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int) { request_interrupt(); });
  std::signal(SIGCHLD, SIG_DFL);
  return doctor::report();
}

}  // namespace lanedb
