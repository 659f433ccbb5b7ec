#include "symbols/spirv/numba_versions.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "device/abi/addresses.h"
#include "symbols/spirv/flow.h"

namespace lanedb::spirv {
namespace {

// A store to a version's memory, or a DebugValue of it.
struct Write {
  Flow::Point point;
  const Version* version;
  bool is_zero;
  Fragment place;
  const Body::Binding* binding = nullptr;
  Id source = 0;    // the version that the value was loaded from
  Id previous = 0;  // what the instruction before it loaded from this version
};

bool is_zero(const Module& module, Id value) {
  const std::optional<Instruction> constant = module.find(value);
  if (!constant) return false;
  const std::span<const Word> operands = constant->operands();
  return constant->opcode() == Opcode::OpConstantNull || constant->opcode() == Opcode::OpConstantFalse ||
         (constant->opcode() == Opcode::OpConstant &&
          std::all_of(operands.begin(), operands.end(), [](Word word) { return word == 0; }));
}

struct Slot {
  const Version* version;
  Fragment place;
};

void add_stores(const Module& module, const Body& body, const std::unordered_map<Id, Slot>& slots,
                std::vector<Write>& writes) {
  std::unordered_map<Id, Id> sources;  // by the result of a load
  std::array<Id, 3> recent{};          // the results of this instruction and of the two before it
  for (const Instruction instruction : module.instructions(body.function)) {
    if (!module.is_executable(instruction)) continue;
    recent = {instruction.result(), recent[0], recent[1]};
    const std::span<const Word> operands = instruction.operands();
    const auto slot = operands.empty() ? slots.end() : slots.find(operands[0]);
    if (slot == slots.end()) continue;
    const auto& [version, place] = slot->second;
    if (instruction.opcode() == Opcode::OpLoad) sources[recent[0]] = version->record;
    const std::size_t block = body.block_at(instruction.offset()).value_or(0);
    if (instruction.opcode() != Opcode::OpStore || operands.size() < 2) continue;
    const bool zero = is_zero(module, operands[1]);
    if (zero && block == 0) continue;  // every slot starts out as zeros
    // Each store follows a load of what it replaces. To copy a literal, Numba loads it first and then stores
    // the constant.
    const Id source = zero ? sources[recent[2]] : sources[operands[1]];
    writes.push_back({{block, FileAddress{instruction.end()}},
                      version,
                      zero && source == 0,
                      place,
                      nullptr,
                      source,
                      sources[recent[1]] == version->record ? recent[1] : 0});
  }
}

std::vector<Write> find_writes(const Module& module, const Body& body, std::span<const Version> versions) {
  std::vector<Write> writes;
  std::unordered_map<Id, Slot> slots;
  for (const Version& version : versions) {
    for (const Body::Binding& binding : version.bindings) {
      Fragment place = lower_binding(module, binding.record, version.bits);
      const Id operand = binding.record.word(1);
      if (binding.record.tag() == Tag::Value)
        writes.push_back({{binding.block, binding.address},
                          &version,
                          is_zero(module, operand),
                          std::move(place),
                          &binding});
      else if (!place.program.empty())
        slots.insert({without_casts(module, operand), {&version, std::move(place)}});
    }
  }
  add_stores(module, body, slots, writes);
  // Debug instructions that share an address are in the order of their ids.
  const auto rank = [](const Write& write) {
    return std::pair(write.point.address, write.binding ? write.binding->record.id() : 0);
  };
  std::sort(writes.begin(), writes.end(), [&](const Write& a, const Write& b) { return rank(a) < rank(b); });
  return writes;
}

}  // namespace

std::string_view python_name(std::string_view version_name) {
  return version_name.substr(0, version_name.find('$'));
}

Location locate_version(const Module& module, const Body& body, std::span<const Version> versions,
                        const Version& wanted) {
  const std::vector<Write> writes = find_writes(module, body, versions);
  // A version has one assignment, or else takes only other versions. So a zero wipes it, unless it gets
  // nothing else.
  std::unordered_map<const Version*, bool> is_assigned;
  for (const Write& write : writes) is_assigned[write.version] |= !write.is_zero;

  Flow flow(module, body);
  for (const Write& write : writes) {
    const Id version = write.version->record;
    Fragment lost{write.place.offset, write.place.bits, {}};
    if (write.binding && !write.is_zero) {
      flow.bind(*write.binding, write.place);
    } else if (write.binding && !is_assigned[write.version]) {
      flow.assign(write.point, version, lost);  // optimised code gives an assignment and a wiping alike
    } else if (!write.is_zero || !std::exchange(is_assigned[write.version], true)) {
      flow.assign(write.point, version, write.place, write.source);
    } else {
      if (write.previous != 0) lost.program = {{Op::InRegister, raw(abi::value_register(write.previous))}};
      flow.wipe(write.point, version, lost);
    }
  }
  return flow.locate(wanted.record, wanted.bits);
}

}  // namespace lanedb::spirv
