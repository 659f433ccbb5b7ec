#include "runtimes/numba/compiled_function.h"

#include <algorithm>
#include <map>

#include "arch/x86_registers.h"

namespace lanedb::numba {

// It is a `def` on line 2, a line for each tuple and each reduction, and so on to a `return`: an unbroken run
// of numbers, apart from those that have no code.
int last_generated_line(const Function& body) {
  int reductions = 0;
  int tuples = 0;
  for (const Variable* variable : body.scope()->variables()) {
    if (variable->is_parameter && variable->name.ends_with("__arr")) ++reductions;
    if (variable->is_parameter && variable->name.starts_with("expanded__tuple__var")) ++tuples;
  }
  return 4 + (reductions > 0 ? 1 + 2 * reductions : 0) + (tuples + 1) / 2;
}

CompiledFunction::CompiledFunction(const Module& module, const Function& function, Origin origin)
    : module_(module), function_(function), origin_(std::move(origin)) {
  is_optimized_.defer([this] { return detect_optimization(); });
  graph_.defer(
      [this] { return std::make_unique<CodeGraph>(module_, module_.loaded_at(function_.ranges.front())); });
  traffic_.defer([this]() -> std::unique_ptr<FrameTraffic> {
    if (module_.kind() == ModuleKind::Device || is_optimized() || graph_()->blocks().empty()) return nullptr;
    return std::make_unique<FrameTraffic>(trace_frame(*graph_(), frame_base() == x86::kRbp));
  });
}

std::optional<Register> CompiledFunction::frame_base() const {
  const LocationProgram& program = function_.frame_base().otherwise;
  if (program.size() != 1 || program[0].op != Op::InRegister) return std::nullopt;
  return Register(program[0].a);
}

std::optional<Place> CompiledFunction::place_of(const Variable& variable) const {
  const LocationProgram& program = variable.location().otherwise;
  if (program.size() != 1) return std::nullopt;
  if (program[0].op == Op::FrameBase && frame_base())
    return Place{*frame_base(), static_cast<std::int64_t>(program[0].a)};
  if (program[0].op == Op::RegisterValue)
    return Place{Register(program[0].a), static_cast<std::int64_t>(program[0].b)};
  return std::nullopt;
}

bool CompiledFunction::detect_optimization() const {
  if (module_.kind() == ModuleKind::Device) return false;
  const std::vector<const Variable*>& variables = function_.scope()->variables();
  const auto has_slot = [this](const Variable* variable) { return place_of(*variable).has_value(); };
  const auto is_elsewhere = [&](const Variable* variable) {
    return !has_slot(variable) &&
           (!variable->location().entries.empty() || !variable->location().otherwise.empty());
  };
  return std::any_of(variables.begin(), variables.end(), is_elsewhere) ||
         (!variables.empty() && std::none_of(variables.begin(), variables.end(), has_slot));
}

// Numba takes lines of its own files into the user's where it expands a call such as sum() in a parallel
// function.
bool CompiledFunction::is_foreign(int line) const {
  if (origin_.loop) return !origin_.contains(line);
  if (!origin_.source || origin_.contains(line)) return false;
  // A function of the same file that is inlined here has its own lines.
  const PythonSource::Definition* other = origin_.source->definition_at(line);
  return !other || !origin_.source->mentions("inline", other->first_line, other->def_line);
}

void CompiledFunction::correct_lines(const CodeGraph& graph, std::vector<int>& lines) const {
  const int header = origin_.function->declaration.line;
  const bool has_body_lines =
      std::any_of(lines.begin(), lines.end(), [&](int line) { return line > header; });
  const std::optional<CodeGraph::Loop> loop = origin_.loop ? graph.outermost_loop() : std::nullopt;
  const int generated = origin_.loop ? last_generated_line(function_) : 0;
  std::set<int> in_body;
  for (std::size_t i = 0; loop && i < lines.size(); ++i)
    if (loop->body[i]) in_body.insert(lines[i]);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool is_hoisted = loop && !loop->body[i] && in_body.contains(lines[i]);
    const bool is_header =
        has_body_lines && lines[i] <= header && (lines[i] >= origin_.first_line || !origin_.source);
    const std::vector<std::size_t>& next = graph.blocks()[i].successors;
    // A loop near the top of its file shares line numbers with the generated code, which ends each iteration
    // too.
    const bool ends_iteration = loop && std::find(next.begin(), next.end(), loop->header) != next.end();
    const bool is_generated = lines[i] <= generated && (!loop || !loop->body[i] || ends_iteration);
    if (is_header || is_hoisted || is_generated || is_foreign(lines[i])) lines[i] = 0;
  }
}

