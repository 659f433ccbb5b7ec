#include "runtimes/cuda/numba_variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "runtimes/cuda/numba_assignments.h"
#include "runtimes/numba/mangling.h"
#include "runtimes/numba/numba_type.h"
#include "runtimes/numba/python_source.h"
#include "stack/stack.h"
#include "symbols/cubin/assignments.h"
#include "symbols/cubin/locations.h"
#include "values/variables.h"

namespace lanedb::cuda {
namespace {

using cubin::Assignment;
using cubin::Whereabouts;

// The offset from %SP of a variable in memory, which is given as the frame base, plus that of %SP, plus this.
std::optional<std::uint64_t> slot_of(const Location& location) {
  const LocationProgram& program = location.otherwise;
  const bool is_slot = program.size() == 3 && program[0].op == Op::FrameBase && program[1].op == Op::Constant;
  return is_slot ? std::optional(program[1].a) : std::nullopt;
}

bool is_number(const Type& type) {
  const TypeKind kind = type.resolved().kind();
  return kind == TypeKind::Bool || kind == TypeKind::Integer || kind == TypeKind::Char ||
         kind == TypeKind::Float;
}

// A variable that has several types is a union of them, with nothing to say which it has now.
bool is_union_of_numbers(const Type& type) {
  const auto& members = type.members();
  return type.kind() == TypeKind::Union &&
         std::all_of(members.begin(), members.end(),
                     [](const Member& member) { return is_number(*member.type); });
}

// Numba passes each of them as a parameter of its own.
std::uint64_t count_scalars(const Type& type) {
  if (type.kind() == TypeKind::Array)
    return type.target().size() == 0 ? 0 : type.size() / type.target().size() * count_scalars(type.target());
  std::uint64_t count = type.is_record() ? 0 : 1;
  for (const Member& member : type.members()) count += count_scalars(*member.type);
  return count;
}

const Type& python_type(const Type& type) {
  const numba::NumbaType* known = numba::numba_type_of_variable(type);
  return known ? *known->type : type;
}

// Null if several of a union's types would do.
const Type* number_type(const Type* declared, bool is_float, std::uint64_t size) {
  const auto fits = [&](const Type& type) {
    return type.size() == size && (type.resolved().kind() == TypeKind::Float) == is_float;
  };
  if (declared && declared->kind() == TypeKind::Union) {
    const Type* found = nullptr;
    for (const Member& member : declared->members())
      if (fits(*member.type) && std::exchange(found, &python_type(*member.type))) return nullptr;
    if (found) return found;
  } else if (declared && fits(*declared)) {
    return &python_type(*declared);
  }
  const numba::NumbaType* named =
      numba::parse_numba_type(size == 1 ? "bool" : fmt::format("{}{}", is_float ? "float" : "int", 8 * size));
  return named ? named->type : nullptr;
}

// One type that a variable can have, and where the parts of such a value are.
struct Form {
  struct Part {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::set<cubin::HolderId> own;
    Whereabouts whereabouts;
  };

  const Type* type = nullptr;  // null for a record, which keeps the type that it is shown with
  std::vector<Part> parts;     // ascending
  std::optional<std::uint64_t> slot;
};

}  // namespace

class NumbaFunction {
 public:
  NumbaFunction(const Module& module, const Function& function, const cubin::Cubin& cubin,
                const cubin::Code& code)
      : cubin_(cubin), function_(code), code_{*cubin.flow_of(code)} {
    code_.is_kernel = code.is_kernel;
    read_source(function.declaration);
    find_lines(module);
    std::uint64_t ordinal = code.is_kernel ? 0 : 1;  // after the pointer to the result
    for (const Variable* variable : function.scope()->variables()) {
      if (variable->is_parameter) {
        code_.ordinals.emplace(variable->name, ordinal);
        ordinal += count_scalars(*variable->type);
      }
      declared_.emplace(variable->name, variable->type);
      if (!slot_of(variable->location())) continue;
      depot_ = static_cast<std::int64_t>(variable->location().otherwise.front().a);
      code_.in_memory.insert(variable->name);
    }
    if (ordinal != cubin.ptx_of(code)->parameter_count()) code_.ordinals.clear();
    for (const auto& entry : code_.statements)
      for (const std::string& name : entry.second.assigned)
        if (!declared_.contains(name)) undeclared_.insert(name);
  }

  // Those that the source assigns, and the debug information does not have.
  const std::set<std::string>& undeclared() const { return undeclared_; }

  // `shown` is the type that it would be shown with.
  const Variable& at(const std::string& name, const Type& shown, Pc pc) {
    const auto [entry, is_new] =
        placed_.try_emplace({name, &shown, pc}, Variable{.name = name, .type = &shown});
    if (!is_new) return entry->second;
    if (!forms_.contains(name)) forms_.emplace(name, follow(name));
    if (is_union_of_numbers(shown)) entry->second.type = shown.members().front().type;
    for (const Form& form : forms_.at(name)) {
      LocationProgram program = place(form, pc);
      if (program.empty()) continue;
      entry->second.type = form.type ? form.type : &shown;
      entry->second.location.set({{}, std::move(program)});
    }
    return entry->second;
  }

