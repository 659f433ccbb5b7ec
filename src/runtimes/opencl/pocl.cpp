#include "runtimes/opencl/pocl.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>

#include "arch/x86_abi.h"
#include "arch/x86_kept_registers.h"
#include "base/text.h"
#include "runtimes/opencl/modules.h"
#include "target/target.h"

namespace lanedb::opencl {
namespace {

// The start of PoCL's `struct pocl_context`.
struct Context {
  Dim3 group_count, offset, local_size;
  std::uint64_t printf_buffer, printf_position;
  std::uint32_t printf_capacity, dimensions;
};

std::optional<Symbol> kernel_symbol(const Module& module, std::string_view suffix = "") {
  return module.find_symbol(
      fmt::format("{}{}{}", kPoclKernelPrefix, parse_pocl_path(module)->kernel, suffix));
}

// Then PoCL runs a copy of it that the debug information does not cover.
bool has_optimized_kernel(const Module& module) {
  const std::optional<Symbol> symbol = kernel_symbol(module);
  const Function* kernel = symbol ? module.function_at(symbol->address) : nullptr;
  return kernel && is_optimized(*kernel);
}

// Later versions have other fields before it.
std::optional<int> dimensions_of(const Context& context) {
  if (context.dimensions < 1 || context.dimensions > 3) return std::nullopt;
  for (std::size_t axis = context.dimensions; axis < 3; ++axis)
    if (context.group_count[axis] * context.local_size[axis] != 1) return std::nullopt;
  return static_cast<int>(context.dimensions);
}

// PoCL lists variables backwards, and marks none as a parameter. Those of an inlined call are known only by
// being declared on its first line.
void restore_declarations(const Scope& scope, const PoclLayout& layout,
                          std::vector<FrameVariable>& variables) {
  const auto is_parameter = [&](const Variable& variable) {
    return scope.kind == ScopeKind::Function ? layout.is_parameter(variable)
                                             : variable.declaration.line <= scope.function->declaration.line;
  };
  for (auto begin = variables.begin(); begin != variables.end();) {
    const Scope* block = begin->source.scope;
    const auto end = std::find_if(begin, variables.end(),
                                  [&](const FrameVariable& each) { return each.source.scope != block; });
    std::reverse(begin, end);
    std::stable_sort(begin, end, [](const FrameVariable& a, const FrameVariable& b) {
      return a.source.variable->declaration.line < b.source.variable->declaration.line;
    });
    for (; begin != end; ++begin)
      if (block == &scope && is_parameter(*begin->source.variable)) begin->is_argument = true;
  }
}

}  // namespace

void PoclKernels::begin_process() {
  group_entries_.clear();
}

std::vector<Pc> PoclKernels::on_module_loaded(const Module& module) {
  const std::optional<Symbol> entry = module.has_debug_info() && !has_optimized_kernel(module)
                                          ? kernel_symbol(module, "_workgroup")
                                          : std::nullopt;
  if (entry) group_entries_.insert(entry->address);
  return entry ? std::vector{entry->address} : std::vector<Pc>{};
}

std::optional<PoclKernels::Group> PoclKernels::group_of(Target& target, LaneRef lane, const Module& module) {
  const auto word = [&](Register id) {
    return load<std::uint64_t>(target.read_register(lane, x86::kept(id)).value_or(Bytes{}));
  };
  if (!module.contains(word(x86::kRip))) return std::nullopt;
  return Group{word(x86::kRdi), word(x86::kRsi), {word(x86::kRdx), word(x86::kRcx), word(x86::kR8)}};
}

const PoclLayout* PoclKernels::layout_of(const Module& module, const Function* function) const {
  if (const auto known = layouts_.find(function); known != layouts_.end()) return &known->second;
  const std::optional<Symbol> symbol = function ? kernel_symbol(module) : std::nullopt;
  if (!symbol || symbol->address != module.loaded_at(function->entry)) return nullptr;
  return &layouts_.try_emplace(function, module, *function, parse_pocl_path(module)->local_size)
              .first->second;
}

WorkItemAnswer PoclKernels::work_item(const Frame& frame) const {
  const Module& module = *frame.place().module;
  if (!module.has_debug_info()) return {{}, "the kernel has no debug information; build it with -g"};
  const Frame* kernel = &frame;
  const PoclLayout* layout = nullptr;
  while (kernel && kernel->place().module == &module &&
         !(layout = layout_of(module, kernel->place().function)))
    kernel = kernel->caller();

  const Dim3 size = parse_pocl_path(module)->local_size;
  if (size[0] == 0)
    return {{}, "PoCL built the kernel for any local size; unset POCL_WORK_GROUP_SPECIALIZATION"};
  if ((!layout || !layout->is_known()) && has_optimized_kernel(module))
    return {{}, "the kernel is optimized; build it with -cl-opt-disable"};
  if (layout && !layout->is_known())
    return {{},
            "PoCL has made a copy of the code for each work-item; set environment "
            "POCL_FULL_REPLICATION_THRESHOLD=1 and POCL_KERNEL_CACHE=0"};
  const auto index = layout && !kernel->is_in_prologue() ? layout->current_index(*kernel) : std::nullopt;
  if (!index) return {{}, "the thread is between two work-items"};

  const Stack& stack = frame.stack();
  const std::optional<Group> group = group_of(stack.target(), stack.lane(), module);
  Context context{};
  if (!group ||
      stack.target().read(stack.lane(), generic_address(group->context), mutable_view_of(context)) !=
          sizeof context ||
      context.local_size != size)
    return {{},
            stack.target().info().core_file.empty()
                ? "this work-group began before the debugger came"
                : "the core file does not say which work-group PoCL was running"};

  const Dim3 local_id{*index % size[0], *index / size[0] % size[1], *index / size[0] / size[1]};
  WorkItem item{{}, local_id, group->id, size, Dim3{}, context.offset, dimensions_of(context)};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    item.global_id[axis] = context.offset[axis] + group->id[axis] * size[axis] + local_id[axis];
    (*item.global_size)[axis] = context.group_count[axis] * size[axis];
  }
  return {item};
}

