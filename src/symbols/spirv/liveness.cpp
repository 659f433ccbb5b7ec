#include "symbols/spirv/liveness.h"

#include <optional>
#include <vector>

#include "symbols/spirv/flow.h"
#include "symbols/spirv/unwritten.h"

namespace lanedb::spirv {
namespace {

LocationProgram only_parts(const LocationProgram& whole, const std::vector<ByteRun>& parts,
                           std::uint64_t variable_bits) {
  LocationProgram program;
  std::uint64_t covered = 0;
  for (const ByteRun part : parts) {
    if (part.begin > covered) program.push_back({Op::Piece, 8 * (part.begin - covered)});
    program.insert(program.end(), whole.begin(), whole.end());
    program.insert(program.end(),
                   {{Op::Constant, part.begin}, {Op::Add}, {Op::Piece, 8 * (part.end - part.begin)}});
    covered = part.end;
  }
  if (covered > 0 && 8 * covered < variable_bits) program.push_back({Op::Piece, variable_bits - 8 * covered});
  return program;
}

}  // namespace

Location locate_variable(const Module& module, const Body& body, std::span<const Body::Binding> bindings,
                         const Variable& variable) {
  const std::uint64_t variable_bits = 8 * variable.type->size();
  Flow flow(module, body);
  std::optional<Fragment> home;
  Id memory = 0;
  bool stays_home = true;
  for (const Body::Binding& binding : bindings) {
    const Fragment fragment = lower_binding(module, binding.record, variable_bits);
    const bool declares = binding.record.tag() == Tag::Declare;
    if (declares && fragment.program.empty()) continue;  // its memory is gone, and any values take over
    memory = without_casts(module, binding.record.word(1));
    stays_home &= declares && fragment.bits == variable_bits && (!home || *home == fragment) &&
                  is_always_available(module, body, memory);
    home = fragment;
    flow.bind(binding, fragment);
  }
  if (!home) return {};
  if (!stays_home) return flow.locate(bindings[0].record.word(0), variable_bits);
  const bool may_lack_stores = body.is_optimized && home->program.size() == 1;
  const auto parts = may_lack_stores ? written_parts(module, body, memory) : std::nullopt;
  Location location{{}, parts ? only_parts(home->program, *parts, variable_bits) : home->program};
  // Until the prologue has stored a parameter, its memory holds what an earlier call left there.
  if (const FileAddress declared = bindings[0].address;
      variable.is_parameter && declared <= body.prologue_end)
    return {{{{declared, body.blocks.back().range.end}, location.otherwise}}, {}};
  return location;
}

}  // namespace lanedb::spirv
