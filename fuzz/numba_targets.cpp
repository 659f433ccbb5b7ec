// The names that Numba gives to types and functions.
#include "base/text.h"
#include "fuzz/target.h"
#include "runtimes/numba/mangling.h"
#include "runtimes/numba/numba_type.h"
#include "runtimes/numba/printers.h"

namespace lanedb::fuzz {
namespace {

void use_type(const numba::NumbaType& type, std::string_view name) {
  for (const numba::Field& field : type.fields)
    require(field.offset <= type.size() && field.type->size() <= type.size() - field.offset,
            "a field lies in its type");
  type_name(*type.type);
  attempt([&] { numba::array_type(type, 2, Space::Local); });
  if (type.size() > 4096) return;
  Bytes contents(type.size());
  for (std::size_t i = 0; i < contents.size(); i += 1 + name.size() % 8) contents[i] = name[i % name.size()];
  attempt([&] { numba::python_repr(Value::of(*type.type, contents), {}); });
}

void read_names(const std::string& lines) {
  for (const std::string_view name : split(lines, '\n')) {
    numba::name_parts(name);
    numba::parameter_codes(name);
    numba::is_wrapper(name);
    numba::llvm_part(name);
    for (const numba::Form form : {numba::Form::Variable, numba::Form::Stored})
      if (const numba::NumbaType* type = numba::parse_numba_type(name, form)) use_type(*type, name);
  }
}

}  // namespace

void add_numba_targets(FuzzTargets& targets) {
  targets.push_back({"numba", Shape::Text, read_names, [] { return seed_lines("numba"); }});
}

}  // namespace lanedb::fuzz
