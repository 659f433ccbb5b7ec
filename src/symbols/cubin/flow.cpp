#include "symbols/cubin/flow.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "symbols/cubin/cubin.h"

namespace lanedb::cubin {
namespace {

using Kind = Holder::Kind;

constexpr int kLongestChain = 64;
constexpr std::size_t kRowsForEachStray = 12;

Holder register_holder(std::string_view name) {
  const std::string_view family = name.substr(0, name.find_first_of("0123456789"));
  return {Kind::Register, name, 0,
          family == "%p"                     ? 1U
          : family == "%rs"                  ? 2U
          : family == "%r" || family == "%f" ? 4U
                                             : 8U};
}

Holder constant_holder(std::uint64_t bits, std::uint64_t size) {
  return {Kind::Constant, {}, size < 8 ? bits % (std::uint64_t{1} << 8 * size) : bits};
}

// An integer, or a float's bits as in 0f3F800000.
std::optional<std::uint64_t> parse_constant(std::string_view text) {
  if (!text.starts_with("0f") && !text.starts_with("0d")) return parse_integer(text);
  std::uint64_t bits = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data() + 2, end, bits, 16).ptr == end ? std::optional(bits) : std::nullopt;
}

// The bytes that "st.v2.u32" moves.
std::uint64_t access_size(std::string_view operation) {
  const std::uint64_t count = contains(operation, ".v4.") ? 4 : contains(operation, ".v2.") ? 2 : 1;
  return count *
         parse_integer(operation.substr(std::min(operation.rfind('.') + 2, operation.size()))).value_or(64) /
         8;
}

std::optional<std::uint64_t> slot_offset(std::string_view operand) {
  constexpr std::string_view prefix = "[%SP+";
  if (!operand.starts_with(prefix) || !operand.ends_with(']')) return std::nullopt;
  return parse_integer(operand.substr(prefix.size(), operand.size() - prefix.size() - 1));
}

bool is_branch(const PtxInstruction& text) {
  return text.operation == "bra" || text.operation == "bra.uni";
}

bool ends_block(const PtxInstruction& text) {
  return is_branch(text) || text.operation == "ret" || text.operation == "exit";
}

}  // namespace

std::string ptx_name(std::uint64_t number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number & 0xff));
  return name;
}

std::unique_ptr<const Flow> Flow::build(const Cubin& cubin, const Code& function, const PtxFunction& ptx,
                                        std::span<const LineRow> rows) {
  auto flow = std::make_unique<Flow>();
  for (const PtxInstruction& text : ptx.instructions()) flow->add_step(ptx, text);
  if (!flow->link_blocks(ptx) || !flow->place_code(cubin, function, rows)) return nullptr;
  return flow;
}

HolderId Flow::intern(const Holder& holder) const {
  const auto [entry, is_new] =
      ids_.try_emplace({holder.kind, holder.name, holder.number, holder.size}, holders_.size());
  if (is_new) holders_.push_back({holder});
  return entry->second;
}

std::optional<HolderId> Flow::operand(std::string_view text, std::uint64_t size) const {
  if (const std::optional<std::uint64_t> bits = parse_constant(text))
    return intern(constant_holder(size == 1 && *bits == ~std::uint64_t{0} ? 1 : *bits, size));
  // Special registers, such as %clock, may change.
  const bool is_plain = text.starts_with('%') && ids_.contains({Kind::Register, text, 0, size});
  return is_plain ? std::optional(intern(register_holder(text))) : std::nullopt;
}

void Flow::add_step(const PtxFunction& ptx, const PtxInstruction& text) {
  if (steps_.empty()) {
    for (const PtxInstruction& any : ptx.instructions())
      for (const std::string_view name : any.results) intern(register_holder(name));
  }
  Step step{&text};
  const std::vector<std::string_view> operands = split(text.operands, ',');
  const std::string_view last = operands.empty() ? "" : trim(operands.back());
  const std::uint64_t size = access_size(text.operation);
  for (const std::string_view name : text.results) step.written.push_back(intern(register_holder(name)));
  const bool is_simple = operands.size() == 2 && !text.is_guarded;
  if (text.operation.starts_with("st.") && !operands.empty()) {
    if (const std::optional<std::uint64_t> offset = slot_offset(trim(operands.front()))) {
      step.written = {intern({Kind::Slot, {}, *offset, size})};
      if (is_simple) step.copied = operand(last, size);
    }
  } else if (is_simple && step.written.size() == 1) {
    const std::uint64_t width = holder(step.written.front()).size;
    const bool is_load = text.operation.starts_with("ld.") && size == width;
    if (text.operation.starts_with("mov.")) step.copied = operand(last, width);
    if (const auto offset = slot_offset(last); offset && is_load)
      step.copied = intern({Kind::Slot, {}, *offset, size});
    if (const auto ordinal = ptx.kernel_parameter(last); ordinal && is_load)
      step.copied = intern({Kind::Parameter, {}, *ordinal, size});
  } else if (operands.size() == 3 && trim(operands[1]) == "%SP") {
    exposed_.push_back(parse_integer(last).value_or(0));
  }
  for (const HolderId id : step.written) holders_[id].writers.push_back(steps_.size());
  for (const HolderId id : read_by(step)) holders_[id].readers.push_back(steps_.size());
  steps_.push_back(std::move(step));
}

