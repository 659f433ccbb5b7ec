#include "runtimes/numba/line_flow.h"

#include <algorithm>
#include <map>
#include <utility>

#include "arch/x86_registers.h"
#include "base/text.h"

namespace lanedb::numba {
namespace {

std::vector<Pc> row_starts(const Module& module, const Function& function, const LineTable& table) {
  std::vector<Pc> starts;
  for (const LineRow& row : table.rows_in(function.ranges.front()))
    starts.push_back(module.loaded_at(row.address));
  return starts;
}

// The calls in such code count references: any other is followed by a test of its status.
bool only_moves_values(const CodeGraph::Block& block) {
  return std::all_of(block.steps.begin(), block.steps.end(), [](const Step& step) {
    const std::string_view name = step.operation.mnemonic;
    const std::vector<x86::Operand>& operands = step.operation.operands;
    if (!operands.empty() && operands[0].kind == x86::Operand::Kind::Memory && operands[0].is_written &&
        operands[0].base != x86::kRsp && operands[0].base != x86::kRbp)
      return false;
    return contains(name, "mov") || contains(name, "xor") || name == "and" || name == "jmp" ||
           name == "call" || name == "nop" || name == "vzeroupper";
  });
}

}  // namespace

LineFlow::LineFlow(const Module& module, const Function& function, const LineTable& table, int header_line,
                   const Correction& correct, const std::set<Pc>& definitions, const PythonSource* source)
    : graph_(module, module.loaded_at(function.ranges.front()), row_starts(module, function, table)),
      header_line_(header_line) {
  if (!is_usable()) return;
  for (const CodeGraph::Block& block : graph_.blocks()) {
    const auto match = table.find(module.file_address(block.range.begin));
    lines_.push_back(match && !match->is_generated ? match->row->line : 0);
  }
  correct(graph_, lines_);
  drop_strays(definitions, source);
  drop_leftovers();
  find_entries();
}

std::vector<bool> LineFlow::with_line(int line) const {
  std::vector<bool> marks(lines_.size());
  for (std::size_t i = 0; i < lines_.size(); ++i) marks[i] = lines_[i] == line;
  return marks;
}

// A copy between two versions of a variable can have any line at all. Where it is known which code does a
// line's work, other code belongs to that line only if it runs straight into that.
void LineFlow::drop_strays(const std::set<Pc>& definitions, const PythonSource* source) {
  std::map<int, std::vector<std::size_t>> working;
  std::map<int, std::vector<std::size_t>> defining;
  for (const std::size_t block : graph_.order()) {
    const CodeGraph::Block& code = graph_.blocks()[block];
    const auto definition = definitions.lower_bound(code.range.begin);
    if (!only_moves_values(code)) working[lines_[block]].push_back(block);
    if (definition != definitions.end() && *definition < code.range.end)
      defining[lines_[block]].push_back(block);
  }
  working.merge(defining);  // for the lines that only move values
  working.erase(0);
  for (const auto& [line, blocks] : working) {
    const int last = source ? source->statement_end(line) : line;
    std::vector<bool> is_other(lines_.size());
    for (std::size_t i = 0; i < lines_.size(); ++i)
      is_other[i] = lines_[i] != 0 && (lines_[i] < line || lines_[i] > last);
    const std::vector<bool> is_before = graph_.reachable(blocks, is_other, true);

    for (std::size_t i = 0; i < lines_.size(); ++i)
      if (lines_[i] == line && !is_before[i]) lines_[i] = 0;
  }
}

// The end of a branch can have the line at which the branches meet.
bool LineFlow::leads_to_meeting(std::size_t block) const {
  const std::vector<std::size_t>& order = graph_.order();
  bool has_met = false;
  for (std::size_t at = block; graph_.blocks()[at].successors.size() == 1;) {
    at = graph_.blocks()[at].successors[0];
    const std::vector<std::size_t>& from = graph_.blocks()[at].predecessors;
    const auto position = std::find(order.begin(), order.end(), at);
    const bool is_loop_header =
        std::find_first_of(position, order.end(), from.begin(), from.end()) != order.end();
    if (is_loop_header || (lines_[at] != 0 && lines_[at] != lines_[block])) return false;
    has_met = has_met || from.size() > 1;
    if (has_met && lines_[at] != 0) return true;
  }
  return false;
}

// Code that only moves values, and runs only after other code of its line, is no new visit to that line.
void LineFlow::drop_leftovers() {
  std::map<int, std::vector<bool>> before_line;
  std::vector<std::size_t> leftovers;
  for (const std::size_t block : graph_.order()) {
    if (block == 0 || lines_[block] == 0 || !only_moves_values(graph_.blocks()[block])) continue;
    const auto [known, is_new] = before_line.try_emplace(lines_[block]);
    if (is_new) known->second = graph_.reachable({0}, with_line(lines_[block]));
    const std::vector<std::size_t>& from = graph_.blocks()[block].predecessors;
    const std::vector<bool>& is_before = known->second;
    if (std::none_of(from.begin(), from.end(), [&](std::size_t other) { return is_before[other]; }) ||
        leads_to_meeting(block))
      leftovers.push_back(block);
  }
  for (const std::size_t block : leftovers) lines_[block] = 0;
}

void LineFlow::find_entries() {
  constexpr int kSeveral = -1;
  is_own_.resize(lines_.size());
  is_entry_.resize(lines_.size());
  // The line that has last been entered when each block ends.
  std::vector<int> last = lines_;
  for (std::size_t i = 0; i < lines_.size(); ++i) is_own_[i] = lines_[i] != 0;
  if (last[0] == 0) last[0] = kSeveral;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const std::size_t block : graph_.order()) {
      for (const std::size_t from : graph_.blocks()[block].predecessors) {
        if (last[from] == 0 || last[from] == last[block]) continue;
        if (is_own_[block]) is_entry_[block] = true;
        if (is_own_[block] || last[block] == kSeveral) continue;
        last[block] = last[block] == 0 ? last[from] : kSeveral;
        has_changed = true;
      }
    }
  }
  is_entry_[0] = is_own_[0];
  for (const std::size_t block : graph_.order())
    for (const std::size_t from : graph_.blocks()[block].predecessors)
      if (lines_[block] == 0) lines_[block] = lines_[from];
}

