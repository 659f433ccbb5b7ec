#include "symbols/spirv/body.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "symbols/spirv/numba_copies.h"

namespace lanedb::spirv {
namespace {

// Follows the instructions of a function in order, and fills in its Body.
class Walk {
 public:
  Walk(const Catalog& catalog, Body& body) : catalog_(catalog), module_(catalog.module()), body_(body) {}

  void run() {
    if (catalog_.is_from_numba()) unplaced_ = find_version_copies(module_, body_.function);
    for (const Instruction instruction : module_.instructions(body_.function)) {
      if (const Record record{module_, instruction})
        annotate(record);
      else if (module_.is_executable(instruction))
        execute(instruction);
      else
        note(instruction);
    }
    const FileAddress end{body_.function.end};
    if (!body_.stretches.empty()) body_.stretches.back().range.end = end;
    if (!body_.blocks.empty()) body_.blocks.back().range.end = end;
    connect_blocks();
  }

 private:
  void note(const Instruction& instruction) {
    const std::span<const Word> operands = instruction.operands();
    if (instruction.opcode() == Opcode::OpLine && operands.size() >= 2) set_line(operands[0], operands[1]);
    if (instruction.opcode() == Opcode::OpNoLine) line_ = {};
    if (instruction.opcode() == Opcode::OpLabel) {
      label_ = instruction.result();
      label_offset_ = instruction.offset();
      line_ = {};
      reads_start_.reset();
    }
  }

  void set_line(Id file, std::uint64_t line) {
    line_ = {catalog_.file(file), static_cast<int>(line & 0x7fffffff)};
  }

  void annotate(const Record& record) {
    switch (record.tag()) {
      case Tag::Scope:
        scope_ = {record.record(0).unwrapped().id(), record.record(1) ? record.word(1) : 0};
        has_scope_ = true;
        return;
      case Tag::NoScope:
        has_scope_ = false;
        return;
      case Tag::Line:
        return set_line(record.word(0), record.number(1));
      case Tag::NoLine:
        line_ = {};
        return;
      case Tag::Declare:
      case Tag::Value:
        return bind(record);
      default:
        return;
    }
  }

  void bind(const Record& record) {
    std::vector<Body::Binding>& bindings = body_.bindings[{record.word(0), scope_.second}];
    const bool is_own_parameter = scope_.second == 0 && catalog_.parameter_number(record.record(0)) != 0;
    // Unoptimised code declares each parameter once it has stored it.
    if (is_own_parameter && bindings.empty() && record.tag() == Tag::Declare && is_straight_ &&
        !body_.is_optimized)
      in_prologue_ = true;

    waiting_.emplace_back(&bindings, record);
    reads_start_.reset();
  }

  void execute(const Instruction& instruction) {
    const FileAddress address{instruction.offset()};
    if (label_ != 0 || body_.blocks.empty()) start_block(address);
    for (const auto& [bindings, record] : waiting_)
      bindings->push_back({record, body_.blocks.size() - 1, address});
    waiting_.clear();

    // The translator leaves the last line standing over instructions that have no place in the source.
    const bool is_placed =
        has_scope_ && line_.file && line_.line != 0 && !unplaced_.contains(instruction.offset());
    const SourceLine line = is_placed ? line_ : SourceLine{};
    const FileAddress start = line.file ? reads_start_.value_or(address) : address;
    start_stretch(start, line);
    if (in_prologue_ && line.file) {
      body_.prologue_end = start;
      in_prologue_ = false;
    }
    follow_unplaced_reads(instruction);
    note_branch(instruction);
  }

  // Numba loads a statement's operands without giving a line. Those loads belong to the statement: a stop
  // after them would be too late for the user to change the variables.
  void follow_unplaced_reads(const Instruction& instruction) {
    const bool reads =
        instruction.opcode() == Opcode::OpLoad || instruction.opcode() == Opcode::OpCompositeExtract;
    if (has_scope_ || !reads)
      reads_start_.reset();
    else if (!reads_start_)
      reads_start_ = FileAddress{instruction.offset()};
  }

  void start_block(FileAddress address) {
    if (!body_.blocks.empty()) body_.blocks.back().range.end = address;
    body_.blocks.push_back({std::exchange(label_, 0), label_offset_, {address, address}, {}});
    targets_.emplace_back();
  }