StagedItem PoclKernels::lower_work_item(Stage& stage) const {
  const Module& module = *stage.place().module;
  const Dim3 size = parse_pocl_path(module)->local_size;
  const PoclLayout* layout = layout_of(module, stage.place().function);
  const std::optional<Symbol> entry = kernel_symbol(module, "_workgroup");
  if (!layout) cannot_lower("PoCL keeps the work-item's id in the kernel's own frame");
  if (size[0] == 0 || !layout->is_known() || !entry)
    cannot_lower("the work-item is not known in this kernel");

  const auto argument = [](Register id) { return predicate::register_bytes(raw(x86::kept(id))); };
  stage.require(equal(argument(x86::kRip), entry->address));
  const Term index = layout->lower_index(stage), context = argument(x86::kRsi);
  // It is left to the debugger, which checks that this version of PoCL has it there.
  StagedItem item{.dimensions = predicate::failure()};
  item.group_id = {argument(x86::kRdx), argument(x86::kRcx), argument(x86::kR8)};
  item.local_id = {size[1] * size[2] == 1 ? index : index % size[0],
                   size[1] == 1 ? Term(0) : index / size[0] % size[1],
                   size[2] == 1 ? Term(0) : index / (size[0] * size[1])};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    item.local_size[axis] = size[axis];
    item.global_offset[axis] = load(context + (offsetof(Context, offset) + 8 * axis));
    item.global_size[axis] = load(context + (offsetof(Context, group_count) + 8 * axis)) * size[axis];
    item.global_id[axis] = item.global_offset[axis] + item.group_id[axis] * size[axis] + item.local_id[axis];
  }
  return item;
}

