#include "debugger/survey.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "base/error.h"
#include "base/interrupt.h"
#include "debugger/assigned.h"
#include "debugger/contents.h"
#include "debugger/debugger.h"
#include "debugger/focus_context.h"
#include "debugger/overruns.h"
#include "expr/expression.h"
#include "expr/names.h"
#include "stack/stack.h"
#include "target/target.h"

namespace lanedb {
namespace {

using Reason = Survey::Gap::Reason;

constexpr std::size_t kMostColumns = 16;
constexpr std::size_t kDeepestFrame = 256;
constexpr int kDeepestPart = 6;

// Not an Error, so that nothing on the way takes it for the failure of one lane.
struct WouldCall {};

// A lane's own frame with the names of another, and no way to run the program.
class LaneContext final : public FocusContext {
 public:
  // What it reads goes into `reads`, unless that is null.
  LaneContext(Debugger& debugger, const Focus& focus, const Frame& frame, const LookupContext& place,
              std::shared_ptr<std::vector<MemoryRange>> reads)
      : FocusContext(debugger, focus, place),
        frame_(frame),
        viewpoint_(frame, [&debugger, &frame] { return debugger.runtimes.work_item(frame).item; }) {
    if (reads) viewpoint_ = viewpoint_.logging_to(std::move(reads));
  }

  Viewpoint viewpoint() override { return viewpoint_; }
  const Frame* frame() override { return &frame_; }
  Bytes call(Pc, const Type&, std::span<const CallArgument>) override { throw WouldCall(); }

 private:
  const Frame& frame_;
  Viewpoint viewpoint_;
};

bool assigns(const Node& node) {
  return node.kind == NodeKind::Assign || node.kind == NodeKind::PreIncrement ||
         node.kind == NodeKind::PostIncrement ||
         std::any_of(node.operands.begin(), node.operands.end(), assigns);
}

void collect_locals(const Node& node, Names& names, std::vector<FrameVariable>& locals) {
  if (node.kind == NodeKind::Name && !names.is_supplied_function(node.text)) {
    const std::optional<Binding> binding = names.find(node.text);
    if (binding && binding->local != nullptr) locals.push_back(*binding->local);
  }
  if (node.kind == NodeKind::FileName) return;
  for (const Node& operand : node.operands) collect_locals(operand, names, locals);
}

// The expression, as one frame understands it.
struct Question {
  Question(Debugger& debugger, const Focus& where, std::string_view text) : focus(where) {
    FocusContext context(debugger, focus);
    const Frame& frame = debugger.frame(focus);
    place = frame.context();
    function = frame.function();
    expression = Expression::parse(text, context);
    expression.check_names(context);
    Names names(context);
    collect_locals(expression.root(), names, locals);
    for (std::size_t level = 0; level < frame.level(); ++level)
      if (frame.stack().frame(level)->function() == function)
        outer_frames = frame.stack().size() - focus.level;
  }

  Focus focus;
  LookupContext place;
  const Function* function = nullptr;
  std::size_t outer_frames = 0;  // counting itself; 0 unless it has called the same function again
  Expression expression;
  std::vector<FrameVariable> locals;
};

// The selected lane may be in a callee, or in the arm of a branch that lacks the variable.
std::optional<Question> ask_elsewhere(Debugger& debugger, const Focus& first, const Residents& residents,
                                      std::string_view text) {
  std::set<const Scope*> tried;
  std::set<Pc> seen;
  std::vector<LaneRef> lanes{first.lane_ref()};
  for (const Resident& resident : residents.all)
    if (seen.insert(residents.inferior->target()->pc(resident.lane)).second) lanes.push_back(resident.lane);
  for (const LaneRef lane : lanes) {
    Focus focus{first.inferior, lane.thread, lane.lane};
    for (; focus.level < kDeepestFrame && debugger.find_frame(focus) != nullptr; ++focus.level) {
      const CodePlace& place = debugger.frame(focus).place();
      if (!place.scope || !tried.insert(place.scope).second ||
          debugger.runtimes.role(place) != CodeRole::User)
        continue;
      try {
        return Question(debugger, focus, text);
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::Interrupted) throw;
      }
    }
  }
  return std::nullopt;
}

class Surveyor {
 public:
  Surveyor(Debugger& debugger, const Question& question, const PrintOptions& options, Survey& survey)
      : debugger_(debugger),
        question_(question),
        options_(options),
        survey_(survey),
        overruns_(survey.residents.inferior->target()) {}

