#include "backends/cuda/faults.h"

#include <fmt/core.h>

#include <csignal>

#include "backends/cuda/lane.h"
#include "backends/cuda/paths.h"
#include "symbols/module.h"
#include "symbols/names.h"

namespace lanedb::cuda {
namespace {

std::string description_of(Fault fault) {
  switch (fault) {
    case Fault::IllegalAddress:
      return "Illegal address";
    case Fault::MisalignedAddress:
      return "Misaligned address";
    case Fault::OutOfRangeAddress:
      return "Address out of range in shared, local or constant memory";
    case Fault::WrongAddressSpace:
      return "Address in the wrong space";
    case Fault::IllegalInstruction:
      return "Illegal instruction";
    case Fault::InvalidPc:
      return "Invalid program counter";
    case Fault::StackOverflow:
      return "Stack overflow";
    case Fault::Trap:
      return "Trap instruction, or stack overflow";
    case Fault::Assertion:
      return "Software generated exception";
    default:
      return "Device exception";
  }
}

// Works out the address that a lane gave to the instruction at fault. The registers that held it have often
// been used again since, but the PTX tells how it was made from the variables, parameters and indices.
class AddressFinder {
 public:
  AddressFinder(Gpu& gpu, const Images& images, const Warp& warp, const cubin::Sass& instruction,
                unsigned base)
      : gpu_(gpu),
        warp_(warp),
        place_(images.find(*warp.fault_pc)),
        ptx_(place_.cubin->ptx_of(*place_.function)),
        base_(base) {
    lost_ = place_.function->range.contains(warp.active_pc())
                ? written_between(images, *warp.fault_pc, warp.active_pc())
                : ~lost_;
    for (unsigned number = 0; number < cubin::kZeroRegister; ++number)
      if (instruction.may_write(number)) lost_.set(number);
  }

  std::optional<std::uint64_t> find(int lane) const {
    const std::optional<std::uint64_t> low = read(lane, base_), high = read(lane, base_ + 1);
    if (low && high) return *high << 32 | *low;
    const auto known = [&](std::string_view name) {
      return name.starts_with('[') ? parameter(lane, name) : value_of(lane, name);
    };
    for (const cubin::Residence& residence : place_.cubin->residences(*place_.function)) {
      if (!ptx_ || residence.home != cubin::register_id(cubin::RegisterClass::General, base_) ||
          residence.word != 0 || !residence.range.contains(*warp_.fault_pc))
        continue;
      if (const std::optional<cubin::Formula> formula = ptx_->formula_of(residence.name, known))
        return formula->evaluate(warp_.indices(lane));
    }
    return std::nullopt;
  }

  // What the registers hold now.
  std::optional<std::uint64_t> guess(int lane) const {
    const auto word = [&](unsigned number) {
      return gpu_.read_register(warp_.slot, lane, RegisterFile::General, number);
    };
    if (base_ + 1 >= gpu_.register_count(warp_.slot)) return std::nullopt;
    const std::optional<std::uint64_t> low = word(base_), high = word(base_ + 1);
    return low && high ? std::optional(*high << 32 | *low) : std::nullopt;
  }

 private:
  std::optional<std::uint64_t> read(int lane, unsigned number) const {
    if (number >= cubin::kZeroRegister || lost_.test(number)) return std::nullopt;
    return gpu_.read_register(warp_.slot, lane, RegisterFile::General, number);
  }

  std::optional<std::uint64_t> value_of(int lane, std::string_view name) const {
    std::array<std::optional<std::uint64_t>, 2> words;
    if (!name.starts_with("%rd")) words[1] = 0;
    for (const cubin::Residence& residence : place_.cubin->residences(*place_.function)) {
      if (residence.name == name && residence.word < words.size() && !words.at(residence.word) &&
          residence.range.contains(*warp_.fault_pc) &&
          cubin::class_of(residence.home) == cubin::RegisterClass::General)
        words.at(residence.word) = read(lane, cubin::number_of(residence.home));
    }
    return words[0] && words[1] ? std::optional(*words[1] << 32 | *words[0]) : std::nullopt;
  }

  std::optional<std::uint64_t> parameter(int lane, std::string_view operand) const {
    const std::optional<unsigned> ordinal = ptx_->kernel_parameter(operand);
    const auto place = ordinal ? place_.cubin->parameter_of(*place_.function, *ordinal) : std::nullopt;
    Bytes bytes(place ? std::min<std::uint64_t>(place->size, 8) : 0);
    if (!place || !gpu_.read(warp_.slot, lane, {Space::Parameter, place->offset}, bytes)) return std::nullopt;
    return load<std::uint64_t>(bytes);
  }