  // Of a number, once at() has been asked for it.
  std::vector<cubin::Followed::Home> homes(const std::string& name, Pc pc) const {
    for (const Form& form : forms_.at(name)) {
      if (form.slot || place(form, pc).empty()) continue;
      const Form::Part& part = form.parts.front();
      return cubin::Followed{{cubin_, function_, part.own, depot_}, part.whereabouts}.homes(pc, part.size);
    }
    return {};
  }

 private:
  // Code with no line belongs to the statement before it in its block, or else to the one after it.
  void find_lines(const Module& module) {
    std::vector<int>& lines = code_.lines;
    for (const cubin::Flow::Step& step : code_.flow.steps()) {
      const std::optional<LineInfo> row =
          step.code.begin < step.code.end ? module.line_at(step.code.end - 1) : std::nullopt;
      const auto after = code_.statements.upper_bound(row ? row->line : 0);
      lines.push_back(!row || row->is_generated           ? 0
                      : after != code_.statements.begin() ? std::prev(after)->first
                                                          : row->line);
    }
    int line = 0;
    for (const cubin::Flow::Block& block : code_.flow.blocks()) {
      const std::span<int> own = std::span(lines).subspan(block.begin, block.end - block.begin);
      if (const auto first = std::find_if(own.begin(), own.end(), [](int one) { return one != 0; });
          first != own.end())
        line = *first;
      for (int& one : own) line = one = one != 0 ? one : line;
    }
  }

  void read_source(const SourceLine& declared) {
    const auto source = declared.file ? numba::PythonSource::read(declared.file->path) : std::nullopt;
    const numba::PythonSource::Definition* definition =
        source ? source->definition_at(declared.line) : nullptr;
    if (definition)
      code_.statements =
          python_statements(*source, source->statement_end(definition->def_line) + 1, definition->last_line);
  }

  std::vector<Form> follow(const std::string& name) const {
    const auto declared = declared_.find(name);
    const Type* type = declared != declared_.end() ? declared->second : nullptr;
    std::vector<cubin::Description> descriptions;
    const auto [first, last] = cubin_.descriptions(function_).equal_range(name);
    for (auto entry = first; entry != last; ++entry) {
      const std::optional<std::uint64_t> slot = slot_of(entry->second.location);
      if (slot && type)
        return is_number(*type) || is_union_of_numbers(*type) ? follow_number(name, *type, *slot)
                                                              : follow_record(name, *type, *slot);
      descriptions.push_back(entry->second);
    }
    std::vector<Assignment> found = find_assignments(code_, name, type, descriptions);
    Form form;
    std::set<cubin::HolderId> own;
    for (const Assignment& one : found)
      if (one.holder) own.insert(*one.holder);
    cubin::add_joins(code_.flow, own);
    if (own.empty() || (type && type->size() > 8)) return {};
    const cubin::Holder any = code_.flow.holder(*own.begin());
    const auto differs = [&](cubin::HolderId id) {
      return code_.flow.holder(id).size != any.size || code_.flow.holder(id).is_float() != any.is_float();
    };
    if (!type && std::any_of(own.begin(), own.end(), differs)) return {};
    if (!type) form.type = number_type(nullptr, any.is_float(), any.size);
    add_lost_assignments(code_, name, found);
    form.parts.push_back(
        {0, type ? type->size() : any.size, own, {code_.flow, found, Whereabouts::Scope::Frame}});
    return {form};
  }

  // With the stores that `wanted` accepts. The others may be alternatives, after which the value is another.
  Whereabouts follow_stores(const std::string& name, const std::vector<Store>& stores, bool are_alternatives,
                            const std::function<bool(const Store&)>& wanted,
                            std::vector<Assignment> found = {}) const {
    for (const Store& store : stores)
      if (wanted(store)) found.push_back({store.step, true, store.slot});
    add_lost_assignments(code_, name, found);
    for (const Store& store : stores)
      if (are_alternatives && !wanted(store)) found.push_back({store.step, true, std::nullopt});
    return {code_.flow, found, Whereabouts::Scope::Frame};
  }

  std::vector<Form> follow_number(const std::string& name, const Type& declared, std::uint64_t slot) const {
    const std::vector<Store> stores = find_stores(code_, slot, 1, true);
    std::vector<Form> forms;
    std::set<std::pair<cubin::HolderId, bool>> seen;
    for (const Store& store : stores) {
      const std::uint64_t size = code_.flow.holder(store.slot).size;
      const Type* type = number_type(&declared, store.is_float, size);
      if (!type || !seen.emplace(store.slot, store.is_float).second) continue;
      forms.push_back({type});
      forms.back().parts.push_back(
          {0, size, {store.slot}, follow_stores(name, stores, true, [&](const Store& other) {
             return other.slot == store.slot && other.is_float == store.is_float;
           })});
    }
    return forms;
  }

