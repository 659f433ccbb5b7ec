#include "symbols/cubin/assignments.h"

#include <algorithm>

#include "symbols/cubin/cxx_source.h"
#include "symbols/debug_info.h"
#include "symbols/type.h"

namespace lanedb::cubin {
namespace {

using Statement = CxxSource::Statement;

bool extends_byte(std::string_view operation) {
  return operation.starts_with("cvt.") && (operation.ends_with("16.s8") || operation.ends_with("16.u8"));
}

class HistoryFinder {
 public:
  HistoryFinder(const Flow& flow, const Variable& variable) : flow_(flow), variable_(variable) {
    const SourceLine& declared = variable.declaration;
    const bool is_cxx = declared.file && !declared.file->path.ends_with(".py");
    if (const CxxSource* source = is_cxx ? CxxSource::read(declared.file->path) : nullptr)
      uses_ = source->uses_of(variable.name, declared.line);
    if (uses_) find_lines();
  }

  History run(std::vector<Assignment> notes) {
    std::set<HolderId> noted;
    for (const Assignment& note : notes)
      if (note.holder) noted.insert(*note.holder);
    // The end of an entry is where a register dies, or where the next entry's code happens to begin.
    std::erase_if(notes,
                  [&](const Assignment& note) { return !note.holder || is_of_copy(*note.holder, noted); });
    for (Assignment& note : notes) move_to_writer(note);
    if (variable_.type->size() == 1) add_extensions(notes);
    for (const Assignment& note : notes) history_.own.insert(*note.holder);
    add_joins(flow_, history_.own);

    const std::size_t count = flow_.steps().size();
    for (std::size_t step = 0; step < count; ++step)
      if (!uses_ || is_in(uses_->assignments, step)) doubt(step, true);
    history_.assignments.insert(history_.assignments.end(), notes.begin(), notes.end());
    for (std::size_t step = 0; uses_ && step < count; ++step) {
      if (follows_removed(step, notes)) doubt(step, false);
      // All that is left of a removed statement may be the joining of the branches before it.
      if (reads_join(step) && is_in(uses_->assignments, step)) doubt(step, true);
    }
    return std::move(history_);
  }

 private:
  // Inlined calls count as part of the line before them, and a step with no code as part of the next.
  void find_lines() {
    int last = variable_.declaration.line;
    for (const Flow::Step& step : flow_.steps()) {
      if (step.code.begin == step.code.end) {
        lines_.push_back(0);
        continue;
      }
      const auto match = variable_.unit->lines().find(FileAddress{step.code.end - 1});
      const LineRow* row = match ? match->row : nullptr;
      if (row && row->file && row->file->path == variable_.declaration.file->path &&
          row->line >= uses_->declaration.first_line && row->line <= uses_->last_line)
        last = row->line;
      lines_.push_back(last);
    }
    for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) last = *line = *line != 0 ? *line : last;
    const std::set<int> with_code(lines_.begin(), lines_.end());
    for (const Statement& statement : uses_->assignments) {
      const auto next = with_code.lower_bound(statement.first_line);
      if (next == with_code.end() || !statement.has(*next)) codeless_.push_back(statement);
    }
  }

  bool is_in(const std::vector<Statement>& statements, std::size_t step) const {
    return std::any_of(statements.begin(), statements.end(),
                       [&](const Statement& one) { return one.has(lines_[step]); });
  }

  // The compiler also notes where the value that a variable has already is copied to, which may be another
  // variable's register. Those notes come whether or not an assignment has been removed in between.
  bool is_of_copy(HolderId id, const std::set<HolderId>& noted) const {
    if (flow_.is_join(id)) return true;
    const std::vector<std::size_t>& writers = flow_.writers(id);
    const std::optional<HolderId> source =
        writers.size() == 1 ? flow_.steps()[writers[0]].copied : std::nullopt;
    return uses_ && source && noted.contains(*source) &&
           flow_.holder(*source).kind == Holder::Kind::Register && !flow_.is_join(*source) &&
           !is_in(uses_->assignments, writers[0]) && !uses_->declaration.has(lines_[writers[0]]);
  }

  bool reads_join(std::size_t step) const {
    const std::optional<HolderId> source = flow_.steps()[step].copied;
    return source && flow_.is_join(*source);
  }

  // A note can stand some instructions after the one that it is about.
  void move_to_writer(Assignment& note) const {
    const std::vector<std::size_t>& writers = flow_.writers(*note.holder);
    if (writers.size() == 1 && writers[0] < note.step &&
        flow_.steps()[writers[0]].block == flow_.steps()[note.step].block &&
        (reads_join(writers[0]) || (uses_ && is_in(uses_->assignments, writers[0]))))
      note = {writers[0], true, note.holder};
  }

  // A byte is noted before it is extended to the register that the program goes on to use.
  void add_extensions(std::vector<Assignment>& notes) const {
    for (const Assignment& note : std::vector(notes)) {
      const std::vector<std::size_t>& writers = flow_.writers(*note.holder);
      const std::size_t next = writers.size() == 1 ? writers[0] + 1 : flow_.steps().size();
      if (next == flow_.steps().size()) continue;
      const Flow::Step& step = flow_.steps()[next];
      if (extends_byte(step.text->operation) && step.written.size() == 1 &&
          flow_.read_by(step) == std::vector{*note.holder})
        notes.push_back({next, true, step.written.front()});
    }
  }

  // Whether a lane may have come to the step past an assignment that has neither code nor a note.
  bool follows_removed(std::size_t step, const std::vector<Assignment>& notes) const {
    if (codeless_.empty()) return false;
    const int to = lines_[step];
    for (const std::size_t previous : flow_.steps_before(step)) {
      const int from = lines_[previous];
      // A jump upwards may come from the end of a loop.
      const auto is_passed = [&](const Statement& one) {
        return one.first_line > from && (one.last_line < to || to < from);
      };
      const auto last = std::find_if(codeless_.rbegin(), codeless_.rend(), is_passed);
      if (last == codeless_.rend()) continue;
      const bool has_constant = std::any_of(notes.begin(), notes.end(), [&](const Assignment& note) {
        return note.step == step && flow_.holder(*note.holder).kind == Holder::Kind::Constant;
      });
      const bool is_alone = std::count_if(codeless_.begin(), codeless_.end(), is_passed) == 1 &&
                            !is_in(uses_->assignments, previous);
      if (!has_constant || !(is_alone || last->assigns_literal)) return true;
    }
    return false;
  }

  void doubt(std::size_t step, bool is_after) {
    history_.assignments.push_back({step, is_after, std::nullopt, true});
  }

  const Flow& flow_;
  const Variable& variable_;
  std::optional<CxxSource::Uses> uses_;
  std::vector<int> lines_;  // for each step
  std::vector<Statement> codeless_;
  History history_;
};

}  // namespace

void add_joins(const Flow& flow, std::set<HolderId>& own) {
  for (const HolderId id : std::set(own)) {
    for (const std::size_t writer : flow.writers(id))
      if (const std::optional<HolderId> source = flow.steps()[writer].copied; source && flow.is_join(*source))
        own.insert(*source);
  }
}

History find_history(const Flow& flow, std::vector<Assignment> notes, const Variable& variable) {
  return HistoryFinder(flow, variable).run(std::move(notes));
}

}  // namespace lanedb::cubin
