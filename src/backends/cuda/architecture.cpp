#include "backends/cuda/architecture.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>

#include "backends/linux/files.h"
#include "base/error.h"
#include "base/text.h"

namespace lanedb::cuda {
namespace {

using Flow = cubin::Sass::Flow;

std::vector<RegisterInfo> list_registers() {
  std::vector<RegisterInfo> all = {{"pc", kPcRegister, 8, RegisterKind::CodePointer},
                                   {"ce", kExecutionMask, 4, RegisterKind::Unsigned}};
  const auto add = [&](std::string_view prefix, RegisterFile file, unsigned count, RegisterGroup group) {
    for (unsigned n = 0; n < count; ++n)
      all.push_back(
          {fmt::format("{}{}", prefix, n), user_register(file, n), 4, RegisterKind::Integer, group});
  };
  add("R", RegisterFile::General, cubin::kZeroRegister, RegisterGroup::General);
  add("P", RegisterFile::Predicate, 7, RegisterGroup::General);
  add("UR", RegisterFile::Uniform, 63, RegisterGroup::Vector);
  add("UP", RegisterFile::UniformPredicate, 7, RegisterGroup::Vector);
  return all;
}

std::vector<std::string> places_of_nvdisasm() {
  std::vector<std::string> places;
  if (const char* path = std::getenv("PATH"))
    for (const std::string_view folder : split(path, ':'))
      places.push_back(std::string(folder) + "/nvdisasm");
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char* root = std::getenv(variable)) places.push_back(std::string(root) + "/bin/nvdisasm");
  places.emplace_back("/usr/local/cuda/bin/nvdisasm");
  // The current folder may hold anybody's files.
  std::erase_if(places, [](const std::string& place) { return !place.starts_with('/'); });
  return places;
}

// Empty if it rejects the code.
std::string run_nvdisasm(const cubin::Code& function, std::string machine) {
  const native::FileDescriptor input(memfd_create("code", MFD_CLOEXEC));
  const native::FileDescriptor output(memfd_create("listing", MFD_CLOEXEC));
  if (!input || !output || ::write(input.get(), function.bytes.data(), function.bytes.size()) < 0)
    throw_system_error("nvdisasm");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::array<std::string, 6> words = {
      "nvdisasm",       "-b", std::move(machine), "-base", fmt::format("{:#x}", function.range.begin),
      "/proc/self/fd/0"};
  std::array<char*, words.size() + 1> arguments{};
  for (std::size_t i = 0; i < words.size(); ++i) arguments.at(i) = words.at(i).data();
  pid_t child = 0;
  bool has_started = false;
  for (const std::string& program : places_of_nvdisasm())
    has_started = has_started ||
                  posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  if (!has_started)
    throw Error(ErrorKind::NotFound,
                "Cannot disassemble without the CUDA toolkit's nvdisasm: put it on the PATH.");
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0 ? native::read_file(fmt::format("/proc/self/fd/{}", output.get())) : "";
}

// Each instruction is a line such as "/*7f12a0*/  MOV R0, R4 ;".
void add_lines(std::string_view text, std::map<Pc, std::string>& listing) {
  for (std::string_view line : split(text, '\n')) {
    const std::string_view label = take_word(line);
    if (label.size() < 5 || !label.starts_with("/*") || !label.ends_with("*/")) continue;
    if (const auto pc = parse_integer(fmt::format("0x{}", label.substr(2, label.size() - 4))))
      listing[*pc] = trim(line.substr(0, line.find(';')));
  }
}

}  // namespace

std::span<const RegisterInfo> SassArchitecture::registers() const {
  static const std::vector<RegisterInfo> all = list_registers();
  return all;
}

std::optional<Instruction> SassArchitecture::decode(Pc pc, ByteView code) const {
  const std::optional<cubin::Sass> sass = images_.instruction_at(pc);
  if (!sass || code.size() < cubin::kInstructionSize || pc % cubin::kInstructionSize != 0)
    return std::nullopt;
  Instruction instruction{cubin::kInstructionSize};
  const Flow flow = sass->flow();
  if (flow == Flow::Call) instruction.kind = InstructionKind::Call;
  if (flow == Flow::Return) instruction.kind = InstructionKind::Return;
  if (flow == Flow::Trap) instruction.kind = InstructionKind::Trap;
  if (flow == Flow::Branch || flow == Flow::IndirectBranch)
    instruction.kind = sass->is_conditional() ? InstructionKind::ConditionalJump : InstructionKind::Jump;
  if (flow == Flow::Branch) instruction.target = sass->target();
  return instruction;
}

std::string SassArchitecture::disassemble(Pc pc, ByteView code, DisassemblyFlavor /*flavor*/,
                                          const AddressNamer& namer) const {
  const std::optional<Instruction> instruction = decode(pc, code);
  if (!instruction) return "(bad)";
  if (std::exchange(listed_revision_, images_.revision()) != images_.revision()) listing_.clear();
  if (!listing_.contains(pc)) {
    // It takes a third of a second to start, so it is given the whole function.
    const Images::Place place = images_.find(pc);
    const int generation = place.cubin->generation();
    std::string text = run_nvdisasm(*place.function, fmt::format("SM{}", generation));
    if (text.empty()) text = run_nvdisasm(*place.function, fmt::format("SM{}a", generation));
    add_lines(text, listing_);
    if (!listing_.contains(pc))
      throw Error(ErrorKind::Unsupported, "This nvdisasm cannot read code for sm_{}.", generation);
  }
  const std::string& text = listing_[pc];
  const std::optional<std::int64_t> target = parse_integer(text.substr(text.rfind(' ') + 1));
  const std::string name = target && namer && images_.find(*target) ? namer(*target) : "";
  return name.empty() ? text : text + " " + name;
}

}  // namespace lanedb::cuda
