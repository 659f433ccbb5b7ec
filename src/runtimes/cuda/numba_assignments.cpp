#include "runtimes/cuda/numba_assignments.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "symbols/type.h"

namespace lanedb::cuda {
namespace {

using cubin::Assignment;
using cubin::Flow;
using cubin::Holder;
using cubin::HolderId;

bool is_move(const Flow::Step& step) {
  return step.copied && step.text->operation.starts_with("mov.");
}

// The statement that an assignment is part of. The note of one stands after its last instruction.
int line_of(const NumbaCode& code, const Assignment& assignment, std::string_view name) {
  const std::size_t step = assignment.step;
  const bool has_previous =
      !assignment.is_after && step > code.flow.blocks()[code.flow.steps()[step].block].begin;
  return has_previous && code.assigns(code.lines[step - 1], name) ? code.lines[step - 1] : code.lines[step];
}

// The registers whose values reach one of `open`, or a statement but that at `line` which reads `name`.
std::set<HolderId> used_elsewhere(const NumbaCode& code, std::string_view name, int line,
                                  std::vector<HolderId> open) {
  const std::vector<Flow::Step>& steps = code.flow.steps();
  std::set<int> readers;
  for (const auto& [other, statement] : code.statements)
    if (other != line && statement.reads(name)) readers.insert(other);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!readers.contains(code.lines[i]) || is_move(steps[i])) continue;
    for (const HolderId id : code.flow.read_by(steps[i])) open.push_back(id);
  }
  std::set<HolderId> used;
  while (!open.empty()) {
    const HolderId id = open.back();
    open.pop_back();
    if (!used.insert(id).second) continue;
    for (const std::size_t writer : code.flow.writers(id))
      if (is_move(steps[writer])) open.push_back(*steps[writer].copied);
  }
  return used;
}

// Whether the steps from `first` on load a whole record, whose parts are at `offsets`, from one slot.
bool loads_record(const NumbaCode& code, std::size_t first, const std::vector<std::uint64_t>& offsets) {
  const std::vector<Flow::Step>& steps = code.flow.steps();
  const auto slot_at = [&](std::size_t i) -> std::optional<std::uint64_t> {
    if (i >= steps.size() || !steps[i].copied || !steps[i].text->operation.starts_with("ld."))
      return std::nullopt;
    const Holder& source = code.flow.holder(*steps[i].copied);
    return source.kind == Holder::Kind::Slot ? std::optional(source.number) : std::nullopt;
  };
  const std::optional<std::uint64_t> base = slot_at(first);
  for (std::size_t i = 0; i < offsets.size(); ++i)
    if (!base || slot_at(first + i) != *base + offsets[i]) return false;
  return true;
}

class RegisterVariable {
 public:
  RegisterVariable(const NumbaCode& code, const std::string& name, const Type* type)
      : code_(code), flow_(code.flow), name_(name), type_(type) {}

  void add(const cubin::Description& description) {
    const std::uint64_t size = type_ ? type_->size() : 8;
    std::vector<Assignment> notes =
        flow_.notes_in(description.location, size).value_or(std::vector<Assignment>{});
    if (const std::optional<HolderId> only = flow_.holder_in(description.location.otherwise, size)) {
      if (const std::optional<Assignment> note = place_only_note(*only, description.is_parameter))
        notes.push_back(*note);
    }
    if (description.is_parameter) return add_argument(notes);
    for (Assignment& note : notes) {
      if (may_be_early(note) || may_be_late(note)) continue;
      const int line = line_of(code_, note, name_);
      if (is_unpacked_later(line) || (note.holder && !is_of_same_kind(*note.holder))) {
        if (note.holder) first_items_.emplace(line, *note.holder);
        continue;
      }
      if (note.holder && (is_old_value(*note.holder, line) || is_derived(*note.holder, line))) continue;
      // A note that needs no code of its own can stand before its statement.
      if (line == code_.lines[note.step] && code_.assigns(line, name_) &&
          (note.step == 0 || code_.lines[note.step - 1] != line ||
           (note.holder && !origins_of(*note.holder, line))))
        note.is_after = true;
      found_.push_back(note);
    }
  }

  std::vector<Assignment> finish() {
    for (const auto& [line, statement] : code_.statements) {
      if (!statement.assigns(name_) || is_noted(line)) continue;
      const std::optional<HolderId> result = is_unpacked_later(line) ? unpacked_item(line) : result_of(line);
      if (result) found_.push_back({flow_.writers(*result).front(), true, result});
    }
    return std::move(found_);
  }