bool Flow::link_blocks(const PtxFunction& ptx) {
  std::vector<bool> is_first(steps_.size() + 1);
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const PtxInstruction& text = *steps_[i].text;
    const std::optional<std::size_t> target = is_branch(text) ? ptx.find_label(trim(text.operands)) : 0;
    if (!target || *target == steps_.size() || text.operation.starts_with("brx")) return false;
    is_first[*target] = true;
    if (ends_block(text)) is_first[i + 1] = true;
  }
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    if (is_first[i]) blocks_.push_back({i});
    blocks_.back().end = i + 1;
    steps_[i].block = blocks_.size() - 1;
  }
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const PtxInstruction& last = *steps_[blocks_[i].end - 1].text;
    if (is_branch(last)) blocks_[i].successors.push_back(steps_[*ptx.find_label(trim(last.operands))].block);
    if ((!ends_block(last) || last.is_guarded) && i + 1 < blocks_.size())
      blocks_[i].successors.push_back(i + 1);
    for (const std::size_t next : blocks_[i].successors) blocks_[next].predecessors.push_back(i);
  }
  return !blocks_.empty();
}

bool Flow::place_code(const Cubin& cubin, const Code& function, std::span<const LineRow> rows) {
  Pc begin = function.range.begin;
  std::size_t strays = 0;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    auto step = std::partition_point(steps_.begin(), steps_.end(),
                                     [&](const Step& one) { return one.text->line < row->line; });
    if (row->is_end || step == steps_.end()) continue;
    // But for the arguments of a call, only the optimiser puts code out of order.
    if (!by_address_.empty() && static_cast<std::size_t>(step - steps_.begin()) < by_address_.back()) {
      if (step->block != steps_[by_address_.back()].block || ++strays > rows.size() / kRowsForEachStray + 2)
        return false;
      step = steps_.begin() + static_cast<std::ptrdiff_t>(by_address_.back());
    }
    const auto index = static_cast<std::size_t>(step - steps_.begin());
    if (by_address_.empty() || index != by_address_.back()) {
      by_address_.push_back(index);
      step->code.begin = begin;
    }
    step->code.end = row + 1 != rows.end() ? raw((row + 1)->address) : function.range.end;
    // What follows a branch is where lanes rejoin before the next block, though it has the branch's line.
    for (Pc pc = begin; is_branch(*step->text) && !step->text->is_guarded && pc < step->code.end;
         pc += kInstructionSize) {
      const Sass instruction = *cubin.instruction_at(pc);
      if (instruction.flow() == Sass::Flow::Branch && !instruction.is_conditional())
        step->code.end = pc + kInstructionSize;
    }
    begin = step->code.end;
  }
  return !by_address_.empty();
}

std::optional<std::size_t> Flow::step_at(Pc pc) const {
  const auto found = std::partition_point(by_address_.begin(), by_address_.end(),
                                          [&](std::size_t i) { return steps_[i].code.end <= pc; });
  return found != by_address_.end() ? std::optional(*found) : std::nullopt;
}

std::vector<std::size_t> Flow::writers_of(std::string_view name) const {
  const auto id = ids_.find({Kind::Register, name, 0, register_holder(name).size});
  return id != ids_.end() ? writers(id->second) : std::vector<std::size_t>{};
}

std::optional<Assignment> Flow::load_of_parameter(unsigned ordinal) const {
  const std::string ending = "_param_" + std::to_string(ordinal) + "]";
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (step.text->operation.starts_with("ld.param.") && step.text->operands.ends_with(ending) &&
        step.written.size() == 1)
      return Assignment{i, true, step.written.front()};
  }
  return std::nullopt;
}

HolderId Flow::original(HolderId id) const {
  HolderId source = id;
  for (int copies = 0; copies < kLongestChain && holder(source).kind == Kind::Register; ++copies) {
    if (writers(source).size() != 1 || !steps_[writers(source).front()].copied) return id;
    source = *steps_[writers(source).front()].copied;
  }
  return holder(source).kind == Kind::Constant || holder(source).kind == Kind::Parameter ? source : id;
}

