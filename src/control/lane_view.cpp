#include "control/lane_view.h"

#include <algorithm>

#include "arch/x86_registers.h"
#include "base/text.h"
#include "control/skips.h"
#include "device/abi/addresses.h"
#include "runtimes/runtimes.h"
#include "target/timeline.h"

namespace lanedb {
namespace {

bool is_trampoline(const CodePlace& place) {
  if (place.module == nullptr || place.module->kind() == ModuleKind::Device) return false;
  if (place.symbol && place.symbol->kind == SymbolKind::PltStub) return true;
  if (base_name(place.module->path()).starts_with("ld-linux"))
    return !place.symbol || place.symbol->linkage_name.starts_with("_dl_runtime_");
  const std::optional<Section> section = place.function ? std::nullopt : place.module->section_at(place.pc);
  return section && section->name.starts_with(".plt");
}

// Looking in every module would read the symbols of a whole SYCL runtime. These live in the C and compiler
// support libraries, or in a program that has them linked in.
NonlocalExits find_nonlocal_exits(const ModuleList& modules) {
  NonlocalExits exits;
  for (const Module* module : modules.modules()) {
    const std::string_view name = base_name(module->path());
    if (module->kind() != ModuleKind::Executable && !name.starts_with("libc.") &&
        !name.starts_with("libgcc_s.") && !name.starts_with("libunwind."))
      continue;
    for (const char* jump : {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"}) {
      if (const std::optional<Symbol> symbol = module->find_symbol(jump))
        exits.long_jumps.push_back(symbol->address);
    }
    if (const std::optional<Symbol> symbol = module->find_symbol("_Unwind_SetIP"))
      exits.landing_pad_setters.push_back(symbol->address);
  }
  return exits;
}

}  // namespace

void hide_starting_calls(Inferior& inferior, LaneRef lane) {
  const Pc pc = inferior.target()->pc(lane);
  inferior.hide_inlined(lane, static_cast<int>(inlined_calls_starting_at(inferior.modules(), pc).size()));
}

std::optional<Instruction> instruction_at(Inferior& inferior, LaneRef lane) {
  const Pc pc = inferior.target()->pc(lane);
  Bytes code(inferior.architecture().max_instruction_size());
  code.resize(inferior.target()->read(lane, generic_address(pc), code));
  return inferior.architecture().decode(pc, code);
}

std::size_t user_frame_level(Stack& stack, const Runtimes& runtimes) {
  for (const Frame* frame = &stack.top(); frame != nullptr; frame = frame->caller()) {
    if (frame->place().line && runtimes.role(frame->place()) == CodeRole::User) return frame->level();
  }
  return 0;
}

std::size_t physical_depth(const Frame& frame) {
  Stack& stack = frame.stack();
  std::size_t depth = stack.target().timeline()->depth(stack.lane());
  for (std::size_t level = 0; level < frame.level(); level++)
    depth -= stack.frame(level)->kind() == FrameKind::Physical;
  return depth;
}

bool is_in_lane_memory(Address address) {
  return private_offset(address) || address.space == Space::Local ||
         (address.offset & abi::space_bits) == abi::local_space;
}

std::optional<std::uint64_t> private_offset(Address address) {
  const std::uint64_t bits = address.offset & abi::space_bits;
  if (bits != abi::private_space && (bits != 0 || address.space != Space::Private)) return std::nullopt;
  return address.offset - bits;
}

LaneView::LaneView(Inferior& inferior, LaneRef lane, const Runtimes& runtimes, const Skips& skips)
    : inferior_(inferior), lane_(lane), runtimes_(runtimes), skips_(skips) {
  const WorkItemAnswer answer = runtimes_.work_item(stack().top());
  is_in_kernel_ = answer.item || !answer.why_unknown.empty();
  first_work_item_ = answer.item;
  if (answer.item) first_work_item_text_ = runtimes_.describe(stack().top(), *answer.item);
}

void LaneView::arrive(LaneMask lanes) {
  if (!lanes.empty() && !lanes.contains(lane_.lane)) lane_.lane = lanes.lowest();
  hide_starting_calls(inferior_, lane_);
}

std::optional<FrameView> LaneView::frame(std::size_t level) {
  const Frame* frame = stack().frame(level);
  if (frame == nullptr) return std::nullopt;
  // A device enters some kernels through a wrapper that has no lines.
  const bool is_entry = inferior_.is_device() && !frame->place().line && frame->caller() == nullptr;
  return FrameView{
      .id = frame->id(),
      .kind = frame->kind(),
      .pc = frame->pc(),
      .line = frame->place().line,
      .is_skipped = is_entry ? !runtimes_.options.break_in_wrappers : skips_.covers(*frame, runtimes_),
      .is_trampoline = is_trampoline(frame->place())};
}

PcRange LaneView::row() {
  const Frame& top = stack().top();
  const Module* module = top.place().module;
  const std::optional<LineInfo> line = module != nullptr ? module->line_at(top.pc()) : std::nullopt;
  return line && line->range.contains(top.pc()) ? line->range : PcRange{top.pc(), top.pc() + 1};
}

std::optional<Instruction> LaneView::instruction() {
  return instruction_at(inferior_, lane_);
}

Pc LaneView::after_prologue(std::size_t level) {
  const Frame& frame = *stack().frame(level);
  const CodePlace& place = frame.place();
  return place.function != nullptr ? place.module->after_prologue(*place.function) : frame.pc();
}

bool LaneView::enter_inlined_call() {
  const int hidden = stack().hidden_inlined();
  if (hidden == 0) return false;
  inferior_.hide_inlined(lane_, hidden - 1);
  if (!skips_.covers(stack().top(), runtimes_)) return true;
  inferior_.hide_inlined(lane_, hidden);
  return false;
}

const NonlocalExits& LaneView::nonlocal_exits() {
  const ModuleList& modules = inferior_.modules();
  if (!inferior_.nonlocal_exits || inferior_.nonlocal_exits_generation != modules.generation()) {
    inferior_.nonlocal_exits = std::make_shared<NonlocalExits>(find_nonlocal_exits(modules));
    inferior_.nonlocal_exits_generation = modules.generation();
  }
  return *inferior_.nonlocal_exits;
}

Pc LaneView::landing_pad() {
  return load<Pc>(stack().top().read_register(x86::kRsi).value_or(Bytes{}));
}

std::optional<std::size_t> LaneView::kernel_level() {
  if (!is_in_kernel_) return std::nullopt;
  std::optional<std::size_t> level;
  const Module* kernel = nullptr;
  for (const Frame* frame = &stack().top(); frame != nullptr; frame = frame->caller()) {
    const CodePlace& place = frame->place();
    const CodeRole role = runtimes_.role(place);
    if (kernel != nullptr ? place.module != kernel : role == CodeRole::Runtime) break;
    if (!place.line || role != CodeRole::User) continue;
    kernel = place.module;
    level = frame->level();
  }
  return level;
}

std::optional<bool> LaneView::is_in_other_work_item() {
  if (inferior_.is_device()) return false;
  if (!first_work_item_) return std::nullopt;
  const WorkItemAnswer now = runtimes_.work_item(stack().top());
  if (now.item) return now.item->global_id != first_work_item_->global_id;
  // In a kernel whose items can be told, code that belongs to none lies between two of them.
  return now.why_unknown.empty() ? std::nullopt : std::optional(true);
}

std::vector<LineInfo> LaneView::lines_of(std::size_t level) {
  const CodePlace& place = stack().frame(level)->place();
  return place.function != nullptr ? place.module->lines_of(*place.function) : std::vector<LineInfo>{};
}

std::vector<Pc> LaneView::statements(std::size_t level) {
  std::vector<Pc> starts;
  for (const LineInfo& row : lines_of(level)) {
    if (row.is_statement) starts.push_back(row.range.begin);
  }
  return starts;
}

bool LaneView::is_at_last_line(std::size_t level) {
  const CodePlace& place = stack().frame(level)->place();
  if (!place.line || place.scope == nullptr) return false;
  const std::vector<LineInfo> rows = lines_of(level);
  return std::none_of(rows.begin(), rows.end(), [&](const LineInfo& row) {
    if (row.line <= place.line->line || row.file->path != place.line->file->path) return false;
    const Scope* scope = place.module->describe(row.range.begin).scope;
    return scope != nullptr && &scope->function_scope() == &place.scope->function_scope();
  });
}

}  // namespace lanedb
