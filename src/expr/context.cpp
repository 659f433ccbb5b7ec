#include "expr/context.h"

#include "base/error.h"
#include "stack/stack.h"
#include "values/parts.h"

namespace lanedb {

std::size_t ValueStore::record(const Value& value, std::uint64_t max_value_size) {
  history_.push_back(value.snapshot(max_value_size));
  return history_.size();
}

Value ValueStore::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? Value() : found->second;
}

void ValueStore::set_variable(std::string_view name, const Value& value) {
  const Value object = referent(value);
  object.fetch();
  variables_.insert_or_assign(std::string(name), object.snapshot());
}

LookupContext EvalContext::place() {
  const Frame* current = frame();
  return current ? current->context() : LookupContext{};
}

Bytes EvalContext::call(Pc /*function*/, const Type& /*result*/,
                        std::span<const CallArgument> /*arguments*/) {
  throw Error(ErrorKind::Usage, "You can't do that without a process to debug.");
}

void check_index(const Value& object, std::int64_t index, std::uint64_t size) {
  if (static_cast<std::uint64_t>(index) >= size && !object.viewpoint().is_type_only())
    throw Error(ErrorKind::Usage, "Index {} is out of range: the size is {}.", index, size);
}

}  // namespace lanedb
