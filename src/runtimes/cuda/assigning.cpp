#include "runtimes/cuda/assigning.h"

#include "base/error.h"
#include "stack/stack.h"
#include "values/variables.h"

namespace lanedb::cuda {
namespace {

using Home = cubin::Followed::Home;

Value value_at(const Module* module, const Home& home, const Type& type, const Frame& frame,
               const Viewpoint& viewpoint) {
  Variable place{.type = &type};
  place.location.set({{}, home.program});
  return read_variable({module, &place}, frame, viewpoint);
}

// A narrow number fills its register.
void store(const Module* module, const Home& home, const Type& type, ByteView bytes, const Frame& frame,
           const Viewpoint& viewpoint) {
  const bool is_negative = type.resolved().is_signed() && !bytes.empty() && bytes.back() >= 0x80;
  Bytes wide(bytes.begin(), bytes.end());
  wide.resize(home.size, is_negative ? 0xff : 0);
  value_at(module, home, array_of(builtin_type(BuiltinType::Char), home.size), frame, viewpoint).assign(wide);
}

std::optional<std::vector<Home>> homes_of(const VariableRef& source, Pc pc) {
  const cubin::Cubin* cubin = cubin::cubin_of(*source.module);
  const cubin::Code* code = cubin ? cubin->function_at(pc) : nullptr;
  if (!code) return std::nullopt;
  const auto [first, last] = cubin->descriptions(*code).equal_range(source.variable->name);
  for (auto entry = first; entry != last; ++entry) {
    if (entry->second.variable != source.variable) continue;
    if (const std::optional<cubin::Followed> followed = cubin::follow(*cubin, *code, entry->second))
      return followed->homes(pc, source.variable->type->size());
  }
  return std::nullopt;
}

}  // namespace

Value Assignable::make(const Value& value, const Frame& frame) const {
  const Viewpoint& viewpoint = value.viewpoint();
  const Altered::key_type key = {viewpoint.lane().thread, viewpoint.lane().lane, function, name};
  Value now = value;
  if (const auto known = altered->contains(key) ? homes(frame.lookup_pc()) : std::nullopt) {
    now = known->empty() ? Value::optimized_out(value.type(), viewpoint)
                         : value_at(module, known->front(), value.type(), frame, viewpoint);
  }
  if (now.is_wholly_absent()) return now;
  return now.stored_by([self = *this, now, key, id = frame.id().physical()](std::uint64_t, std::uint64_t bits,
                                                                            ByteView bytes) {
    const Viewpoint& view = now.viewpoint();
    Stack stack(*view.target(), view.modules(), view.lane());
    const Frame* own = stack.find(id);
    if (!own) throw Error(ErrorKind::Usage, "Value being assigned to is no longer active.");
    const std::optional<std::vector<Home>> places = self.homes(own->lookup_pc());
    if (!places && bits == 8 * now.size()) {
      now.assign(bytes);
      return;
    }
    if (!places || places->empty() || bits != 8 * now.size())
      throw Error(
          ErrorKind::Unsupported,
          "Cannot assign to `{}' here: the kernel has it only as a constant, or as a copy of another value.",
          self.name);
    for (const Home& home : *places) store(self.module, home, now.type(), bytes, *own, view);
    self.altered->insert(key);
  });
}

bool CxxReader::fits(const FrameVariable& variable) {
  if (variable.read || !variable.source.variable || !variable.source.scope) return false;
  const Type& type = variable.source.variable->type->resolved();
  return type.size() <= 8 && (type.kind() == TypeKind::Bool || type.kind() == TypeKind::Char ||
                              type.kind() == TypeKind::Integer || type.kind() == TypeKind::Enum ||
                              type.kind() == TypeKind::Float || type.kind() == TypeKind::Pointer);
}

Value CxxReader::operator()(const Frame& frame, const Viewpoint& viewpoint) const {
  Value value = read_variable(source, frame, viewpoint);
  // A spilled register has an address too, but comes from a list.
  if (value.address() && value.address()->space != Space::Parameter &&
      source.variable->location().entries.empty())
    return value;
  return Assignable{source.module, source.scope->function, source.variable->name, altered,
                    [variable = source](Pc pc) { return homes_of(variable, pc); }}
      .make(value, frame);
}

}  // namespace lanedb::cuda
