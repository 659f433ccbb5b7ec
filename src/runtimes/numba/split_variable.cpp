#include "runtimes/numba/split_variable.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "runtimes/numba/assignments.h"
#include "runtimes/numba/lost_types.h"
#include "runtimes/numba/numba_type.h"
#include "stack/stack.h"
#include "values/variables.h"

namespace lanedb::numba {
namespace {

constexpr std::uint32_t kSpirvMagic = 0x07230203;

// Whether it may own memory. The dummy pointer of None owns none, and a record's belongs to its array.
bool has_pointers(const Type& type) {
  if (type.kind() == TypeKind::Array) return has_pointers(type.target());
  return std::any_of(type.members().begin(), type.members().end(), [](const Member& member) {
    return member.type->kind() == TypeKind::Pointer || has_pointers(*member.type);
  });
}

bool is_zero(const Value& value) {
  if (value.is_partly_absent() || value.is_wholly_absent()) return false;
  const ByteView bytes = value.bytes();
  return std::all_of(bytes.begin(), bytes.end(), [](std::uint8_t byte) { return byte == 0; });
}

// numba-dpex's arrays keep the type that they have.
const Type& python_type(const Variable& variable, const CompiledFunction* function) {
  if (const NumbaType* known = numba_type_of_variable(*variable.type)) return *known->type;
  if (!is_dummy(*variable.type)) return *variable.type;
  return *parse_numba_type(function && is_none(variable, *function) ? "none" : "constant")->type;
}

bool is_constant_zero(const LocationProgram& program) {
  return !program.empty() && std::all_of(program.begin(), program.end(), [](const Operation& operation) {
    if (operation.op == Op::Literal)
      return std::all_of(operation.bytes.begin(), operation.bytes.end(),
                         [](std::uint8_t byte) { return byte == 0; });
    return operation.op == Op::StackValue || operation.op == Op::Piece ||
           (operation.op == Op::Constant && operation.a == 0);
  });
}

bool is_always_zero(const Variable& variable) {
  const Location& location = variable.location();
  return (!location.entries.empty() || is_constant_zero(location.otherwise)) &&
         std::all_of(location.entries.begin(), location.entries.end(),
                     [](const Location::Entry& entry) { return is_constant_zero(entry.program); });
}

}  // namespace

SplitVariable::SplitVariable(const CompiledFunction* function, const std::vector<VariableRef>& versions)
    : function_(function), module_(versions.front().module) {
  for (const VariableRef& version : versions) {
    Variable& copy = versions_.emplace_back(*version.variable);
    copy.type = &python_type(copy, function);
  }
}

SplitVariable::SplitVariable(const CompiledFunction& function, const std::vector<Place>& places)
    : function_(&function), module_(&function.module()) {
  for (const Place place : places) {
    Variable& version = versions_.emplace_back(Variable{.type = int64_type().type});
    version.location.set(
        {{}, {{Op::RegisterValue, raw(place.base), static_cast<std::uint64_t>(place.offset)}}});
  }
}

const SlotFlow* SplitVariable::flow() {
  if (std::exchange(has_looked_for_flow_, true) || !function_ || !function_->traffic()) return flow_.get();
  // An argument that is assigned to can be described twice, the second time with no place.
  if (std::any_of(versions_.begin(), versions_.end(),
                  [this](const Variable& version) { return function_->place_of(version); }))
    std::erase_if(versions_, [this](const Variable& version) { return !function_->place_of(version); });
  std::vector<Slot> slots;
  for (const Variable& version : versions_) {
    const std::optional<Place> place = function_->place_of(version);
    if (!place || version.type->size() == 0) return nullptr;
    slots.push_back({{*place, static_cast<std::int64_t>(version.type->size())},
                     version.type,
                     version.declaration.line,
                     version.is_parameter,
                     has_pointers(*version.type),
                     version.type->kind() == TypeKind::Bool});
  }
  flow_ = function_->follow(std::move(slots));
  return flow_.get();
}

Value SplitVariable::read_version(std::size_t index, const Frame& frame, const Viewpoint& viewpoint) const {
  return read_variable({module_, &versions_[index]}, frame, viewpoint);
}

Value SplitVariable::read_remnant(const Remnant& remnant, const Frame& frame,
                                  const Viewpoint& viewpoint) const {
  const Type& type = *versions_[remnant.slot].type;
  Bytes bytes(type.size());
  for (const Remnant::Part& part : remnant.parts) {
    const std::optional<Bytes> base = part.constant ? Bytes{} : frame.read_register(part.copies.front().base);
    if (!base || part.offset < 0 || part.offset + part.size > std::ssize(bytes))
      return Value::optimized_out(type, viewpoint);
    const MutableByteView into = MutableByteView(bytes).subspan(part.offset, part.size);
    if (part.constant) {
      std::copy_n(view_of(*part.constant).begin(), std::min(into.size(), sizeof *part.constant),
                  into.begin());
    } else {
      viewpoint.read(generic_address(load<std::uint64_t>(*base) + part.copies.front().offset), into);
      if (part.is_low_bit) into[0] &= 1;
    }
  }
  return Value::of(type, std::move(bytes), viewpoint);
}

Value SplitVariable::read_slots(const Whereabouts& where, const Frame& frame,
                                const Viewpoint& viewpoint) const {
  if (where.is_unassigned) return Value::absent(declared_type(), "not yet assigned", viewpoint);
  std::vector<Value> holders;
  for (const std::size_t slot : where.holders) holders.push_back(read_version(slot, frame, viewpoint));
  for (const std::size_t slot : where.candidates)
    if (Value value = read_version(slot, frame, viewpoint); !is_zero(value))
      holders.push_back(std::move(value));
  if (holders.empty() && where.if_all_zero)
    holders.push_back(read_version(*where.if_all_zero, frame, viewpoint));
  if (holders.empty())
    return where.remnant && !function_->has_been_edited ? read_remnant(*where.remnant, frame, viewpoint)
                                                        : Value::optimized_out(declared_type(), viewpoint);
  return first_of(holders, viewpoint);
}

// The reader of SPIR-V gives a version a location only where it is current.
Value SplitVariable::read_located(const Frame& frame, const Viewpoint& viewpoint) const {
  std::vector<Value> holders;
  for (std::size_t i = 0; i < versions_.size(); ++i)
    if (Value value = read_version(i, frame, viewpoint); !value.is_wholly_absent())
      holders.push_back(std::move(value));
  std::stable_partition(holders.begin(), holders.end(),
                        [](const Value& value) { return value.address().has_value(); });
  return holders.empty() ? Value::optimized_out(declared_type(), viewpoint) : first_of(holders, viewpoint);
}

Value SplitVariable::first_of(const std::vector<Value>& holders, const Viewpoint& viewpoint) const {
  // The program may go on with any of the copies, so an assignment goes to all.
  std::vector<Address> addresses;
  for (const Value& holder : holders)
    if (holder.address() && &holder.type() == &holders.front().type()) addresses.push_back(*holder.address());
  if (addresses.empty()) return holders.front();
  return holders.front().stored_by([function = function_, addresses, viewpoint](
                                       std::uint64_t bit_offset, std::uint64_t bit_size, ByteView bytes) {
    if (function) function->has_been_edited = true;
    for (const Address address : addresses)
      viewpoint.write(address + bit_offset / 8, bytes.first(bit_size / 8));
  });
}

// For a GPU's own code, which is not followed. A version that holds zero may have been cleared or may be
// current, and one that is optimised out may be current too. So a value is shown only if none of the latter
// has been assigned between its own line and this one.
Value SplitVariable::read_by_lines(const Frame& frame, const Viewpoint& viewpoint) const {
  const int here = frame.place().line ? frame.place().line->line : 0;
  const auto line_of = [this](std::size_t i) { return versions_[i].declaration.line; };
  std::vector<std::size_t> order;  // of those above this line, the nearest first; then those below it
  for (std::size_t i = versions_.size(); i-- > 0;) order.push_back(i);
  const auto distance = [&](std::size_t i) {
    return std::pair(line_of(i) >= here && !versions_[i].is_parameter, -line_of(i));
  };
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return distance(a) < distance(b); });
  std::vector<Value> known;
  bool is_in_doubt = false;
  for (const std::size_t i : order) {
    const Value value = read_version(i, frame, viewpoint);
    const bool is_cleared = is_zero(value) && versions_.size() > 1;
    if (!is_cleared && !value.is_wholly_absent()) known.push_back(value);
    if (known.empty() && !distance(i).first && (!is_cleared || is_always_zero(versions_[i])))
      is_in_doubt = true;
    if (known.empty() && i == order.back()) return read_version(order.front(), frame, viewpoint);
  }
  return known.empty() || is_in_doubt ? Value::optimized_out(declared_type(), viewpoint) : known.front();
}