  void read(std::uint32_t resident) {
    Inferior& inferior = *survey_.residents.inferior;
    const LaneRef lane = survey_.residents.all[resident].lane;
    Stack stack(*inferior.target(), inferior.modules(), lane);
    try {
      const Frame* frame = counterpart(stack);
      const Verdict& verdict =
          frame != nullptr ? judge(*frame, inferior.target()->lanes(lane.thread).active.contains(lane.lane))
                           : judge_stranger(stack);
      if (verdict.gap) return survey_.gaps[*verdict.gap].residents.push_back(resident);
      LaneContext context(debugger_, {inferior.number(), lane.thread, lane.lane, frame->level()}, *frame,
                          question_.place, overruns_.can_find() ? reads_ : nullptr);
      reads_->clear();
      const Value value = question_.expression.evaluate(context);
      if (const std::optional<Overrun> overrun = overruns_.find(*reads_, value))
        return survey_.gaps[gap_for(Reason::Failed, "It reads " + overrun->place() + ".", {})]
            .residents.push_back(resident);
      record(survey_.sections[verdict.section], resident, value);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
      survey_.gaps[gap_for(Reason::Failed, error.what(), {})].residents.push_back(resident);
    }
  }

  // Makes the first section that of the selected frame.
  void begin_at(const Frame& frame) { judge(frame, true); }

 private:
  struct Verdict {
    std::optional<std::size_t> gap;
    std::size_t section = 0;
  };
  struct Leaf {
    std::string path;
    Value value;
  };

  static SourceLine line_of(const Frame& frame) {
    const std::optional<LineInfo>& line = frame.place().line;
    return line ? SourceLine{line->file, line->line} : SourceLine{};
  }

  const Frame* counterpart(Stack& stack) const {
    if (question_.outer_frames != 0) {
      const Frame* frame = stack.frame(stack.size() - question_.outer_frames);
      return frame != nullptr && frame->function() == question_.function ? frame : nullptr;
    }
    if (question_.locals.empty() && question_.focus.level == 0) return &stack.top();
    for (const Frame* frame = &stack.top(); frame && frame->level() < question_.focus.level + kDeepestFrame;
         frame = frame->caller())
      if (frame->function() == question_.function) return frame;
    return question_.locals.empty() ? &stack.top() : nullptr;
  }

  const Verdict& judge(const Frame& frame, bool is_active) {
    const auto [entry, is_new] = verdicts_.try_emplace({frame.lookup_pc(), frame.place().scope, is_active});
    Verdict& verdict = entry->second;
    if (!is_new) return verdict;
    const SourceLine line = line_of(frame);
    std::string doubtful;
    for (const FrameVariable& local : question_.locals) {
      if (!is_in_scope(local, frame))
        verdict.gap = gap_for(Reason::OutOfScope, local.name, line);
      else if (is_before_declaration(local, frame))
        verdict.gap = gap_for(Reason::NotAssigned, local.name, line);
      else if (may_have_skipped_declaration(local, frame))
        doubtful = local.name;
      if (verdict.gap) return verdict;
    }
    // Those that wait there while others run are the ones that have jumped.
    if (!doubtful.empty() && !is_active) {
      verdict.gap = gap_for(Reason::MaybeSkipped, doubtful, line);
      return verdict;
    }
    std::vector<Survey::Section>& sections = survey_.sections;
    const auto same = std::find_if(sections.begin(), sections.end(), [&](const Survey::Section& section) {
      return section.line.file == line.file && section.line.line == line.line;
    });
    verdict.section = same - sections.begin();
    if (same == sections.end()) sections.push_back({line});
    if (!doubtful.empty()) sections[verdict.section].doubtful = doubtful;
    return verdict;
  }

  const Verdict& judge_stranger(Stack& stack) {
    const Frame& frame = user_frame(debugger_, stack);
    const auto [entry, is_new] = strangers_.try_emplace(frame.lookup_pc());
    if (is_new)
      entry->second.gap =
          gap_for(Reason::OtherFunction, debugger_.runtimes.frame_name(frame), line_of(frame));
    return entry->second;
  }

  std::size_t gap_for(Reason reason, const std::string& detail, SourceLine line) {
    const auto [entry, is_new] =
        gaps_.try_emplace({reason, detail, line.file, line.line}, survey_.gaps.size());
    if (is_new) survey_.gaps.push_back({reason, detail, line});
    return entry->second;
  }

  // False if there are too many.
  bool split(const Value& whole, std::string path, int depth, std::vector<Leaf>& leaves) const {
    Value value = options_.raw ? whole : unwrap(debugger_, whole);
    const std::optional<Parts> parts =
        depth < kDeepestPart && !options_.raw ? parts_of(debugger_, value) : std::nullopt;
    if (!parts || parts->count == 0) {
      leaves.push_back({std::move(path), std::move(value)});
      return leaves.size() <= kMostColumns;
    }
    if (parts->count > kMostColumns) return false;
    for (std::uint64_t index = 0; index < parts->count; ++index) {
      const NamedValue part = parts->at(index);
      const bool needs_dot = !part.name.empty() && !part.name.starts_with('[');
      if (!split(part.value, path + (needs_dot ? "." : "") + part.name, depth + 1, leaves)) return false;
    }
    return true;
  }