std::optional<Value> PoclKernels::lower_variable(Stage& stage, const FrameVariable& variable) const {
  const Module& module = *stage.place().module;
  if (const auto* reader = variable.read.target<StaticReader>()) {
    const PoclStatic& source = *reader->source;
    if (source.address) return stage.in_memory(*variable.type, module.loaded_at(*source.address));
    if (!source.argument) return std::nullopt;
    return stage.in_memory(*variable.type, load(load(predicate::register_bytes(raw(x86::kept(x86::kRdi))) +
                                                     8 * *source.argument)));
  }
  const Variable* source = variable.source.variable;
  const PoclLayout* layout = layout_of(module, stage.place().function);
  const std::optional<VariableSlot> where =
      source && layout && layout->is_known() ? slot_of(*source, *stage.place().function) : std::nullopt;
  if (!where || where->loads != 0) return std::nullopt;
  return stage.in_memory(
      *variable.type,
      address_of(where->slot) + layout->lower_index(stage) * layout->stride_of(*source, *variable.type));
}

Value PoclKernels::read_element(const VariableRef& source, const Type& element, const Frame& frame,
                                const Viewpoint& viewpoint) const {
  const Function& kernel = *frame.place().function;
  const PoclLayout& layout = *layout_of(*source.module, &kernel);
  const std::optional<VariableSlot> where = slot_of(*source.variable, kernel);
  const auto array =
      layout.is_known() && where && where->loads == 0 ? address_of(where->slot, frame) : std::nullopt;
  if (!array) return Value::optimized_out(element, viewpoint);
  const std::optional<std::uint64_t> index = layout.current_index(frame);
  if (!index) return Value::absent(element, "between work-items", viewpoint);
  return Value::at(element, generic_address(*array + *index * layout.stride_of(*source.variable, element)),
                   viewpoint);
}

void PoclKernels::edit_variables(const LookupContext& place, std::vector<FrameVariable>& variables) const {
  const Module& module = *place.module;
  for (FrameVariable& variable : variables) variable.name = std::string(without_pocl_prefix(variable.name));
  const Dim3 size = parse_pocl_path(module)->local_size;
  const PoclLayout* layout =
      layout_of(module, module.function_at(module.loaded_at(place.scope->function_scope().entry)));
  bool has_arrays = false;
  for (FrameVariable& variable : variables) {
    if (!variable.source.variable) return;
    const Type* element =
        !layout || size == Dim3{1, 1, 1} ? nullptr : element_type(*variable.source.variable, size);
    if (!element && layout && !layout->is_known()) {
      // The debug information has only the first work-item's.
      variable.read = [type = variable.type](const Frame&, const Viewpoint& viewpoint) {
        return Value::absent(*type, "work-item not known", viewpoint);
      };
    }
    if (!element) continue;
    has_arrays = true;
    variable.type = element;
    variable.read = [this, element, source = variable.source](const Frame& frame,
                                                              const Viewpoint& viewpoint) {
      return read_element(source, *element, frame, viewpoint);
    };
  }
  if (has_arrays) restore_declarations(place.scope->function_scope(), *layout, variables);
  add_statics(module, *place.scope, variables);
}

Value PoclKernels::StaticReader::operator()(const Frame& /*frame*/, const Viewpoint& viewpoint) const {
  const Type& type = *source->variable->type;
  if (source->address)
    return Value::at(type, generic_address(module->loaded_at(*source->address)), viewpoint);
  const std::optional<Group> group =
      viewpoint.target() ? group_of(*viewpoint.target(), viewpoint.lane(), *module) : std::nullopt;
  if (!source->argument || !group) return Value::optimized_out(type, viewpoint);
  const auto cell = viewpoint.read<std::uint64_t>(generic_address(group->arguments + 8 * *source->argument));
  return Value::at(type, generic_address(viewpoint.read<std::uint64_t>(generic_address(cell))), viewpoint);
}

