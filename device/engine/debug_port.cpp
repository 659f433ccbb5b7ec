#include "device/engine/debug_port.h"

#include <algorithm>

#include "base/lanes.h"
#include "base/scope_exit.h"
#include "device/engine/linker.h"
#include "device/engine/replay.h"

lanedb::abi::Arena lanedb_vgpu_arena{lanedb::abi::magic, lanedb::abi::version};

// The debugger changes the arena while the engine is in here.
[[gnu::noinline]] void lanedb_vgpu_hook() {
  asm volatile("nop" ::: "memory");
}

namespace lanedb::engine {
namespace {

abi::Arena& arena = lanedb_vgpu_arena;

std::uint64_t address_of(const void* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

template <typename Element>
abi::Array<Element> array_of(const std::vector<Element>& elements) {
  return {address_of(elements.data()), elements.size()};
}

void set_busy(bool busy) {
  __atomic_store_n(&arena.busy, busy, __ATOMIC_SEQ_CST);
}

// A debugger that has died has taken its trap with it, but not its orders, which may hold every thread.
void visit_debugger() {
  constexpr std::uint8_t trap = 0xcc;
  lanedb_vgpu_hook();
  if (__atomic_load_n(&arena.mailbox.attached, __ATOMIC_SEQ_CST) == 0 ||
      *reinterpret_cast<const volatile std::uint8_t*>(&lanedb_vgpu_hook) == trap)
    return;
  arena.mailbox = {.site_generation = arena.mailbox.site_generation + 1};
  arena.request.kind = abi::Request::Kind::None;
}

void set_message(std::string_view text) {
  arena.message[text.copy(arena.message.data(), arena.message.size() - 1)] = '\0';
}

void describe_frames(const Thread& thread, abi::ThreadDetail& detail) {
  const auto place = [&](Mask lanes, Pc pc) {
    for (const int lane : LaneMask(lanes)) detail.lane_pcs[lane] = pc;
  };
  for (std::uint32_t depth = 0; depth < thread.frame_count; ++depth) {
    const Frame& frame = thread.frames[depth];
    const Pc return_pc = depth == 0 ? 0 : thread.frames[depth - 1].function->module_base + frame.call[1].pc;
    detail.frames[depth] = {return_pc, array_of(frame.function->values), frame.base, frame.lanes};
    place(frame.entered & ~frame.lanes, return_pc);
    const bool is_innermost = depth + 1 == thread.frame_count;
    const std::uint32_t end = is_innermost ? thread.path_count : thread.frames[depth + 1].first_path;
    for (std::uint32_t path = frame.first_path; path < end; ++path)
      place(thread.paths[path].lanes, frame.function->module_base + thread.paths[path].op->pc);
    if (is_innermost) place(thread.active, frame.function->module_base + thread.op->pc);
  }
}

void jump(Thread& thread, Pc pc) {
  const Function& function = *thread.frame().function;
  const std::optional<std::uint32_t> stop = function.find_stop(pc);
  if (!stop) throw Error(ErrorKind::Usage, "A thread of the virtual GPU can jump only within its function.");
  thread.op = &function.ops[*stop];
  thread.stop = abi::Stop::None;
  thread.is_published = false;
}

}  // namespace

DebugPort::DebugPort() {
  site_records_.make_room(abi::max_sites);
  watch_records_.make_room(abi::max_watches);
  commands_.make_room(abi::max_threads);
  thread_records_.make_room(abi::max_threads);
  arena.sites = address_of(site_records_.data());
  arena.filters = address_of(&sites_.filters());
  arena.watches = address_of(watch_records_.data());
  arena.commands = address_of(commands_.data());
  arena.threads.address = address_of(thread_records_.data());
}

// A program is listed from its first launch until the first launch after its release.
bool DebugPort::update_modules(const std::shared_ptr<Program>& program) {
  const bool is_new = std::find(programs_.begin(), programs_.end(), program) == programs_.end();
  const auto is_released = [](const std::shared_ptr<Program>& one) { return one.use_count() == 1; };
  if (!is_new && std::none_of(programs_.begin(), programs_.end(), is_released)) return false;
  arena.modules = {};
  std::erase_if(programs_, is_released);
  if (is_new) programs_.push_back(program);
  modules_.clear();
  for (const std::shared_ptr<Program>& listed : programs_)
    for (const Unit& unit : listed->linker().units())
      modules_.push_back({unit.base, {address_of(unit.module.image().data()), unit.module.image().size()}});
  arena.modules = array_of(modules_);
  return true;
}

void DebugPort::begin_launch(const std::shared_ptr<Program>& program, Code& code, const Grid& grid) {
  details_.make_room(grid.capacity());
  program_ = program.get();
  code_ = &code;
  grid_ = &grid;
  has_stopped_ = false;
  const bool modules_changed = update_modules(program);
  variables_ = program->linker().variable_records();
  for (const auto& [definition, address] : code.local_variables) variables_.push_back({definition, address});
  arena.launch = grid.launch();
  arena.started_groups = 0;
  arena.launch.variables = array_of(variables_);
  arena.history = {};
  set_busy(true);
  // What is watched may have changed since the last launch.
  if (is_attached() && (modules_changed || is_interrupted() || arena.mailbox.watch_count != 0))
    visit_debugger();
  plant_sites();
}

void DebugPort::end_launch() {
  sites_.lift();
  arena.threads.count = 0;
  set_busy(false);
  arena.history = {};
  if (is_attached() && (has_stopped_ || is_interrupted())) visit_debugger();
  calls_.clear();
}

void DebugPort::stop(std::string_view fault_message, News news, Replay& replay) {
  const ScopedValue<std::uint64_t> stall(arena.is_stalled, news.is_stalled);
  const ScopedValue<std::uint32_t> change(arena.history.has_passed_change, news.has_passed_change);
  has_stopped_ = true;
  if (!fault_message.empty()) set_message(fault_message);
  while (true) {
    for (Thread& thread : grid_->threads()) {
      const bool shows_own = !replay.is_in_past() || thread.stop == abi::Stop::Barrier;
      if (!thread.is_published)
        publish(thread, &thread == news.thread ? news.reason : shows_own ? thread.stop : abi::Stop::None);
    }
    arena.threads.count = grid_->threads().size();
    arena.started_groups = grid_->started_groups();
    replay.describe(arena.history);
    visit_debugger();
    if (planted_generation_ != arena.mailbox.site_generation) plant_sites();
    watches_.publish(0);
    // Its reason is no news the next time.
    if (news.thread) grid_->threads()[std::exchange(news.thread, nullptr)->slot].is_published = false;
    if (arena.request.kind == abi::Request::Kind::None) break;
    try {
      carry_out(arena.request, replay);
      arena.request.failed = false;
    } catch (const std::exception& error) {
      set_message(error.what());
      arena.request.failed = true;
    }
    arena.request.kind = abi::Request::Kind::None;
  }
  if (!is_attached()) std::fill_n(commands_.data(), grid_->threads().size(), abi::ThreadCommand{});
}

void DebugPort::publish(Thread& thread, abi::Stop stop) {
  thread.is_published = true;
  abi::ThreadRecord& record = thread_records_[thread.slot];
  record = {};
  if (thread.is_finished) return;
  const Group& group = *thread.group;
  describe_frames(thread, details_[thread.slot]);
  record = {.id = thread.id,
            .pc = thread.frame().function->module_base + thread.op->pc,
            .stop = stop,
            .active = thread.active,
            .valid = thread.frames[0].lanes,
            .faulting = thread.faulting,
            .frame_count = thread.frame_count,
            .first_item = thread.index * code_->width,
            .stack_top = thread.top,
            .stack_size = thread.stack_size,
            .stack = address_of(thread.stack),
            .local_memory = address_of(group.local_memory),
            .detail = address_of(&details_[thread.slot]),
            .last_move = grid_->last_move(thread),
            .group_id = group.id,
            .group_size = group.size};
}

void DebugPort::carry_out(const abi::Request& request, Replay& replay) {
  switch (request.kind) {
    case abi::Request::Kind::GoBack:
      return replay.go_back(request.search, arena.history);
    case abi::Request::Kind::GoTo:
      return replay.go_to(request.search.moment);
    case abi::Request::Kind::Trace:
      return replay.trace(request.search, arena.history);
    case abi::Request::Kind::ChangeMemory:
      return replay.prepare_change(request.address, request.size);
    default:
      return change(request, replay);
  }
}

void DebugPort::change(const abi::Request& request, Replay& replay) {
  if (request.slot >= grid_->threads().size() || grid_->threads()[request.slot].is_finished)
    throw Error(ErrorKind::NotFound, "The thread has finished.");
  Thread& thread = grid_->threads()[request.slot];
  replay.prepare_change(thread);
  if (request.kind == abi::Request::Kind::BeginCall)
    calls_.begin(*program_, *code_, *grid_, thread, request);
  else if (request.kind == abi::Request::Kind::EndCall)
    calls_.end(thread);
  else if (request.kind == abi::Request::Kind::Jump)
    jump(thread, request.pc);
}

void DebugPort::plant_sites() {
  planted_generation_ = arena.mailbox.site_generation;
  const std::uint32_t count = is_attached() ? std::min(arena.mailbox.site_count, abi::max_sites) : 0;
  sites_.plant(*code_, grid_->launch(), {site_records_.data(), count});
  watches_.replace(
      {watch_records_.data(), is_attached() ? std::min(arena.mailbox.watch_count, abi::max_watches) : 0});
}

bool DebugPort::runs_out_of_patience() {
  return arena.mailbox.patience != 0 && --arena.mailbox.patience == 0;
}

}  // namespace lanedb::engine
