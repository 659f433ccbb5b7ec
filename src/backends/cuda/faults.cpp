#include "backends/cuda/faults.h"

#include <fmt/core.h>

#include <csignal>

#include "backends/cuda/paths.h"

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
    case Fault::Assertion:
      return "Software generated exception";
    default:
      return "Device exception";
  }
}

// The hardware blames the whole warp. While the address is still in its registers, each lane's can be tried.
void find_guilty_lanes(Gpu& gpu, const Images& images, const Warp& warp, SignalReceived& signal) {
  const std::optional<cubin::Sass> instruction =
      warp.fault_pc ? images.instruction_at(*warp.fault_pc) : std::nullopt;
  const std::optional<cubin::Sass::Access> access = instruction ? instruction->access() : std::nullopt;
  if (!access || access->base + 1 >= cubin::kZeroRegister ||
      !images.find(*warp.fault_pc).function->range.contains(warp.active_pc()))
    return;
  const std::bitset<256> written = written_between(images, *warp.fault_pc, warp.active_pc());
  for (const unsigned number : {access->base, access->base + 1})
    if (written.test(number) || instruction->may_write(number)) return;

  LaneMask guilty;
  std::uint64_t first_address = 0;
  Bytes bytes(access->size);
  for (const int lane : signal.lanes) {
    const auto read = [&](RegisterFile file, unsigned number) -> std::uint64_t {
      return gpu.read_register(warp.slot, lane, file, number).value_or(0);
    };
    const std::optional<unsigned> guard = instruction->guard();
    if (guard && (read(RegisterFile::Predicate, *guard % 8) != 0) == (*guard >= 8)) continue;
    const std::uint64_t address =
        (read(RegisterFile::General, access->base + 1) << 32 | read(RegisterFile::General, access->base)) +
        access->offset;
    if (warp.fault == Fault::MisalignedAddress ? address % access->size == 0
                                               : gpu.read(warp.slot, lane, generic_address(address), bytes))
      continue;
    if (guilty.empty()) first_address = address;
    guilty.add(lane);
  }
  if (guilty.empty()) return;
  signal.lanes = guilty;
  signal.detail = fmt::format("Lane {} tried to {} {} byte{} at {:#x}.", guilty.lowest(),
                              access->is_store ? "write" : "read", access->size, access->size == 1 ? "" : "s",
                              first_address);
}

}  // namespace

bool follows_trap(const Images& images, const Warp& warp) {
  const auto is_trap = [&](Pc pc) {
    const std::optional<cubin::Sass> instruction = images.instruction_at(pc);
    return instruction && instruction->flow() == cubin::Sass::Flow::Trap;
  };
  return is_trap(warp.active_pc()) || is_trap(warp.active_pc() - cubin::kInstructionSize);
}

int signal_for(Fault fault) {
  if (fault == Fault::Assertion) return SIGABRT;
  if (fault == Fault::MisalignedAddress) return SIGBUS;
  return fault == Fault::IllegalInstruction || fault == Fault::InvalidPc ? SIGILL : SIGSEGV;
}

SignalReceived explain_fault(Gpu& gpu, const Images& images, const Warp& warp) {
  SignalReceived signal{signal_for(warp.fault), "", description_of(warp.fault), "",
                        gpu.faulted_lanes(warp.slot) & warp.active};
  if (signal.lanes.empty()) signal.lanes = warp.active;
  if (warp.fault == Fault::Assertion) {
    signal.signal = 0;
    signal.name = "EXC_SOFTWARE";
    signal.detail = "An assertion failed.";
    return signal;
  }
  find_guilty_lanes(gpu, images, warp, signal);
  if (signal.detail.empty() && signal.lanes.count() > 1)
    signal.detail = "The GPU does not tell which of these lanes is at fault.";
  if (!warp.fault_pc)
    signal.detail += std::string(signal.detail.empty() ? "" : " ") + "The warp may have run past the place.";
  return signal;
}

}  // namespace lanedb::cuda