 private:
  // Between two statements that assign to it, a note of a value that the first has not made may be the
  // second's.
  bool may_be_early(const Assignment& note) const {
    const int line = code_.lines[note.step];
    const int previous = line_of(code_, note, name_);
    return note.holder && previous != line && code_.assigns(line, name_) &&
           !code_.statements.at(line).reads(name_) &&
           flow_.holder(*note.holder).kind == Holder::Kind::Register && !origins_of(*note.holder, previous);
  }

  // A statement with no code has its note in the next one, which may assign to it too.
  bool may_be_late(const Assignment& note) const {
    const int line = code_.lines[note.step];
    const auto statement = code_.statements.find(line);
    if (!note.holder || !code_.assigns(line, name_) || statement == code_.statements.begin()) return false;
    const int before = std::prev(statement)->first;
    return code_.assigns(before, name_) && !statement->second.reads(name_) &&
           std::find(code_.lines.begin(), code_.lines.end(), before) == code_.lines.end() &&
           flow_.holder(*note.holder).kind == Holder::Kind::Register && !origins_of(*note.holder, line);
  }

  bool is_of_same_kind(HolderId id) const {
    const Holder& holder = flow_.holder(id);
    return !type_ || holder.kind != Holder::Kind::Register ||
           holder.is_float() == (type_->resolved().kind() == TypeKind::Float);
  }

  // Without a type, the size of the register must tell it.
  bool fits(HolderId id) const {
    const Holder& holder = flow_.holder(id);
    if (holder.kind != Holder::Kind::Register || flow_.writers(id).size() != 1) return false;
    return type_ ? is_of_same_kind(id) && holder.size == type_->size()
                 : holder.size == 8 || holder.size == 1 || holder.is_float();
  }

  // A variable with one note has no list that would tell where it is.
  std::optional<Assignment> place_only_note(HolderId id, bool is_parameter) {
    const std::vector<std::size_t>& writers = flow_.writers(id);
    if (writers.size() == 1 &&
        (is_parameter || code_.statements.empty() || code_.assigns(code_.lines[writers.front()], name_)))
      return Assignment{writers.front(), true, id};
    if (is_parameter) return Assignment{0, false, id};
    std::vector<int> lines;
    for (const auto& [line, statement] : code_.statements)
      if (statement.assigns(name_)) lines.push_back(line);
    // It may equally be a note of a later use, but the value is the same.
    const auto first = lines.size() == 1 ? std::find(code_.lines.begin(), code_.lines.end(), lines.front())
                                         : code_.lines.end();
    if (first == code_.lines.end() ||
        flow_.steps()[first - code_.lines.begin()].text->operation.starts_with("bra"))
      return std::nullopt;
    const auto step = static_cast<std::size_t>(first - code_.lines.begin());
    const bool exists =
        writers.empty() || (writers.size() == 1 && code_.lines[writers.front()] < lines.front());
    return exists ? std::optional(Assignment{step, true, id}) : std::nullopt;
  }

  // Any other note of a parameter is of its clearing: assignments go to a variable of the same name.
  void add_argument(const std::vector<Assignment>& notes) {
    for (const Assignment& note : notes) {
      if (!note.holder || flow_.is_zero(*note.holder)) continue;
      const std::vector<std::size_t>& writers = flow_.writers(*note.holder);
      found_.push_back(writers.size() == 1 ? Assignment{writers.front(), true, note.holder} : note);
      return;
    }
    const auto ordinal = code_.ordinals.find(name_);
    const std::optional<Assignment> load =
        ordinal != code_.ordinals.end() ? flow_.load_of_parameter(ordinal->second) : std::nullopt;
    if (load && fits(*load->holder)) found_.push_back(*load);
    if (!load && type_ && code_.is_kernel && ordinal != code_.ordinals.end())
      found_.push_back({0, false, flow_.kernel_parameter(ordinal->second, type_->size())});
  }

  // `x += y` makes a new value, so a note there of one from elsewhere is of what `x` was before.
  bool is_old_value(HolderId id, int line) const {
    const std::vector<std::size_t>& writers = flow_.writers(id);
    const bool is_new_constant = flow_.holder(flow_.original(id)).kind == Holder::Kind::Constant &&
                                 (writers.empty() || code_.lines[writers.front()] == line);
    if (!code_.assigns(line, name_) || is_new_constant) return false;
    const PythonStatement& statement = code_.statements.at(line);
    return statement.assigned.size() == 1 && statement.reads(name_) && !origins_of(id, line);
  }

  // `y = z = x + 1` can have a note that `x` is the sum.
  bool is_derived(HolderId id, int line) const {
    const auto statement = code_.statements.find(line);
    return statement != code_.statements.end() && !statement->second.assigns(name_) &&
           statement->second.reads(name_) && origins_of(id, line);
  }