// Each assignment has a version, which is declared on its line. So is one that merges several, on the line of
// the first of them, but that has a higher number.
std::optional<std::size_t> SplitVariable::version_at(int line) const {
  const Origin* origin = function_ ? &function_->origin() : nullptr;
  const PythonSource::Definition* definition =
      origin && origin->source && !origin->loop ? origin->source->definition_at(line) : nullptr;
  const Variable& first = versions_.front();
  if (!definition || definition->first_line != origin->first_line) {
    const bool is_plain = versions_.size() == 1 && (first.is_parameter || first.declaration.line < line);
    return is_plain ? std::optional<std::size_t>(0) : std::nullopt;
  }
  const std::string name = first.name.substr(0, first.name.find('$'));
  const Assignments assignments(*origin->source, *definition, name);
  const auto rank = [this](std::size_t i) {
    return std::tuple(!versions_[i].is_parameter, versions_[i].name.size(), versions_[i].name);
  };
  std::vector<std::size_t> order(versions_.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return rank(a) < rank(b); });
  std::map<int, std::size_t> assigned;
  std::vector<std::size_t> merged;
  for (const std::size_t i : order) {
    const int statement = assignments.statement_at(versions_[i].declaration.line);
    const bool is_own = std::count(assignments.lines().begin(), assignments.lines().end(), statement) != 0;
    if (versions_[i].is_parameter) {
      assigned.emplace(definition->def_line, i);
    } else if (!is_own || !assigned.emplace(statement, i).second) {
      merged.push_back(i);
    }
  }
  const int last = assignments.last_before(line);
  if (assigned.contains(last)) return assigned[last];
  // The optimiser does not keep a merged value up to date once it has no further use.
  const bool is_merged = last == Assignments::kSeveral && merged.size() == 1 &&
                         assignments.merges_once(assigned.contains(definition->def_line)) &&
                         origin->source->mentions(name, line, definition->last_line);
  return is_merged ? std::optional(merged.front()) : std::nullopt;
}

