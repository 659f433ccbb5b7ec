#include "backends/cuda/lane.h"

#include <algorithm>

#include "backends/cuda/architecture.h"
#include "backends/cuda/faults.h"
#include "backends/cuda/paths.h"
#include "base/error.h"
#include "base/text.h"
#include "symbols/names.h"

namespace lanedb::cuda {
namespace {

using cubin::RegisterClass;

constexpr Register kStackPointer = cubin::register_id(RegisterClass::General, 1);
constexpr std::uint32_t kLostDepth = 0xffff;
// No local memory is there, so variables in a frame whose base is not known cannot be read.
constexpr Address kNoBase = {Space::Private, std::uint64_t{1} << 31};

std::optional<RegisterFile> file_of(Register id) {
  switch (cubin::class_of(id)) {
    case RegisterClass::General:
      return RegisterFile::General;
    case RegisterClass::Predicate:
      return RegisterFile::Predicate;
    case RegisterClass::Uniform:
      return RegisterFile::Uniform;
    case RegisterClass::UniformPredicate:
      return RegisterFile::UniformPredicate;
    default:
      return std::nullopt;
  }
}

// Those of the toolkit's headers are static, as in "_ZN35_INTERNAL_3617ea8e_5_st_cu_a7a3887d9atomicAddEPii".
bool is_compilers_own(const cubin::Code& function) {
  if (function.is_kernel) return false;
  if (function.name.starts_with("__")) return true;
  const std::string name = demangle(function.name);
  return name.starts_with("_INTERNAL_") && contains(name, "::atomic");
}

bool leaves_alone(const Images::Place& place, Register id) {
  if (!place.is_in_program() || !place.function->name.starts_with("__") || place.function->is_kernel)
    return false;
  for (Pc pc = place.function->range.begin; pc < place.function->range.end; pc += cubin::kInstructionSize)
    if (place.cubin->instruction_at(pc)->written().test(cubin::number_of(id) % 256)) return false;
  return true;
}

}  // namespace

Lane::Lane(WarpAccess& gpu, const Images& images, const Warp& warp, int number, KernelBases& kernel_bases)
    : gpu_(gpu), images_(images), warp_(warp), number_(number), calls_{{warp.pcs.at(number)}} {
  const Images::Place place = images.find(calls_.front().pc);
  if (!place || !place.function->is_kernel) {
    for (const Pc pc : gpu.return_addresses(warp.slot, number))
      if (calls_.size() < kLostDepth) calls_.push_back({pc});
  }
  find_bases(kernel_bases);
  choose_frames();
}

void Lane::find_bases(KernelBases& kernel_bases) {
  for (std::size_t depth = 0; depth < calls_.size(); ++depth) {
    Call& call = calls_[depth];
    const Pc pc = depth == 0 ? call.pc : call.pc - 1;
    const Images::Place place = images_.find(pc);
    call.row = place ? place.cubin->unwind_row(pc) : nullptr;
    if (!call.row || !call.row->cfa_program.empty()) continue;
    // A function with no frame has no use for a base.
    if (call.row->cfa_offset == 0 && call.row->cfa_register == kStackPointer) continue;
    const auto known = place.function->is_kernel ? kernel_bases.find(warp_.grid) : kernel_bases.end();
    if (known != kernel_bases.end()) {
      call.base = known->second;
    } else if (const std::optional<std::uint32_t> value = read(find(depth, call.row->cfa_register))) {
      call.base = *value + call.row->cfa_offset;
      if (place.function->is_kernel) kernel_bases[warp_.grid] = *call.base;
    }
  }
}

PcRange Lane::stack() const {
  const std::uint64_t top = read(find(0, kStackPointer)).value_or(0);
  PcRange range = {top, top};
  for (const Call& call : calls_) range.end = std::max(range.end, call.base.value_or(0));
  return range;
}

void Lane::choose_frames() {
  for (std::size_t depth = 0; depth < calls_.size(); ++depth) {
    const Call& call = calls_[depth];
    frames_.push_back({call.pc, call.base ? Address{Space::Private, *call.base} : kNoBase,
                       static_cast<std::uint32_t>(depth << kRegisterNumberBits)});
  }
  if (!warp_.active.contains(number_) || fault_of(images_, warp_) == Fault::None) return;
  if (warp_.fault == Fault::Assertion) {
    // The driver's handler has used the registers without saving them.
    for (DeviceFrame& frame : frames_) frame = {frame.pc, kNoBase, kLostDepth << kRegisterNumberBits};
  }
  if (warp_.fault_pc && images_.find(*warp_.fault_pc).is_in_program()) begin_at_fault(*warp_.fault_pc);
  // A failed assertion stops deep in the driver's code, and a bad atomic in the compiler's.
  const auto own = std::find_if(frames_.begin(), frames_.end(), [&](const DeviceFrame& frame) {
    const Images::Place place = images_.find(frame.pc);
    return place.is_in_program() && !is_compilers_own(*place.function);
  });
  if (own == frames_.begin() || own == frames_.end()) return;
  frames_.erase(frames_.begin(), own);
  frames_.front().pc -= cubin::kInstructionSize;
}

// The hardware notices a bad access late: the lane may since have entered a function, or left one.
void Lane::begin_at_fault(Pc pc) {
  const PcRange function = images_.find(pc).function->range;
  const auto same = std::find_if(frames_.begin(), frames_.end(),
                                 [&](const DeviceFrame& frame) { return function.contains(frame.pc); });
  if (same == frames_.end()) {
    return_to_call_of(*images_.find(pc).function);
    frames_.insert(frames_.begin(), {pc, kNoBase, kLostDepth << kRegisterNumberBits});
    return;
  }
  overwritten_ = written_between(images_, pc, same->pc);
  overwritten_offset_ = same->register_offset;
  frames_.erase(frames_.begin(), same);
  frames_.front().pc = pc;
}

// Puts the caller back at its call, if only one can have been it.
void Lane::return_to_call_of(const cubin::Code& callee) {
  for (auto frame = frames_.begin(); frame != frames_.end(); ++frame) {
    const std::vector<Pc> calls = calls_before(images_, frame->pc, callee.name);
    if (calls.size() > 1) break;
    if (calls.empty()) continue;
    overwritten_ = written_between(images_, calls.front(), frame->pc);
    overwritten_offset_ = frame->register_offset;
    frame->pc = calls.front() + cubin::kInstructionSize;
    frames_.erase(frames_.begin(), frame);
    return;
  }
  are_callers_late_ = true;
}

std::optional<std::uint64_t> Lane::address_of_atomic() const {
  for (std::size_t depth = 0; depth < calls_.size(); ++depth) {
    // After a call, only the copies that it keeps are listed.
    const Pc pc = calls_[depth].pc;
    const Images::Place place = images_.find(pc);
    if (!place || !is_compilers_own(*place.function)) break;
    const cubin::Flow* flow =
        place.function->name.starts_with("__") ? nullptr : place.cubin->flow_of(*place.function);
    const std::optional<cubin::Assignment> load = flow ? flow->load_of_parameter(0) : std::nullopt;
    if (!load) continue;
    const std::string_view name = flow->holder(*load->holder).name;
    std::array<std::optional<std::uint64_t>, 2> words;
    for (const cubin::Residence& residence : place.cubin->traces(*place.function, name))
      if (residence.range.contains(pc)) words.at(residence.word) = read(find(depth, residence.home));
    if (words[0] && words[1]) return *words[1] << 32 | *words[0];
  }
  return std::nullopt;
}

std::optional<Lane::Home> Lane::find(std::size_t depth, Register id) const {
  const std::optional<RegisterFile> file = file_of(id);
  if (!file || depth >= calls_.size() || (depth > 0 && file != RegisterFile::General)) return std::nullopt;
  Home home{*file, cubin::number_of(id)};
  while (depth-- > 0) {
    const Call& callee = calls_[depth];
    // The compiler's own small functions have no rules for the registers that they leave alone.
    if ((!callee.row || !callee.row->rules.contains(id)) && leaves_alone(images_.find(callee.pc), id))
      continue;
    if (!callee.row) return std::nullopt;
    if (id == kStackPointer) {
      home.value = callee.base;
      if (home.value) return home;
      if (callee.row->cfa_offset != 0 || callee.row->cfa_register != kStackPointer) return std::nullopt;
      continue;
    }
    const auto rule = callee.row->rules.find(id);
    if (rule == callee.row->rules.end()) return std::nullopt;
    if (rule->second.kind == RegisterRule::Kind::Same) continue;
    if (rule->second.kind != RegisterRule::Kind::SavedAtOffset || !callee.base) return std::nullopt;
    home.saved_at = *callee.base + rule->second.offset;
    return home;
  }
  return home;
}

std::optional<Lane::Home> Lane::find_for_variable(Register id) const {
  const std::uint32_t offset = cubin::number_of(id) >> kRegisterNumberBits << kRegisterNumberBits;
  const Register plain{raw(id) - offset};
  const bool has_run_on = offset == overwritten_offset_ && overwritten_.any();
  if (has_run_on && (file_of(plain) != RegisterFile::General || overwritten_.test(cubin::number_of(plain))))
    return std::nullopt;
  return find(offset >> kRegisterNumberBits, plain);
}

std::optional<std::uint32_t> Lane::read(const std::optional<Home>& home) const {
  if (!home) return std::nullopt;
  if (home->value) return static_cast<std::uint32_t>(*home->value);
  if (!home->saved_at) return gpu_.read_register(warp_.slot, number_, home->file, home->number);
  std::uint32_t value = 0;
  return gpu_.read(warp_.slot, number_, {Space::Private, *home->saved_at}, mutable_view_of(value))
             ? std::optional(value)
             : std::nullopt;
}

std::optional<std::uint32_t> Lane::read(Register id) const {
  return read(find_for_variable(id));
}

std::optional<Lane::Home> Lane::find_copy(Register id) const {
  if (cubin::class_of(id) == RegisterClass::General) return find(0, id);
  if (cubin::class_of(id) != RegisterClass::SpilledInFrame) return std::nullopt;
  const std::optional<std::uint32_t> base =
      read(find(0, cubin::register_id(RegisterClass::General, cubin::number_of(id) >> 16)));
  return base ? std::optional(Home{.saved_at = *base + (cubin::number_of(id) & 0xffff)}) : std::nullopt;
}

void Lane::change_all_copies(const std::function<void()>& change) const {
  const Pc pc = calls_.front().pc;
  const Images::Place place = images_.find(pc);
  if (!place) return change();
  std::map<std::pair<std::string_view, unsigned>, std::vector<std::pair<Home, std::optional<std::uint32_t>>>>
      words;
  for (const cubin::Residence& residence : place.cubin->residences(*place.function)) {
    if (const std::optional<Home> home =
            residence.range.contains(pc) ? find_copy(residence.home) : std::nullopt)
      words[{residence.name, residence.word}].emplace_back(*home, read(home));
  }
  change();
  for (const auto& [word, copies] : words) {
    const auto changed = std::find_if(copies.begin(), copies.end(),
                                      [&](const auto& copy) { return read(copy.first) != copy.second; });
    const std::optional<std::uint32_t> value = changed != copies.end() ? read(changed->first) : std::nullopt;
    for (const auto& [home, old] : copies)
      if (value && old == changed->second) write(home, *value);
  }
}

void Lane::write(Register id, std::uint32_t value) const {
  write(find_for_variable(id), value);
}

void Lane::write(const std::optional<Home>& home, std::uint32_t value) const {
  if (!home || home->value) throw Error(ErrorKind::Usage, "Attempt to assign to an unmodifiable value.");
  if (!home->saved_at) return gpu_.write_register(warp_.slot, number_, home->file, home->number, value);
  if (!gpu_.write(warp_.slot, number_, {Space::Private, *home->saved_at}, view_of(value)))
    throw Error(ErrorKind::Memory, "Cannot access memory at address {:#x}", *home->saved_at);
}

}  // namespace lanedb::cuda