  bool is_unpacked_later(int line) const {
    const auto found = code_.statements.find(line);
    if (found == code_.statements.end() || found->second.unpacked.empty()) return false;
    const std::vector<std::string>& targets = found->second.unpacked;
    return std::find(targets.begin() + 1, targets.end(), name_) != targets.end();
  }

  bool is_noted(int line) const {
    return std::any_of(found_.begin(), found_.end(), [&](const Assignment& one) {
      return one.holder && line_of(code_, one, name_) == line;
    });
  }

  // The debug information names the first item. The items are moved to their variables one after the other,
  // each with a label after it, and each may be followed by copies of itself.
  std::optional<HolderId> unpacked_item(int line) const {
    const auto first = first_items_.find(line);
    const std::vector<std::string>& targets = code_.statements.at(line).unpacked;
    const auto own = std::find(targets.begin(), targets.end(), name_);
    const auto is_in_register = [&](const std::string& target) {
      return !target.empty() && !code_.in_memory.contains(target);
    };
    if (first == first_items_.end() || !std::all_of(targets.begin(), own, is_in_register))
      return std::nullopt;
    std::vector<HolderId> items;
    std::set<HolderId> copies;
    for (std::size_t i = 0; i + 1 < flow_.steps().size() && std::ssize(items) <= own - targets.begin(); ++i) {
      const Flow::Step& step = flow_.steps()[i];
      const bool is_item =
          code_.lines[i] == line && is_move(step) && flow_.steps()[i + 1].text->follows_label;
      if (items.empty() && (!is_item || step.copied != first->second)) continue;
      if (!is_move(step)) return std::nullopt;
      if (!copies.contains(*step.copied)) {
        if (!is_item) return std::nullopt;
        items.push_back(step.written.front());
      }
      copies.insert(step.written.front());
    }
    return std::ssize(items) > own - targets.begin() && fits(items.back()) ? std::optional(items.back())
                                                                           : std::nullopt;
  }

  // The steps that compute what the register may hold. Absent if one is in another statement.
  std::optional<std::set<std::size_t>> origins_of(HolderId id, int line) const {
    std::set<std::size_t> origins;
    std::set<HolderId> seen = {id};
    for (std::vector<HolderId> open = {id}; !open.empty();) {
      const HolderId next = open.back();
      open.pop_back();
      for (const std::size_t writer : flow_.writers(next)) {
        const Flow::Step& step = flow_.steps()[writer];
        if (!is_move(step) && code_.lines[writer] != line) return std::nullopt;
        if (!is_move(step)) origins.insert(writer);
        if (is_move(step) && seen.insert(*step.copied).second) open.push_back(*step.copied);
      }
    }
    return origins.empty() ? std::nullopt : std::optional(origins);
  }

  // The registers whose values reach a later note of the variable, or a statement that reads it.
  std::set<HolderId> used_after(int line) const {
    std::vector<HolderId> noted;
    for (const Assignment& one : found_)
      if (one.holder) noted.push_back(*one.holder);
    return used_elsewhere(code_, name_, line, std::move(noted));
  }

  // Numba's temporaries do not outlive their statement, so a value that does is the variable's, if there is
  // just one.
  std::optional<HolderId> result_of(int line) const {
    std::optional<HolderId> best;
    std::set<std::size_t> most;
    std::set<std::size_t> all;
    for (const HolderId id : used_after(line)) {
      if (flow_.holder(id).kind != Holder::Kind::Register || flow_.writers(id).size() != 1 ||
          code_.lines[flow_.writers(id).front()] != line)
        continue;
      const std::optional<std::set<std::size_t>> origins = origins_of(id, line);
      if (!origins) continue;
      all.insert(origins->begin(), origins->end());
      // The compiler's own copy for the variable is the last, and the one to assign to.
      const bool is_copy_of_best = best && flow_.steps()[flow_.writers(id).front()].copied == best;
      if (origins->size() > most.size() || is_copy_of_best) std::tie(best, most) = std::pair(id, *origins);
    }
    return best && all == most && fits(*best) ? best : std::nullopt;
  }

  const NumbaCode& code_;
  const Flow& flow_;
  const std::string& name_;
  const Type* type_;
  std::vector<Assignment> found_;
  std::map<int, HolderId> first_items_;  // by the line that unpacks them
};

}  // namespace

bool NumbaCode::assigns(int line, std::string_view name) const {
  const auto found = statements.find(line);
  return found != statements.end() && found->second.assigns(name);
}

std::vector<Assignment> find_assignments(const NumbaCode& code, const std::string& name, const Type* type,
                                         const std::vector<cubin::Description>& descriptions) {
  RegisterVariable variable(code, name, type);
  for (const cubin::Description& description : descriptions) variable.add(description);
  return variable.finish();
}

