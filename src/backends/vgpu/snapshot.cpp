// Brings the device's picture of the engine up to date each time that the engine stops.
#include <algorithm>
#include <csignal>
#include <utility>

#include "backends/vgpu/device.h"
#include "base/error.h"
#include "device/abi/addresses.h"
#include "spirv/bits.h"

namespace lanedb::vgpu {
namespace {

using abi::Stop;

constexpr std::uint64_t most_modules = 1 << 16;
constexpr std::uint64_t largest_module = std::uint64_t{1} << 31;
constexpr std::uint64_t largest_group = 1 << 16;

bool is_sound(const abi::LaunchRecord& launch) {
  return (launch.width == 8 || launch.width == 16 || launch.width == 32) && launch.dimensions >= 1 &&
         launch.dimensions <= 3 && std::count(launch.local_size.begin(), launch.local_size.end(), 0U) == 0;
}

bool is_sound(const abi::ThreadRecord& thread, unsigned width) {
  const auto is_extent = [](std::uint64_t size) { return size != 0 && size <= largest_group; };
  return thread.frame_count != 0 && thread.frame_count <= abi::max_frames && thread.active != 0 &&
         (thread.active & ~thread.valid) == 0 && thread.valid <= spirv::low_bits(width) &&
         thread.stop <= Stop::StackOverflow &&
         std::all_of(thread.group_size.begin(), thread.group_size.end(), is_extent) &&
         is_extent(thread.group_size[0] * thread.group_size[1] * thread.group_size[2]);
}

SignalReceived describe_fault(const abi::ThreadRecord& thread, std::string message) {
  SignalReceived signal{.signal = thread.stop == Stop::Trap ? SIGILL : SIGSEGV,
                        .detail = std::move(message) + '.',
                        .lanes = LaneMask(thread.faulting & thread.active)};
  signal.detail[0] = static_cast<char>(std::toupper(signal.detail[0]));
  if (thread.stop == Stop::AssertFailed) {
    signal.signal = 0;
    signal.name = "EXC_SOFTWARE";
    signal.description = "Software generated exception";
  }
  return signal;
}

}  // namespace

void Device::refresh() {
  if (std::exchange(seen_stop_, link_->stop_count()) == link_->stop_count()) return;
  const abi::Arena& arena = link_->arena();
  if (has_ended()) return threads_.clear();
  const bool is_new_launch = arena.launch.serial != launch_.record.serial;
  const bool was_in_past = std::exchange(is_in_past_, arena.history.is_in_past != 0);
  try {
    if (is_new_launch) launch_ = {arena.launch};
    // An idle engine may be about to change its list, and will stop again if it does.
    if (link_->is_at_hook() || programs_.empty()) read_modules();
    if (link_->is_at_hook()) read_sites();
    read_threads();
    if (link_->is_at_hook() && !is_travelling_ && !is_in_past_) read_findings(was_in_past);
    read_history(was_in_past, is_new_launch);
  } catch (const Error&) {
    threads_.clear();
    throw;
  }
  if (std::exchange(counts_patience_, false)) patience_ = arena.is_stalled ? 0 : arena.mailbox.patience;
  if (leader_ && !threads_.contains(*leader_))
    announcements_.push_back({std::exchange(leader_, {}), ThreadExited{}});
}

void Device::read_modules() {
  std::map<Pc, abi::Array<std::uint8_t>> listed;
  for (const abi::ModuleRecord& record : link_->read(link_->arena().modules, most_modules)) {
    if (record.base < abi::code_space || record.base % abi::module_span != 0) throw_damaged_state();
    listed[record.base] = record.image;
  }
  ModulesChanged change;
  for (const auto& [base, program] : programs_)
    if (!listed.contains(base)) change.unloaded.push_back(program->image().id);
  std::erase_if(programs_, [&](const auto& entry) { return !listed.contains(entry.first); });
  for (const auto& [base, image] : listed) {
    if (programs_.contains(base)) continue;
    const std::uint64_t number = (base - abi::code_space) / abi::module_span + 1;
    change.loaded.push_back({ModuleId{number}, ModuleKind::Device, fmt::format("<device module {}>", number),
                             std::make_shared<const Bytes>(link_->read(image, largest_module)), base});
    programs_[base] = std::make_unique<Program>(change.loaded.back());
  }
  if (!change.loaded.empty() || !change.unloaded.empty())
    announcements_.push_back({std::nullopt, std::move(change)});
}

void Device::read_sites() {
  const abi::Array<abi::SiteRecord> array{link_->arena().sites, written_sites_.size()};
  const std::vector<abi::SiteRecord> records = link_->read(array, abi::max_sites);
  for (std::size_t index = 0; index < records.size(); ++index)
    if (const auto site = sites_.find(written_sites_[index]); site != sites_.end())
      site->second.stop_pc = records[index].stop_pc;
}

std::vector<abi::ThreadRecord> Device::read_records() const {
  if (link_->arena().busy == 0) return {};
  const std::vector<abi::ThreadRecord> records = link_->read(link_->arena().threads, abi::max_threads);
  for (const abi::ThreadRecord& record : records)
    if (record.id != 0 && !(is_sound(launch_.record) && is_sound(record, launch_.record.width)))
      throw_damaged_state();
  return records;
}

void Device::read_threads() {
  const std::vector<abi::ThreadRecord> records = read_records();
  const std::vector<abi::ThreadCommand> commands =
      link_->read(abi::Array<abi::ThreadCommand>{link_->arena().commands, records.size()}, abi::max_threads);
  std::erase_if(threads_, [&](const auto& entry) {
    return entry.second.slot >= records.size() || records[entry.second.slot].id != raw(entry.first);
  });
  for (std::uint32_t slot = 0; slot < records.size(); ++slot) {
    if (records[slot].id == 0) continue;
    const auto [entry, is_new] = threads_.try_emplace(ThreadId{records[slot].id});
    Thread& thread = entry->second;
    if (is_new) {
      thread.slot = slot;
      thread.is_resumed = thread.was_resumed = starts_threads_;
    }
    update(thread, records[slot], commands[slot]);
  }
}

void Device::update(Thread& thread, const abi::ThreadRecord& record, const abi::ThreadCommand& command) {
  const ThreadId id{record.id};
  const abi::ThreadRecord before = std::exchange(thread.record, record);
  const bool has_moved = (command.has_moved != 0 && !is_travelling_) || record.pc != before.pc ||
                         record.active != before.active || record.last_move != before.last_move;
  if (has_moved) {
    thread.standing = {};
    thread.detail.reset();
  }
  thread.has_stepped = command.action == abi::Action::Step && command.has_moved != 0;
  if (record.stop == before.stop) return;

  Standing& standing = thread.standing;
  if (record.stop == Stop::Site || record.stop == Stop::StepDone)
    standing.unreported_sites = sites_at(record.pc);
  if (record.stop == Stop::StepDone) standing.unreported = Event{id, StepDone{}};
  if (record.stop == Stop::CallReturned) standing.unreported = Event{id, CallReturned{}};
  if (abi::is_fault(record.stop))
    standing.unreported = Event{id, describe_fault(record, message_of(link_->arena()))};
  if (standing.unreported || !standing.unreported_sites.empty()) reporting_.insert(id);
}

// Coming back to the present is coming to its findings again.
void Device::read_findings(bool was_in_past) {
  if (!was_in_past) present_findings_ = link_->findings.take_new();
  for (Event event : present_findings_) {
    const auto guilty = threads_.find(*event.thread);
    if (guilty == threads_.end()) continue;
    guilty->second.standing.unreported = std::move(event);
    reporting_.insert(guilty->first);
  }
}

// In the order of their addresses.
std::vector<SiteId> Device::sites_at(Pc stop_pc) const {
  std::vector<SiteId> found;
  for (const auto& [id, record] : sites_)
    if (record.stop_pc == stop_pc) found.push_back(id);
  std::sort(found.begin(), found.end(),
            [&](SiteId a, SiteId b) { return sites_.at(a).pc < sites_.at(b).pc; });
  return found;
}

void Device::carry_out(Thread& thread, abi::Request request) {
  request.slot = thread.slot;
  send_change(request);
  abi::ThreadRecord record{};
  link_->read(link_->arena().threads.address + thread.slot * sizeof record, mutable_view_of(record));
  if (record.id != thread.record.id || !is_sound(record, launch_.record.width)) throw_damaged_state();
  thread.record = record;
  thread.detail.reset();
}

}  // namespace lanedb::vgpu