// A slot that gets one value is a statement's. The others merge the values of several paths.
std::set<Pc> CompiledFunction::find_definitions(const LineTable& table) const {
  std::set<Pc> definitions;
  if (!traffic()) return definitions;
  std::map<Place, std::vector<const StackAccess*>> stores;
  for (const std::size_t block : graph_()->order())
    for (const StackAccess& access : traffic()->accesses[block])
      if (access.is_store) stores[access.extent.place].push_back(&access);
  for (const Variable* variable : function_.scope()->variables()) {
    const std::optional<Place> place = place_of(*variable);
    if (!place) continue;
    std::vector<const StackAccess*>& own = stores[*place];
    const auto values =
        std::count_if(own.begin(), own.end(), [](const StackAccess* store) { return !store->stores_zero(); });
    const auto definition = std::find_if(own.begin(), own.end(), [&](const StackAccess* store) {
      const auto match = table.find(module_.file_address(store->pc));
      return match && !match->is_generated && match->row->line == variable->declaration.line &&
             (values == 0 || !store->stores_zero());
    });
    if (values <= 1 && definition != own.end()) definitions.insert((*definition)->pc);
  }
  return definitions;
}

std::vector<LineRow> CompiledFunction::corrected_rows(const LineTable& table) const {
  const std::span<const LineRow> own = table.rows_in(function_.ranges.front());
  written_lines_ = table;
  const int header = origin_.loop ? origin_.loop->line : function_.declaration.line;
  if (!is_optimized()) {
    line_flow_ = std::make_unique<LineFlow>(
        module_, function_, table, header,
        [this](const CodeGraph& graph, std::vector<int>& lines) { correct_lines(graph, lines); },
        find_definitions(table), origin_.source.get());
    if (line_flow_->is_usable()) return line_flow_->rows(module_, origin_.file);
    line_flow_.reset();
  }
  std::vector<LineRow> rows(own.begin(), own.end());
  std::erase_if(rows, [](const LineRow& row) { return row.is_end; });
  if (!origin_.loop) return rows;
  const int generated = last_generated_line(function_);
  for (LineRow& row : rows) {
    if (!row.file || row.file->name != "<string>") continue;
    row.file = origin_.file;
    if (row.line > std::max(generated, header) && !is_foreign(row.line)) continue;
    row.line = header;
    row.is_statement = false;
  }
  return rows;
}

std::optional<std::vector<Pc>> CompiledFunction::stops(int line) const {
  function_.unit->lines();  // corrects them, if that is still to do
  return line_flow_ ? std::optional(line_flow_->stops(line)) : std::nullopt;
}

std::unique_ptr<SlotFlow> CompiledFunction::follow(std::vector<Slot> slots) const {
  const auto can_move = [this](const Slot& slot) {
    return traffic()->moves_stack && slot.extent.place.base == x86::kRsp;
  };
  if (!traffic() || slots.size() > SlotFlow::kMaxSlots || std::any_of(slots.begin(), slots.end(), can_move))
    return nullptr;
  return std::make_unique<SlotFlow>(*graph_(), *traffic(), std::move(slots),
                                    [this](Pc pc) { return written_line(pc); });
}

int CompiledFunction::written_line(Pc pc) const {
  const LineTable& current = function_.unit->lines();
  const auto match =
      (written_lines_.rows().empty() ? current : written_lines_).find(module_.file_address(pc));
  return match ? match->row->line : 0;
}

// The block that tests the loop's iterator copies the index to a slot that is cleared only in other blocks.
std::optional<Place> CompiledFunction::index_of(const CodeGraph::Loop& loop) const {
  std::set<Place> left;
  for (const StackAccess& access : traffic()->accesses[loop.test])
    if (access.is_store && access.extent.size == 8 && !access.constant) left.insert(access.extent.place);
  for (const StackAccess& access : traffic()->accesses[loop.test])
    if (access.stores_zero()) left.erase(access.extent.place);
  std::erase_if(left, [this](Place place) { return !traffic()->cleared.contains(place); });
  return left.size() == 1 ? std::optional(*left.begin()) : std::nullopt;
}

std::map<std::string, std::vector<Place>> CompiledFunction::loop_indexes() const {
  std::map<std::string, std::vector<Place>> indexes;
  if (!origin_.loop || !origin_.source || !traffic()) return indexes;
  const std::vector<CodeGraph::Loop> loops = graph_()->loops();
  for (const CodeGraph::Loop& loop : loops) {
    // The outermost is the generated one. A prange inside it runs as a plain loop, under its own line.
    const int line = &loop == &loops.front() ? origin_.loop->line
                                             : written_line(graph_()->blocks()[loop.test].range.end - 1);
    const std::string name = origin_.source->parallel_index(line);
    const std::optional<Place> place = index_of(loop);
    if (place && !name.empty() && (&loop == &loops.front() || line > origin_.loop->line))
      indexes[name].push_back(*place);
  }
  return indexes;
}

std::optional<Place> CompiledFunction::result_pointer() const {
  if (!traffic() || traffic()->moves_stack) return std::nullopt;
  for (const StackAccess& access : traffic()->accesses.front())
    if (access.stores_first_argument) return access.extent.place;
  return std::nullopt;
}

}  // namespace lanedb::numba