// The optimiser lets a version hold its value before its line is reached and after the next has taken over,
// so only the source can tell which is current.
Value SplitVariable::read_by_source(const Frame& frame, const Viewpoint& viewpoint) const {
  const std::optional<std::size_t> version = version_at(frame.place().line ? frame.place().line->line : 0);
  if (!version || may_be_cleared(*version, frame.lookup_pc()))
    return Value::optimized_out(declared_type(), viewpoint);
  return read_version(*version, frame, viewpoint);
}

// Numba zeroes what it has finished with.
bool SplitVariable::may_be_cleared(std::size_t version, Pc pc) const {
  return is_constant_zero(versions_[version].location().at(module_->file_address(pc)));
}

bool SplitVariable::is_spirv() const {
  const std::shared_ptr<const Bytes>& image = module_->image().contents;
  return module_->kind() == ModuleKind::Device && image && load<std::uint32_t>(*image) == kSpirvMagic;
}

Value SplitVariable::read(const Frame& frame, const Viewpoint& viewpoint) {
  if (is_spirv()) return with_lost_type(read_located(frame, viewpoint), frame);
  if (module_->kind() == ModuleKind::Device) return with_lost_type(read_by_lines(frame, viewpoint), frame);
  if (!flow()) return with_lost_type(read_by_source(frame, viewpoint), frame);
  const auto [known, is_new] = by_pc_.try_emplace(frame.lookup_pc());
  if (is_new) known->second = flow_->at(frame.lookup_pc());
  return with_lost_type(read_slots(known->second, frame, viewpoint), frame);
}

}  // namespace lanedb::numba