bool Flow::is_zero(HolderId id) const {
  const Holder& source = holder(original(id));
  return source.kind == Kind::Constant && source.number == 0;
}

bool Flow::is_exposed(HolderId id) const {
  return holder(id).kind == Kind::Slot &&
         std::find(exposed_.begin(), exposed_.end(), holder(id).number) != exposed_.end();
}

bool Flow::is_join(HolderId id) const {
  const std::vector<std::size_t>& all = writers(id);
  return holder(id).kind == Holder::Kind::Register && all.size() > 1 &&
         std::all_of(all.begin(), all.end(),
                     [&](std::size_t step) { return steps_[step].text->operation.starts_with("mov."); });
}

std::vector<std::size_t> Flow::steps_before(std::size_t step) const {
  const Block& block = blocks_[steps_[step].block];
  if (step > block.begin) return {step - 1};
  std::vector<std::size_t> all;
  for (const std::size_t other : block.predecessors) all.push_back(blocks_[other].end - 1);
  return all;
}

bool Flow::is_live(HolderId id, std::size_t step, bool is_after) const {
  std::vector<bool>& live = holders_.at(id).is_live;
  if (live.empty()) {
    live.resize(steps_.size());
    for (std::vector<std::size_t> open = holders_[id].readers; !open.empty();) {
      const std::size_t next = open.back();
      open.pop_back();
      if (live[next]) continue;
      live[next] = true;
      for (const std::size_t before : steps_before(next)) {
        const std::vector<HolderId>& written = steps_[before].written;
        if (steps_[before].text->is_guarded || std::find(written.begin(), written.end(), id) == written.end())
          open.push_back(before);
      }
    }
  }
  if (!is_after) return live[step];
  const Block& block = blocks_[steps_[step].block];
  return step + 1 < block.end
             ? live[step + 1]
             : std::any_of(block.successors.begin(), block.successors.end(),
                           [&](std::size_t next) -> bool { return live[blocks_[next].begin]; });
}

std::vector<HolderId> Flow::read_by(const Step& step) const {
  std::vector<HolderId> all;
  const std::string_view text = step.text->operands;
  std::size_t skipped = 0;
  for (std::size_t at = text.find('%'); at != text.npos; at = text.find('%', at + 1)) {
    const Holder named = register_holder(text.substr(at, text.find_first_of(",+]}|) \t", at) - at));
    const auto id = ids_.find({Kind::Register, named.name, 0, named.size});
    if (skipped++ >= step.text->results.size() && id != ids_.end()) all.push_back(id->second);
  }
  return all;
}

std::optional<HolderId> Flow::holder_in(const LocationProgram& program, std::uint64_t size) const {
  if (program.size() == 2 && program[0].op == Op::Constant && !program[0].type &&
      program[1].op == Op::StackValue)
    return intern(constant_holder(program[0].a, size));
  if (program.size() != 1 || program[0].op != Op::InRegister) return std::nullopt;
  const std::string name = ptx_name(program[0].a);
  const auto id = ids_.find({Kind::Register, name, 0, register_holder(name).size});
  return id != ids_.end() ? std::optional(id->second) : std::nullopt;
}

std::optional<std::vector<Assignment>> Flow::notes_in(const Location& location, std::uint64_t size) const {
  std::vector<Assignment> notes;
  for (auto entry = location.entries.begin(); entry != location.entries.end(); ++entry) {
    const std::optional<HolderId> id = holder_in(entry->program, size);
    // A register that is never written stands for no value.
    if (!id && (entry->program.size() != 1 || entry->program[0].op != Op::InRegister)) return std::nullopt;
    const std::optional<std::size_t> first = step_at(raw(entry->range.begin));
    if (!first) continue;
    // A parameter is noted before it is loaded.
    const std::size_t writer = id && writers(*id).size() == 1 ? writers(*id).front() : 0;
    const bool is_early =
        id && writers(*id).size() == 1 && steps_[writer].block == steps_[*first].block &&
        (writer >= *first || entry->range.begin == FileAddress{steps_[by_address_.front()].code.begin});
    notes.push_back({is_early ? writer : *first, is_early, id});

    const std::optional<std::size_t> end = step_at(raw(entry->range.end));
    if (!end || *end == 0 ||
        (entry + 1 != location.entries.end() && (entry + 1)->range.begin == entry->range.end))
      continue;
    // An entry also ends where its register is written again, which says nothing about the variable.
    const std::vector<HolderId>& written = steps_[*end - 1].written;
    if (written.empty() || written.front() != id) notes.push_back({*end, false, std::nullopt});
  }
  return notes;
}

}  // namespace lanedb::cubin