std::vector<Store> find_stores(const NumbaCode& code, std::uint64_t offset, std::uint64_t size,
                               bool is_number) {
  const std::vector<Flow::Step>& steps = code.flow.steps();
  std::vector<Store> all;
  std::vector<Store> group;
  bool is_clearing = true;
  const auto end_group = [&] {
    if (!std::exchange(is_clearing, true)) all.insert(all.end(), group.begin(), group.end());
    group.clear();
  };
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Flow::Step& step = steps[i];
    const Holder* slot = step.written.empty() ? nullptr : &code.flow.holder(step.written.front());
    if (!slot || slot->kind != Holder::Kind::Slot || slot->number - offset >= size) continue;
    const auto is_same_slot = [&](const Store& store) { return store.slot == step.written.front(); };
    if (is_number || std::any_of(group.begin(), group.end(), is_same_slot) ||
        (!group.empty() && steps[group.back().step].block != step.block))
      end_group();
    // Numba loads a number's old value before it assigns, with the type of the new one. The store itself may
    // be of a float's bits.
    std::size_t before = i;
    while (before > 0 && is_move(steps[before - 1])) --before;
    const bool has_loaded = is_number && before > 0 && steps[before - 1].copied == step.written.front() &&
                            code.lines[before - 1] == code.lines[i];
    const std::string_view operation = steps[has_loaded ? before - 1 : i].text->operation;
    group.push_back({i, step.written.front(), operation.ends_with(".f32") || operation.ends_with(".f64")});
    if (has_loaded || !step.copied || !code.flow.is_zero(*step.copied)) is_clearing = false;
  }
  end_group();
  return all;
}

// Numba's temporaries do not outlive their statement, so a record that does is the variable's.
std::vector<std::vector<Assignment>> find_later_records(const NumbaCode& code, std::string_view name,
                                                        const std::vector<Store>& stores,
                                                        const std::vector<std::uint64_t>& offsets) {
  const std::vector<Flow::Step>& steps = code.flow.steps();
  std::vector<std::vector<Assignment>> parts(offsets.size());
  for (const auto& entry : code.statements) {
    const int line = entry.first;
    const auto is_here = [&](const Store& store) { return code.lines[store.step] == line; };
    if (offsets.empty() || entry.second.assigned.size() != 1 || !entry.second.assigns(name) ||
        std::any_of(stores.begin(), stores.end(), is_here))
      continue;
    const std::set<HolderId> used = used_elsewhere(code, name, line, {});
    std::vector<std::size_t> outliving;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (code.lines[i] == line && !is_move(steps[i]) && steps[i].written.size() == 1 &&
          used.contains(steps[i].written.front()) &&
          code.flow.holder(steps[i].written.front()).kind == Holder::Kind::Register &&
          !code.flow.is_zero(steps[i].written.front()))
        outliving.push_back(i);
    }
    if (outliving.size() != offsets.size() || outliving.back() - outliving.front() + 1 != offsets.size() ||
        !loads_record(code, outliving.front(), offsets))
      continue;
    for (std::size_t i = 0; i < offsets.size(); ++i)
      parts[i].push_back({outliving[i], true, steps[outliving[i]].written.front()});
  }
  return parts;
}

void add_lost_assignments(const NumbaCode& code, std::string_view name, std::vector<Assignment>& found) {
  std::set<int> lost;
  for (const auto& [line, statement] : code.statements)
    if (statement.assigns(name)) lost.insert(line);
  for (const Assignment& one : found)
    if (one.holder) lost.erase(line_of(code, one, name));
  const std::set<int> with_code(code.lines.begin(), code.lines.end());
  std::vector<Assignment> first;
  for (std::size_t i = 0; i < code.lines.size(); ++i) {
    const int line = code.lines[i];
    if (lost.contains(line)) first.push_back({i, true, std::nullopt});
    // A statement with no code at all takes effect where the next one begins.
    const auto above = lost.lower_bound(line);
    if (above == lost.begin() || *with_code.lower_bound(*std::prev(above)) != line) continue;
    const Flow::Block& block = code.flow.blocks()[code.flow.steps()[i].block];
    std::vector<std::size_t> sources = {i - 1};
    if (i == block.begin) sources.clear();
    for (const std::size_t other : block.predecessors)
      if (i == block.begin) sources.push_back(code.flow.blocks()[other].end - 1);
    for (const std::size_t source : sources) {
      // A note there is the statement's own, unless it is that of the one before.
      if (code.lines[source] < line)
        (code.assigns(code.lines[source], name) ? found : first).push_back({i, false, std::nullopt});
    }
  }
  found.insert(found.begin(), first.begin(), first.end());
}

}  // namespace lanedb::cuda