  Gpu& gpu_;
  const Warp& warp_;
  Images::Place place_;
  const cubin::PtxFunction* ptx_;
  unsigned base_;
  std::bitset<256> lost_;
};

// Each lane's address, or nothing if one is not known.
using Addresses = std::map<int, std::uint64_t>;

Addresses addresses_of(LaneMask lanes, const std::function<std::optional<std::uint64_t>(int)>& find) {
  Addresses all;
  for (const int lane : lanes) {
    const std::optional<std::uint64_t> address = find(lane);
    if (!address) return {};
    all[lane] = *address;
  }
  return all;
}

// The hardware blames the whole warp, so each lane's address is tried.
void find_guilty_lanes(Gpu& gpu, const Images& images, const Warp& warp, SignalReceived& signal) {
  const std::optional<cubin::Sass> instruction =
      warp.fault_pc ? images.instruction_at(*warp.fault_pc) : std::nullopt;
  const std::optional<cubin::Sass::Access> access = instruction ? instruction->access() : std::nullopt;
  // A predicate may have changed since, so it cannot be told which lanes a guarded instruction ran in.
  if (!access || instruction->guard()) return;
  const AddressFinder finder(gpu, images, warp, *instruction, access->base);
  Lane::KernelBases bases;
  Addresses addresses = addresses_of(signal.lanes, [&](int lane) {
    const std::optional<std::uint64_t> base = finder.find(lane);
    return base || !images.find(*warp.fault_pc).function->name.starts_with("__")
               ? base
               : Lane(gpu, images, warp, lane, bases).address_of_atomic();
  });
  // Registers that may have been used again are believed only if they clear some of the lanes.
  const bool is_guess = addresses.empty();
  if (is_guess) addresses = addresses_of(signal.lanes, [&](int lane) { return finder.guess(lane); });
  Bytes bytes(access->size);
  const std::size_t cleared = std::erase_if(addresses, [&](const auto& entry) {
    const std::uint64_t address = entry.second + access->offset;
    const bool is_there = gpu.read(warp.slot, entry.first, generic_address(address), bytes);
    return warp.fault == Fault::MisalignedAddress ? address % access->size == 0 && (is_there || !is_guess)
                                                  : is_there;
  });
  if (addresses.empty() || (is_guess && cleared == 0)) return;
  signal.lanes = {};
  for (const auto& entry : addresses) signal.lanes.add(entry.first);
  signal.detail =
      fmt::format("Lane {} {} to {} {} byte{} at {:#x}.", addresses.begin()->first,
                  is_guess ? "seems to have tried" : "tried", access->is_store ? "write" : "read",
                  access->size, access->size == 1 ? "" : "s", addresses.begin()->second + access->offset);
}

// On entry to the handler, its first argument is the text of the condition. Later, the driver has printed it.
std::string describe_assertion(Gpu& gpu, const Warp& warp) {
  constexpr std::size_t longest = 200;
  const auto word = [&](unsigned number) -> std::uint64_t {
    return gpu.read_register(warp.slot, warp.active.lowest(), RegisterFile::General, number).value_or(0);
  };
  const Address start = generic_address(word(5) << 32 | word(4));
  std::string text;
  for (char next = 0; warp.fault == Fault::None && text.size() < longest &&
                      gpu.read(warp.slot, warp.active.lowest(), start + text.size(), mutable_view_of(next)) &&
                      next != 0;)
    text += next;
  return text.empty() ? "An assertion failed." : fmt::format("Assertion `{}' failed.", text);
}

}  // namespace

std::string describe_orphan(const Images& images, const DeviceFault& fault) {
  const Images::Place place = fault.pc ? images.find(*fault.pc) : Images::Place{};
  std::string where;
  if (place) {
    const Module module(*place.module);
    const std::optional<LineInfo> line = module.line_at(*fault.pc);
    const std::string name = demangle(place.function->name);
    where = line ? fmt::format(" in {} at {}:{}", name, line->file->name, line->line)
                 : fmt::format(" at {}+{}", name, *fault.pc - place.function->range.begin);
  }
  return fmt::format(
      "A kernel had a fault{}: {}. Its warp has finished since; compile with \"nvcc -g -G\" to stop in it.",
      where, description_of(fault.fault));
}

Fault fault_of(const Images& images, const Warp& warp) {
  if (warp.fault != Fault::None) return warp.fault;
  if (images.assertion_handlers().contains(warp.active_pc())) return Fault::Assertion;
  const std::optional<cubin::Sass> last = images.instruction_at(warp.active_pc() - cubin::kInstructionSize);
  if (!last || last->flow() != cubin::Sass::Flow::Trap) return Fault::None;
  // A check of the stack branches over its trap, so standing after one is not enough.
  const bool has_run_it =
      warp.is_own_trap || images.find(warp.active_pc() - cubin::kInstructionSize).function->name == "__trap";
  return has_run_it ? Fault::Trap : Fault::None;
}

int signal_for(Fault fault) {
  if (fault == Fault::Assertion) return SIGABRT;
  if (fault == Fault::Trap) return SIGTRAP;
  if (fault == Fault::MisalignedAddress) return SIGBUS;
  return fault == Fault::IllegalInstruction || fault == Fault::InvalidPc ? SIGILL : SIGSEGV;
}

SignalReceived explain_fault(Gpu& gpu, const Images& images, const Warp& warp) {
  const Fault fault = fault_of(images, warp);
  SignalReceived signal{signal_for(fault), "", description_of(fault), "",
                        gpu.faulted_lanes(warp.slot) & warp.active};
  if (signal.lanes.empty()) signal.lanes = warp.active;
  if (fault == Fault::Assertion) {
    signal.signal = 0;
    signal.name = "EXC_SOFTWARE";
    signal.detail = describe_assertion(gpu, warp);
  }
  if (fault == Fault::Assertion || fault == Fault::Trap) return signal;
  find_guilty_lanes(gpu, images, warp, signal);
  if (signal.detail.empty() && signal.lanes.count() > 1)
    signal.detail = "The GPU does not tell which of these lanes is at fault.";
  if (!warp.fault_pc)
    signal.detail += std::string(signal.detail.empty() ? "" : " ") + "The warp may have run past the place.";
  Lane::KernelBases bases;
  if (!signal.lanes.empty() && Lane(gpu, images, warp, signal.lanes.lowest(), bases).are_callers_late())
    signal.detail += std::string(signal.detail.empty() ? "" : " ") +
                     "The warp has left that function since, so its callers are shown at later lines.";
  return signal;
}

}  // namespace lanedb::cuda
