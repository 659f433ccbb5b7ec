#include "backends/cuda/recording.h"

#include <algorithm>
#include <set>

#include "backends/cuda/lane.h"
#include "base/error.h"

namespace lanedb::cuda {
namespace {

// Local and shared memory each appear among generic addresses as a window of this size and alignment.
constexpr std::uint64_t kWindow = 1 << 24;
// The driver keeps this much of a block's shared memory for itself, in some generations.
constexpr std::uint32_t kReservedShared = 1024;
// No allocation ends inside a piece of this size and alignment.
constexpr std::uint64_t kPiece = 256;

[[noreturn]] void refuse_change() {
  throw Error(ErrorKind::Unsupported,
              "This warp has run on to a barrier since its hit, so its variables cannot be changed.");
}

std::set<std::pair<RegisterFile, unsigned>> special_registers_at(const Images& images, Pc pc) {
  using enum cubin::RegisterClass;
  std::set<std::pair<RegisterFile, unsigned>> all;
  const Images::Place place = images.find(pc);
  for (const cubin::Residence& residence : place.cubin->residences(*place.function)) {
    const cubin::RegisterClass kind = cubin::class_of(residence.home);
    const unsigned number = cubin::number_of(residence.home);
    if (!residence.range.contains(pc)) continue;
    if (kind == Predicate) all.emplace(RegisterFile::Predicate, number);
    if (kind == UniformPredicate) all.emplace(RegisterFile::UniformPredicate, number);
    if (kind == Uniform || kind == UniformHalf)
      all.emplace(RegisterFile::Uniform, kind == Uniform ? number : number / 2);
  }
  return all;
}

}  // namespace

Recording::Recording(Gpu& gpu, const Images& images, const Warp& warp)
    : gpu_(gpu), warp_(warp), register_count_(gpu.register_count(warp.slot)), lanes_(kWarpSize) {
  const auto special = special_registers_at(images, warp.active_pc());
  Lane::KernelBases bases;
  for (const int lane : warp.valid) {
    LaneCopy& copy = lanes_.at(lane);
    copy.return_addresses = gpu.return_addresses(warp.slot, lane);
    copy.registers = gpu.read_registers(warp.slot, lane, std::min(register_count_, cubin::kZeroRegister));
    for (const auto& id : special)
      if (const auto value = gpu.read_register(warp.slot, lane, id.first, id.second))
        copy.others.emplace(id, *value);
    const PcRange stack = Lane(gpu, images, warp, lane, bases).stack();
    copy.stack = {stack.begin, Bytes(std::min(stack.end - stack.begin, kWindow))};
    if (!copy.stack.bytes.empty() &&
        !gpu.read(warp.slot, lane, {Space::Private, stack.begin}, copy.stack.bytes))
      copy.stack = {};
  }
  const std::uint32_t size = gpu.shared_size(warp.slot);
  for (const std::uint32_t attempt : {size + kReservedShared, size, 0U}) {
    shared_.bytes.resize(attempt);
    if (attempt == 0 || gpu.read(warp.slot, warp.active.lowest(), {Space::Local, 0}, shared_.bytes)) break;
  }
}

bool Recording::Memory::read(std::uint64_t offset, MutableByteView into) const {
  if (offset - begin > bytes.size() || into.size() > bytes.size() - (offset - begin)) return false;
  std::copy_n(ByteView(bytes).subspan(offset - begin).begin(), into.size(), into.begin());
  return true;
}

void Recording::keep(std::uint64_t address, std::uint64_t size) {
  for (std::uint64_t at = address / kPiece * kPiece; at < address + size; at += kPiece) {
    Bytes piece(kPiece);
    if (!kept_.contains(at) && gpu_.read(std::nullopt, 0, generic_address(at), piece))
      kept_[at] = std::move(piece);
  }
  // A variable of the module can lie at the very end of its section.
  Bytes exact(size);
  if (overlay(address, exact) == 0 && gpu_.read(std::nullopt, 0, generic_address(address), exact))
    kept_[address] = std::move(exact);
}

std::size_t Recording::overlay(std::uint64_t address, MutableByteView bytes) const {
  std::size_t count = 0;
  for (auto piece = kept_.lower_bound(address / kPiece * kPiece);
       piece != kept_.end() && piece->first < address + bytes.size(); ++piece) {
    const std::uint64_t end = std::min(piece->first + piece->second.size(), address + bytes.size());
    for (std::uint64_t at = std::max(piece->first, address); at < end; ++at, ++count)
      bytes[at - address] = piece->second[at - piece->first];
  }
  return count;
}

std::vector<Pc> Recording::return_addresses(Slot /*slot*/, int lane) {
  return lanes_.at(lane).return_addresses;
}

std::optional<std::uint32_t> Recording::read_register(Slot /*slot*/, int lane, RegisterFile file,
                                                      unsigned number) {
  const LaneCopy& copy = lanes_.at(lane);
  if (file == RegisterFile::General && number < copy.registers.size()) return copy.registers[number];
  const auto found = copy.others.find({file, number});
  return found != copy.others.end() ? std::optional(found->second) : std::nullopt;
}

void Recording::write_register(Slot /*slot*/, int /*lane*/, RegisterFile /*file*/, unsigned /*number*/,
                               std::uint32_t /*value*/) {
  refuse_change();
}

bool Recording::read(std::optional<Slot> slot, int lane, Address address, MutableByteView bytes) {
  if (!slot || address.space == Space::Parameter) return gpu_.read(slot, lane, address, bytes);
  const Memory& stack = lanes_.at(lane).stack;
  if (address.space != Space::Generic)
    return (address.space == Space::Private ? stack : shared_).read(address.offset, bytes);
  if (gpu_.read(std::nullopt, lane, address, bytes)) {
    if (overlay(address.offset, bytes) < bytes.size() && is_judging_)
      throw Error(ErrorKind::Unavailable,
                  "This hit was recorded before a barrier, and global memory may have changed since.");
    return true;
  }
  // What only the warp itself can reach is in one of its windows.
  return gpu_.read(slot, lane, address, bytes) &&
         (stack.read(address.offset % kWindow, bytes) || shared_.read(address.offset % kWindow, bytes));
}

bool Recording::write(std::optional<Slot> /*slot*/, int lane, Address address, ByteView bytes) {
  if (!gpu_.write(std::nullopt, lane, address, bytes)) refuse_change();
  for (auto& [begin, piece] : kept_)
    for (std::size_t i = 0; i < piece.size(); ++i)
      if (begin + i - address.offset < bytes.size()) piece[i] = bytes[begin + i - address.offset];
  return true;
}

}  // namespace lanedb::cuda
