// The virtual GPU's state, which the program being debugged can overwrite.
#include <cstddef>

#include "arch/x86_registers.h"
#include "backends/linux/elf_view.h"
#include "backends/vgpu/device.h"
#include "backends/vgpu/vendors.h"
#include "device/abi/addresses.h"
#include "device/abi/launch_log.h"
#include "fuzz/still_process.h"
#include "fuzz/target.h"
#include "symbols/elf/byte_reader.h"
#include "symbols/type.h"

namespace lanedb::fuzz {
namespace {

constexpr std::uint64_t kDriver = 0x10000000, kState = 0x20000000, kModule = 0x30000000,
                        kEngineThread = 0x1234;

// The engine's memory at one stop. An input is two of these.
struct State {
  abi::Arena arena;
  abi::FindingLog findings;
  abi::LaunchEntry launch;
  abi::FindingRecord finding;
  abi::HostStack submitter;
  abi::ModuleRecord module;
  abi::VariableRecord variable;
  abi::Array<std::uint8_t> allocation;
  abi::SiteRecord site;
  abi::WatchRecord watch;
  std::array<abi::ThreadRecord, 2> threads;
  std::array<abi::ThreadCommand, 2> commands;
  std::array<abi::ValueRecord, 8> values;
  abi::ThreadDetail detail;
};

#define PLACE_OF(member) (kState + offsetof(State, member))

const std::string& kernels() {
  static const std::string image = sample("plain.spv");
  return image;
}

// The kernel's first instructions that make a value.
const std::vector<spirv::Instruction>& kernel_values() {
  static const spirv::Module module(bytes_in(kernels()));
  static const std::vector<spirv::Instruction> values = [] {
    std::vector<spirv::Instruction> found;
    for (const spirv::Instruction instruction : module.instructions()) {
      if (module.function_at(instruction.offset()) != nullptr && module.is_executable(instruction) &&
          instruction.type() != 0 && found.size() < State().values.size())
        found.push_back(instruction);
    }
    return found;
  }();
  return values;
}

std::string seed_state(abi::Stop stop, std::uint64_t serial) {
  const Pc pc = abi::code_space + kernel_values().back().offset();
  const abi::Triple size = {16, 1, 1};
  State state{};
  state.arena = {.magic = abi::magic,
                 .version = abi::version,
                 .busy = 1,
                 .engine_thread = kEngineThread,
                 .sites = PLACE_OF(site),
                 .watches = PLACE_OF(watch),
                 .commands = PLACE_OF(commands),
                 .threads = {PLACE_OF(threads), 2},
                 .modules = {PLACE_OF(module), 1},
                 .allocations = {PLACE_OF(allocation), 1},
                 .launch = {serial, 8, 1, 64, {}, size, size, {PLACE_OF(variable), 1}},
                 .started_groups = 1,
                 .message = {"bad"},
                 .history = {.is_kept = 1}};
  state.findings = {.records = {PLACE_OF(finding), serial - 1}, .counts = PLACE_OF(allocation)};
  state.launch = {1, abi::LaunchEntry::State::Running, 1, {}, size, size, {kModule, 4}, PLACE_OF(submitter)};
  state.finding = {.kind = abi::FindingKind::DataRace,
                   .lanes = 1,
                   .thread = 1,
                   .dimensions = 1,
                   .group_size = size,
                   .deed = {abi::AccessKind::Read, {}, {1, {pc}}},
                   .array = {.begin = kState, .allocated_by = PLACE_OF(submitter)},
                   .party_count = 1,
                   .input_count = 1};
  state.submitter = {1, 1, {kDriver}, {"a.py"}};
  state.module = {abi::code_space, {kModule, kernels().size()}};
  state.allocation = {kState, 64};
  state.site = {pc, pc};
  state.watch = {.hit_lanes = 1, .hit_thread = 1};
  for (std::uint32_t i = 0; i < state.threads.size(); ++i)
    state.threads[i] = {.id = i + 1,
                        .pc = pc,
                        .stop = stop,
                        .active = 0x0f,
                        .valid = 0xff,
                        .faulting = 1,
                        .frame_count = 2,
                        .first_item = 8 * i,
                        .stack_top = 96,
                        .stack_size = 128,
                        .stack = kState,
                        .local_memory = kState,
                        .detail = PLACE_OF(detail),
                        .group_size = size};
  for (std::size_t i = 0; i < state.values.size(); ++i)
    state.values[i] = {kernel_values()[i].result(), static_cast<abi::ValueRecord::Kind>(i % 3), 8 * i, 1};
  state.detail.lane_pcs[0] = state.detail.lane_pcs[7] = pc;
  state.detail.frames[0] = state.detail.frames[1] = {pc, {PLACE_OF(values), state.values.size()}, 8, 0xff};
  return std::string(as_text(view_of(state)));
}

std::uint64_t driver_symbol(std::string_view name) {
  static const native::MappedFile file(sample_path(vgpu::driver_name));
  return kDriver + native::ElfView(file.bytes()).find_symbol(name).value();
}

void set_state(StillProcess& process, ByteView bytes) {
  const auto state = load<State>(bytes);
  process.memory[kState] = bytes_of(state);
  process.memory[driver_symbol(abi::arena_symbol)] = bytes_of(state.arena);
  process.memory[driver_symbol(abi::finding_log_symbol)] = bytes_of(state.findings);
  (process.memory[driver_symbol(abi::launch_log_symbol)] = bytes_of(state.launch))
      .resize(sizeof(abi::LaunchLog));
}

void inspect_lane(vgpu::Device& device, LaneRef lane) {
  device.work_item(lane);
  device.call_stack(lane);
  std::array<std::uint8_t, 24> bytes{};
  for (const Space space : {Space::Private, Space::Local})
    device.write(lane, {space, 3}, ByteView(bytes).first(device.read(lane, {space, 3}, bytes)));
  for (std::uint32_t i = 0; i < 4; ++i) {
    for (const Register id :
         {Register{i}, Register{abi::registers_per_frame + i}, Register{vgpu::first_file_register + i},
          abi::value_register(kernel_values()[2 * i].result())})
      attempt([&] { device.write_register(lane, id, device.read_register(lane, id).value_or(Bytes(8))); });
  }
  device.returned_value(lane, builtin_type(BuiltinType::Int));
}

void inspect(vgpu::Device& device) {
  for (const ThreadId thread : device.threads()) {
    device.describe(thread);
    for (const int lane : device.lanes(thread).valid& LaneMask(0x80000081))
      attempt([&] { inspect_lane(device, {thread, lane}); });
  }
  device.state();
}

void read_arena(const std::string& input) {
  const auto process = std::make_shared<StillProcess>();
  process->image = {.path = sample_path(vgpu::driver_name), .bias = kDriver};
  process->registers[x86::kFsBase] = bytes_of(kEngineThread);
  process->memory[kModule].assign(kernels().begin(), kernels().end());
  set_state(*process, bytes_in(input));
  const auto link = std::make_shared<vgpu::EngineLink>(process);
  link->on_module(process->image);
  if (!link->is_connected()) return;
  process->events.push_back({StillProcess::kThread, ThreadStarted{}});
  link->poll_process();
  const auto device = std::make_shared<vgpu::Device>(link);
  attempt([&] { link->is_allocated(kState); });
  attempt([&] { inspect(*device); });
  device->insert({SiteKind::Code, generic_address(abi::code_space + kernel_values().back().offset())});
  attempt([&] { device->insert({SiteKind::Write, generic_address(kState), 4}); });
  for (int round = 0; round < 6; ++round) {
    device->resume_all({});
    device->poll();
    if (round == 3) set_state(*process, bytes_in(input).subspan(input.size() / 2));
    link->poll_process();
  }
  device->stop_all();
  inspect(*device);
  for (const LaunchInfo& launch : device->launches()->list(10))
    device->launches()->group_progress(launch, {});
}

}  // namespace

void add_arena_target(FuzzTargets& targets) {
  targets.push_back({"arena", Shape::Words, read_arena, [] {
                       return std::vector{
                           seed_state(abi::Stop::Barrier, 1) + seed_state(abi::Stop::Site, 2),
                           seed_state(abi::Stop::BadAccess, 2) + seed_state(abi::Stop::StepDone, 2)};
                     }});
}

}  // namespace lanedb::fuzz