  void start_stretch(FileAddress address, SourceLine line) {
    std::vector<Body::Stretch>& stretches = body_.stretches;
    const bool starts_block = body_.blocks.back().range.begin == address;
    // Code without a scope goes with what precedes it, so an inlined call begins once its parameters are
    // stored.
    const Body::Instance scope = has_scope_          ? scope_
                                 : stretches.empty() ? Body::Instance()
                                                     : stretches.back().scope;
    if (!stretches.empty() && stretches.back().range.begin >= address) stretches.pop_back();
    if (!stretches.empty()) {
      Body::Stretch& last = stretches.back();
      const bool is_alike = last.scope == scope && last.line.file == line.file && last.line.line == line.line;
      if (is_alike && !starts_block && !(in_prologue_ && line.file)) return;
      last.range.end = address;
    }
    stretches.push_back({{address, address}, scope, line, starts_block});
  }

  void note_branch(const Instruction& instruction) {
    const Opcode opcode = instruction.opcode();
    const std::span<const Word> operands = instruction.operands();
    if (opcode == Opcode::OpBranch) targets_.back().assign(operands.begin(), operands.end());
    if ((opcode != Opcode::OpBranchConditional && opcode != Opcode::OpSwitch) || operands.size() < 2) return;
    is_straight_ = false;
    if (opcode == Opcode::OpBranchConditional)
      return targets_.back().assign(operands.begin() + 1,
                                    operands.begin() + std::min<std::size_t>(operands.size(), 3));
    const std::size_t step = is_wide(operands[0]) ? 3 : 2;
    for (std::size_t i = 1; i < operands.size(); i += step) targets_.back().push_back(operands[i]);
  }

  bool is_wide(Id integer) const {
    const std::optional<Instruction> value = module_.find(integer);
    const std::optional<Instruction> type = value ? module_.find(value->type()) : std::nullopt;
    return type && !type->operands().empty() && type->operand(0) > 32;
  }

  void connect_blocks() {
    std::unordered_map<Id, std::size_t> by_label;
    for (std::size_t i = 0; i < body_.blocks.size(); ++i) by_label[body_.blocks[i].label] = i;
    for (std::size_t i = 0; i < body_.blocks.size(); ++i)
      for (const Id target : targets_[i])
        if (const auto found = by_label.find(target); found != by_label.end())
          body_.blocks[i].successors.push_back(found->second);
  }

  const Catalog& catalog_;
  const Module& module_;
  Body& body_;
  Id label_ = 0;  // of the block that the next executable instruction starts
  Offset label_offset_ = 0;
  Body::Instance scope_;
  bool has_scope_ = true;  // a module may give lines and no scopes at all
  SourceLine line_;
  bool in_prologue_ = true;
  bool is_straight_ = true;  // no branch so far has had a choice

  std::unordered_set<Offset> unplaced_;
  std::optional<FileAddress> reads_start_;
  std::vector<std::pair<std::vector<Body::Binding>*, Record>> waiting_;
  std::vector<std::vector<Id>> targets_;  // by block
};

}  // namespace

Body::Body(const Catalog& catalog, const Function& function) : function(function) {
  is_optimized = catalog.description_of(function).has(flag::kOptimized);
  Walk(catalog, *this).run();
}

std::optional<std::size_t> Body::block_at(Offset offset) const {
  const auto after =
      std::upper_bound(blocks.begin(), blocks.end(), offset,
                       [](Offset wanted, const Block& block) { return wanted < block.label_offset; });
  if (after == blocks.begin() || offset >= function.end) return std::nullopt;
  return after - blocks.begin() - 1;
}

CallPlace::CallPlace(const Catalog& catalog, Id inlined_at) {
  const Record record(catalog.module(), inlined_at);
  const std::size_t first =
      record.set() == ExtendedSet::ShaderDebugInfo200 ? 2 : 1;  // that set adds a column
  const Record scope = record.record(first);
  line = {catalog.file(scope.source().id()), record.line()};
  outer = {scope.unwrapped().id(), record.record(first + 1) ? record.word(first + 1) : 0};
}

FileRange code_of(const Module& module, const Function& function) {
  for (const Instruction instruction : module.instructions(function))
    if (module.is_executable(instruction))
      return {FileAddress{instruction.offset()}, FileAddress{function.end}};
  return {FileAddress{function.begin}, FileAddress{function.end}};
}

}  // namespace lanedb::spirv
