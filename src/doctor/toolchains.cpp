#include <dlfcn.h>
#include <unistd.h>

#include "backends/linux/files.h"
#include "backends/vgpu/undebugged.h"
#include "base/error.h"
#include "base/text.h"
#include "doctor/subjects.h"

namespace lanedb::doctor {
namespace {

// The first line that has `mark`, or else the first of all.
std::string line_with(std::string_view text, std::string_view mark) {
  for (const std::string_view line : split(text, '\n'))
    if (contains(line, mark)) return std::string(trim(line));
  return std::string(text.substr(0, text.find('\n')));
}

struct Tool {
  std::string subject;
  std::vector<std::string> names;
  std::string version_mark;
  std::string advice;
  std::vector<std::string> more_folders;
};

Probe probe_tool(const Tool& tool) {
  const auto ask = [tool]() -> Answers {
    for (const std::string& name : tool.names) {
      const std::string path = find_on_path(name, tool.more_folders);
      if (path.empty()) continue;
      const Output output = run_program({path, "--version"});
      if (!output.has_succeeded) throw Error(ErrorKind::System, "{}: {}", path, last_line(output.text));
      return {{State::Fine, tool.subject,
               fmt::format("{}, {}", line_with(output.text, tool.version_mark), path)}};
    }
    return {{State::Missing, tool.subject, fmt::format("no {} on the PATH", join(tool.names, " or ")),
             tool.advice}};
  };
  return {tool.subject, ask, tool.advice};
}

std::string how_to_get_dpcpp() {
  for (const std::string& root : {std::string("/opt/intel"), value_of_variable("HOME") + "/intel"})
    if (const std::string script = root + "/oneapi/setvars.sh"; access(script.c_str(), R_OK) == 0)
      return "source " + script;
  return "conda install -c conda-forge dpcpp_linux-64 intel-opencl-rt";
}

Probe probe_cuda_tool(const std::string& name, const std::string& package) {
  std::vector<std::string> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const std::string root = value_of_variable(variable); !root.empty()) folders.push_back(root + "/bin");
  folders.emplace_back("/usr/local/cuda/bin");
  return probe_tool({name,
                     {name},
                     "release",
                     "install the CUDA toolkit, or conda install -c conda-forge " + package,
                     folders});
}

std::string find_python() {
  const std::string python = find_on_path("python3");
  return python.empty() ? find_on_path("python") : python;
}

// Only an import shows a package that is installed but cannot load.
constexpr char kImport[] = R"(
import sys
sys.path[:] = [folder for folder in sys.path if folder not in ("", "/")]
import importlib, importlib.util, os
name = sys.argv[1]
found = importlib.util.find_spec(name)
print("\n" + (getattr(importlib.import_module(name), "__version__", "installed") if found else "absent"), flush=True)
os._exit(0)
)";

Probe probe_package(const std::string& subject, const std::string& module, const std::string& requirement) {
  const std::string python = find_python();
  const std::string advice =
      fmt::format("{} -m pip install {}", python.empty() ? "python3" : python, requirement);
  const auto ask = [=]() -> Answers {
    if (python.empty()) return {{State::Missing, subject, "there is no Python", advice}};
    // As under the debugger: with no device at all, its import aborts.
    if (module == "numba_dpex") offer_virtual_gpu_without_debugger(python);
    const Output output = run_program({python, "-B", "-c", kImport, module});
    const std::string reply = last_line(output.text);
    if (!output.has_succeeded) throw Error(ErrorKind::System, "import {}: {}", module, reply);
    if (reply == "absent") return {{State::Missing, subject, "not in that Python", advice}};
    return {{State::Fine, subject, reply}};
  };
  return {subject, ask, advice};
}

Answers try_scripting(const std::string& subject) {
  const Output output =
      run_program({native::read_link("/proc/self/exe"), "-nx", "-batch", "-ex", "set mpi exit-wait 0", "-ex",
                   "set mpi mark-output off", "-ex", "python import sys; print(sys.version.split()[0])"});
  if (output.has_succeeded)
    return {{State::Fine, subject, "lanedb runs them in Python " + last_line(output.text)}};
  return {{State::Missing, subject, last_line(output.text),
           how_to_install("python3-dev") + ", and build lanedb again; or use its .deb or tarball"}};
}

Answers try_debuginfod(const std::string& subject) {
  if (dlopen("libdebuginfod.so.1", RTLD_LAZY) == nullptr)
    return {{State::Missing, subject, "no libdebuginfod.so.1, to download debug information with",
             how_to_install("libdebuginfod1")}};
  // The addresses can hold passwords, and a report gets pasted.
  const std::size_t servers = split_words(value_of_variable("DEBUGINFOD_URLS")).size();
  if (servers == 0)
    return {{State::Limited, subject, "the library is there, but no server is named",
             "set DEBUGINFOD_URLS to your distribution's server, and in lanedb: set debuginfod enabled on"}};
  return {{State::Fine, subject,
           fmt::format("DEBUGINFOD_URLS names {} server{}, not tried", servers, servers == 1 ? "" : "s")}};
}

Probe named(const std::string& subject, Answers (*ask)(const std::string&)) {
  return {subject, [=] { return ask(subject); }};
}

}  // namespace

std::vector<Probe> toolchain_probes() {
  return {probe_tool({"SYCL (DPC++)", {"icpx", "dpcpp"}, "DPC++", how_to_get_dpcpp()}),
          probe_tool({"Python", {"python3", "python"}, "Python", how_to_install("python3 python3-pip")}),
          probe_package("Numba", "numba", "numba"),
          probe_package("numba-dpex", "numba_dpex",
                        "numba-dpex==0.23.0  # in Python 3.10, with the pins in docs/opencl-driver.md"),
          probe_package("numba-cuda", "numba_cuda", "numba-cuda"),
          probe_cuda_tool("nvcc", "cuda-nvcc"),
          probe_cuda_tool("nvdisasm", "cuda-nvdisasm")};
}

std::vector<Probe> helper_probes() {
  return {named("Python scripts", try_scripting),
          probe_tool(
              {"MPI", {"mpirun", "mpiexec", "srun"}, "ersion", how_to_install("openmpi-bin libopenmpi-dev")}),
          named("debuginfod", try_debuginfod)};
}

}  // namespace lanedb::doctor