  std::vector<Form> follow_record(const std::string& name, const Type& declared, std::uint64_t slot) const {
    const std::vector<Store> stores = find_stores(code_, slot, declared.size(), false);
    std::map<std::uint64_t, cubin::HolderId> by_offset;
    for (const Store& store : stores)
      by_offset.emplace(code_.flow.holder(store.slot).number - slot, store.slot);
    Form form{.slot = slot};
    std::vector<std::uint64_t> offsets;
    offsets.reserve(by_offset.size());
    for (const auto& entry : by_offset) offsets.push_back(entry.first);
    const std::vector<std::vector<Assignment>> later = find_later_records(code_, name, stores, offsets);
    for (const auto& entry : by_offset) {
      const auto is_part = [&](const Store& store) { return store.slot == entry.second; };
      form.parts.push_back({entry.first,
                            code_.flow.holder(entry.second).size,
                            {entry.second},
                            follow_stores(name, stores, false, is_part, later[form.parts.size()])});
    }
    return {form};
  }

  // Empty unless every part is to be had.
  LocationProgram place(const Form& form, Pc pc) const {
    LocationProgram program;
    std::uint64_t done = 0;
    bool is_in_own_slot = true;
    for (const Form::Part& part : form.parts) {
      const LocationProgram piece =
          cubin::Storage{cubin_, function_, part.own, depot_}.place(part.whereabouts.at(pc), part.size, pc);
      if (!form.slot || piece.empty()) return piece;
      if (part.offset < done) continue;
      is_in_own_slot =
          is_in_own_slot && piece.size() == 1 && piece.front().a == *depot_ + *form.slot + part.offset;
      if (part.offset > done)
        program.insert(program.end(),
                       {{Op::Constant}, {Op::StackValue}, {Op::Piece, 8 * (part.offset - done)}});
      program.insert(program.end(), piece.begin(), piece.end());
      if (program.back().op != Op::Piece) program.push_back({Op::Piece, 8 * part.size});
      done = part.offset + part.size;
    }
    return is_in_own_slot && done > 0 ? LocationProgram{{Op::FrameBase, *depot_ + *form.slot}} : program;
  }

  const cubin::Cubin& cubin_;
  const cubin::Code& function_;
  NumbaCode code_;
  std::optional<std::int64_t> depot_;
  std::map<std::string, const Type*> declared_;
  std::set<std::string> undeclared_;
  std::map<std::string, std::vector<Form>> forms_;
  std::map<std::tuple<std::string, const Type*, Pc>, Variable> placed_;
};

std::shared_ptr<NumbaFunction> NumbaVariables::function_at(const LookupContext& place) {
  if (!place.module || !place.scope || place.scope->inline_depth() > 0) return nullptr;
  const Function& function = *place.scope->function;
  const auto [entry, is_new] = functions_.try_emplace(&function);
  const cubin::Cubin* cubin =
      is_new && numba::is_numba_function(function) ? cubin::cubin_of(*place.module) : nullptr;
  const cubin::Code* code = cubin ? cubin->function_at(raw(function.entry)) : nullptr;
  if (code && cubin->flow_of(*code))
    entry->second = std::make_shared<NumbaFunction>(*place.module, function, *cubin, *code);
  return entry->second;
}

void NumbaVariables::edit(const LookupContext& place, std::vector<FrameVariable>& variables,
                          const std::shared_ptr<Altered>& altered) {
  const std::shared_ptr<NumbaFunction> function = function_at(place);
  if (!function) return;
  const std::set<std::string>& undeclared = function->undeclared();
  for (const std::string& name : undeclared) {
    if (std::none_of(variables.begin(), variables.end(),
                     [&](const FrameVariable& known) { return known.name == name; }))
      variables.push_back({name, numba::int64_type().type});
  }
  for (FrameVariable& variable : variables) {
    const bool is_declared =
        variable.source.variable && variable.source.scope == &place.scope->function_scope();
    // None and the like have no bytes to follow.
    if (is_declared ? variable.type->size() == 0 || variable.type->name() == "constant"
                    : !undeclared.contains(variable.name))
      continue;
    const Type* type = is_declared ? variable.type : numba::int64_type().type;
    variable.read = NumbaReader{function, place.module, place.scope, variable.name, type, altered};
  }
}

VariableRef NumbaReader::at(Pc pc) const {
  return {module, &function->at(name, *type, pc), scope};
}

Value NumbaReader::operator()(const Frame& frame, const Viewpoint& viewpoint) const {
  Value value = read_variable(at(frame.lookup_pc()), frame, viewpoint);
  if (!is_number(value.type())) return value;
  return Assignable{module, scope->function, name, altered,
                    [*this](Pc pc) { return std::optional(function->homes(name, pc)); }}
      .make(value, frame);
}

}  // namespace lanedb::cuda