void PoclKernels::add_statics(const Module& module, const Scope& scope,
                              std::vector<FrameVariable>& variables) const {
  const std::optional<Symbol> code = kernel_symbol(module), entry = kernel_symbol(module, "_workgroup");
  const Function* kernel = code && entry ? module.function_at(code->address) : nullptr;
  if (!kernel || !kernel->scope()) return;
  const auto [statics, is_new] = statics_.try_emplace(kernel);
  if (is_new) {
    const std::vector<const Variable*>& own = kernel->scope()->variables();
    const auto parameters = std::count_if(own.begin(), own.end(), [&](const Variable* each) {
      return layout_of(module, kernel)->is_parameter(*each);
    });
    statics->second = find_statics(module, *kernel, *entry, static_cast<std::uint64_t>(parameters));
  }
  for (const PoclStatic& each : statics->second) {
    if (each.is_in_kernel && scope.function != kernel) continue;
    variables.push_back({std::string(without_pocl_prefix(each.variable->name)),
                         each.variable->type,
                         {},
                         false,
                         each.is_in_kernel,
                         StaticReader{&each, &module}});
  }
}

bool PoclKernels::may_lack_result(const Frame& frame) {
  const Frame* caller = frame.kind() == FrameKind::Physical && frame.function() ? frame.caller() : nullptr;
  if (!caller || caller->place().module != frame.place().module || !caller->place().function) return false;
  const Type& type = frame.function()->type()->target();
  if (type.resolved().kind() == TypeKind::Void || x86::place_result(type).is_in_memory) return false;

  const Module& module = *caller->place().module;
  const FunctionCode code(module, *caller->place().function);
  std::vector<Register> homes{x86::kRax, x86::xmm(0)};
  for (std::size_t n = code.index_of(module.file_address(caller->pc())).value_or(code.size());
       n < code.size(); ++n) {
    const x86::Operation& operation = code[n].operation;
    if (operation.instruction.kind != InstructionKind::Other) break;
    const auto is_home = [&](std::optional<Register> id) {
      return std::count(homes.begin(), homes.end(), id) != 0;
    };
    // `xor %eax,%eax` reads nothing.
    const bool clears = contains(operation.mnemonic, "xor");
    for (const x86::Operand& each : operation.operands)
      if (!clears && (each.is_read || each.kind == x86::Operand::Kind::Memory) &&
          (is_home(each.base) || is_home(each.vector)))
        return false;
    for (const x86::Operand& each : operation.operands)
      if (each.is_written && each.kind == x86::Operand::Kind::Register)
        std::erase(homes, each.base ? each.base : each.vector);
  }
  return true;
}

void PoclKernels::refine(const LocationSpec& spec, const Module& module, Resolution& resolution) const {
  if (spec.kind == LocationSpec::Kind::Function && resolution.locations.empty()) {
    LocationSpec renamed = spec;
    renamed.function.insert(0, kPoclRenamedPrefix);
    resolution = resolve(renamed, module);
  }
  std::map<Pc, CodeLocation> refined;
  for (const CodeLocation& location : resolution.locations) {
    // A module has only one of a program's kernels, so a line before a function may well be in another.
    const Function* function = location.scope ? location.scope->function : location.function;
    if (resolution.slid && function && function->declaration.line > spec.line) continue;
    const PoclLayout* layout = layout_of(module, location.function);
    if (!layout) {
      refined.emplace(location.pc, location);
      continue;
    }
    for (const FileAddress start :
         layout->starts_of_line(module.file_address(location.pc), *location.function)) {
      CodeLocation copy = location;
      copy.pc = module.loaded_at(start);
      if (copy.pc != location.pc)
        copy.scope = &location.function->scope()->innermost_at(start).function_scope();
      refined.emplace(copy.pc, copy);
    }
  }
  resolution.locations.clear();
  for (const auto& [pc, location] : refined) resolution.locations.push_back(location);
}

}  // namespace lanedb::opencl