std::vector<LineRow> LineFlow::rows(const Module& module, const SourceFile* file) const {
  const auto first = std::find_if(graph_.order().begin(), graph_.order().end(),
                                  [this](std::size_t block) { return is_entry_[block]; });
  std::vector<LineRow> rows;
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    rows.push_back({.address = module.file_address(graph_.blocks()[i].range.begin),
                    .file = file,
                    .line = lines_[i] != 0 ? lines_[i] : header_line_,
                    .is_statement = is_entry_[i],
                    .is_prologue_end = first != graph_.order().end() && i == *first});
  }
  return rows;
}

std::vector<Pc> LineFlow::stops(int line) const {
  std::vector<bool> is_other = with_line(line);
  is_other.flip();
  std::vector<bool> is_stop(lines_.size());
  std::vector<std::size_t> chosen;
  std::vector<Pc> result;
  for (const std::size_t block : graph_.order()) {
    if (!is_entry_[block] || lines_[block] != line) continue;
    const bool is_new_path = graph_.reachable({0}, is_stop)[block];
    // Python copies the test of a `while` to the end of its body.
    const bool is_copy_in_loop = graph_.reachable(graph_.blocks()[block].successors, is_stop)[block] &&
                                 !graph_.reachable(chosen, is_other)[block];
    if (!is_new_path && !is_copy_in_loop) continue;
    is_stop[block] = true;
    chosen.push_back(block);
    result.push_back(graph_.blocks()[block].range.begin);
  }
  return result;
}

}  // namespace lanedb::numba