  void record(Survey::Section& section, std::uint32_t resident, const Value& value) {
    if (value.size() <= options_.max_value_size) value.fetch();
    std::vector<Leaf> leaves;
    if (!split(value, "", 0, leaves)) leaves = {{"", value}};
    for (const Leaf& leaf : leaves)
      if (is_small_scalar(leaf.value.type())) leaf.value.fetch();
    if (section.residents.empty() && leaves.size() > 1) section.first_value = format_nested(value, options_);
    section.residents.push_back(resident);
    for (const Leaf& leaf : leaves) {
      auto column = std::find_if(section.columns.begin(), section.columns.end(),
                                 [&](const Survey::Column& old) { return old.path == leaf.path; });
      if (column == section.columns.end()) column = section.columns.insert(column, {leaf.path});
      column->cells.push_back(cell_for(*column, resident, leaf.value));
    }
  }

  Survey::Cell cell_for(Survey::Column& column, std::uint32_t resident, const Value& value) {
    if (is_small_scalar(value.type()) && !value.is_partly_absent()) {
      if (column.type == nullptr) column.type = &value.type();
      if (column.type == &value.type() || same_type(*column.type, value.type()))
        return {resident, false, load<std::uint64_t>(value.bytes())};
    }
    const auto [entry, is_new] = texts_.try_emplace(format_nested(value, options_), survey_.texts.size());
    if (is_new) survey_.texts.push_back(entry->first);
    return {resident, true, entry->second};
  }

  Debugger& debugger_;
  const Question& question_;
  const PrintOptions& options_;
  Survey& survey_;
  Overruns overruns_;
  const std::shared_ptr<std::vector<MemoryRange>> reads_ = std::make_shared<std::vector<MemoryRange>>();
  std::map<std::tuple<Pc, const Scope*, bool>, Verdict> verdicts_;
  std::map<Pc, Verdict> strangers_;
  std::map<std::tuple<Reason, std::string, const SourceFile*, int>, std::size_t> gaps_;
  std::unordered_map<std::string, std::uint64_t> texts_;
};

void narrow(const Debugger& debugger, Residents& residents, const Focus& focus,
            SurveyRequest::Extent extent) {
  if (extent == SurveyRequest::Extent::Launch) return;
  const bool is_group = extent == SurveyRequest::Extent::Group;
  if (is_group && !(residents.sample && residents.sample->group_id))
    throw Error(ErrorKind::Unavailable, "The selected thread is in no known work-group.");
  std::erase_if(residents.all, [&](const Resident& resident) {
    return is_group ? work_item_of(debugger, *residents.inferior, resident.lane)->group_id !=
                          residents.sample->group_id
                    : resident.lane.thread != focus.thread;
  });
}

Question ask(Debugger& debugger, const Focus& focus, std::string_view text, Survey& survey) {
  try {
    return {debugger, focus, text};
  } catch (const Error& error) {
    std::optional<Question> other = error.kind() == ErrorKind::NotFound
                                        ? ask_elsewhere(debugger, focus, survey.residents, text)
                                        : std::nullopt;
    if (!other) throw;
    survey.borrowed_frame = debugger.runtimes.frame_name(debugger.frame(other->focus));
    return std::move(*other);
  }
}

}  // namespace

Survey survey_lanes(Debugger& debugger, const Focus& focus, const SurveyRequest& request) {
  constexpr std::uint32_t kBetweenReports = 256;
  Survey survey{find_residents(debugger, focus)};
  narrow(debugger, survey.residents, focus, request.extent);
  const Question question = ask(debugger, focus, request.expression, survey);
  if (assigns(question.expression.root()))
    throw Error(ErrorKind::Usage, "\"lanes\" only reads. To assign in many lanes, use \"thread apply\".");
  Surveyor surveyor(debugger, question, request.options, survey);
  surveyor.begin_at(debugger.frame(question.focus));
  try {
    for (std::uint32_t resident = 0; resident < survey.residents.all.size(); ++resident) {
      check_interrupt();
      if (resident % kBetweenReports == 0 && request.on_progress)
        request.on_progress(resident, survey.residents.all.size());
      surveyor.read(resident);
    }
  } catch (const WouldCall&) {
    throw Error(
        ErrorKind::Usage,
        "\"lanes\" does not run the program's functions. To call one in many lanes, use \"thread apply\".");
  }
  std::erase_if(survey.sections, [](const Survey::Section& section) { return section.residents.empty(); });
  std::erase_if(survey.gaps, [](const Survey::Gap& gap) { return gap.residents.empty(); });
  return survey;
}

}  // namespace lanedb
