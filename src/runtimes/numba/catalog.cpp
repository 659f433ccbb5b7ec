#include "runtimes/numba/catalog.h"

#include <algorithm>
#include <limits>

#include "runtimes/numba/mangling.h"
#include "symbols/elf/byte_reader.h"
#include "symbols/line_amendment.h"

namespace lanedb::numba {
namespace {

bool is_loop_body(const Function& function) {
  return function.name.starts_with(kLoopPrefix);
}

std::vector<const Function*> functions_in(const Module& module) {
  std::vector<const Function*> all;
  for (const Unit* unit : module.debug_info()->units()) {
    for (const NameEntry& entry : unit->names()) {
      const Function* function = entry.kind == NameKind::Function ? unit->function(entry) : nullptr;
      if (function && is_numba_function(*function) && function->scope()) all.push_back(function);
    }
  }
  return all;
}

// A unit can outlive its module, which the correction reads: by then it is no longer asked.
void correct_lines(const std::shared_ptr<CompiledFunction>& compiled) {
  const Function& function = compiled->function();
  const std::span<const NameEntry> names = function.unit->names();
  // Numba makes a unit for each function. The optimiser may add copies, which are left as they are.
  if (std::count_if(names.begin(), names.end(),
                    [](const NameEntry& entry) { return entry.kind == NameKind::Function; }) > 1)
    return;
  const auto edit = [weak = std::weak_ptr(compiled)](const LineTable& table) {
    const std::shared_ptr<CompiledFunction> alive = weak.lock();
    if (!alive) return table;
    std::vector<LineRow> rows = alive->corrected_rows(table);
    rows.push_back({.address = alive->function().ranges.front().end, .is_end = true});
    return LineTable(std::move(rows));
  };
  amend_lines(*function.unit, {compiled->origin().loop ? compiled->origin().file : nullptr, edit});
}

}  // namespace

std::shared_ptr<const PythonSource> Catalog::source(const std::string& path) {
  const auto [entry, is_new] = sources_.try_emplace(path);
  if (is_new)
    if (std::optional<PythonSource> text = PythonSource::read(path))
      entry->second = std::make_shared<PythonSource>(std::move(*text));
  return entry->second;
}

Origin Catalog::origin_of(const Function& function) {
  const SourceLine& declared = function.declaration;
  Origin origin{&function, declared.file, declared.file ? source(declared.file->path) : nullptr,
                declared.line, std::numeric_limits<int>::max()};
  // Numba declares a function on the line before its first statement. A file that has changed since is no
  // guide.
  const PythonSource::Definition* definition =
      origin.source ? origin.source->definition_at(declared.line) : nullptr;
  if (definition && definition->name == function.name.substr(function.name.rfind('.') + 1)) {
    origin.first_line = definition->first_line;
    origin.last_line = definition->last_line;
  } else {
    origin.source = nullptr;
  }
  return origin;
}

// Nothing in a loop body's unit names its file. Its lines lie in the function that it is linked with.
std::optional<Origin> Catalog::claim(const Function& body, const std::vector<const Function*>& neighbours) {
  const int generated = last_generated_line(body);
  for (const int above : {generated, 0}) {
    for (const Function* parent : neighbours) {
      if (is_loop_body(*parent) || (above == 0 && parent != neighbours.front())) continue;
      Origin origin = origin_of(*parent);
      int first = std::numeric_limits<int>::max();
      for (const LineRow& row : body.unit->lines().rows()) {
        if (row.line <= std::max(above, parent->declaration.line) || !origin.contains(row.line) ||
            !row.file || row.file->name != "<string>")
          continue;
        first = std::min(first, row.line);
        if (!origin.loop && origin.source) origin.loop = origin.source->parallel_loop_around(row.line);
      }
      // Without a loop in the source, it is an array expression, or else lines that only look like the
      // user's.
      if (!origin.loop && above != 0 && first != std::numeric_limits<int>::max())
        origin.loop = PythonSource::ParallelLoop{first};
      if (origin.loop) return origin;
    }
    const std::span<const LineRow> rows = body.unit->lines().rows();
    if (std::any_of(rows.begin(), rows.end(), [&](const LineRow& row) { return row.line > generated; }))
      break;
  }
  return std::nullopt;
}

std::shared_ptr<CompiledFunction> Catalog::adopt(const Module& module, const Function& function,
                                                 Origin origin) {
  return functions_[&function] = std::make_shared<CompiledFunction>(module, function, std::move(origin));
}

void Catalog::add_loop_body(const Module& module, const Function& body,
                            const std::vector<const Function*>& neighbours) {
  unclaimed_.emplace(body.linkage_name, Unclaimed{&module, &body});
  // It is loaded by itself first, and the copy that runs is that one.
  if (is_loop_body(*neighbours.front())) return;
  const auto [known, is_new] = loop_origins_.try_emplace(body.linkage_name);
  if (is_new) known->second = claim(body, neighbours);
  const auto [first, last] = unclaimed_.equal_range(body.linkage_name);
  for (auto copy = first; copy != last && known->second; ++copy) {
    correct_lines(adopt(*copy->second.module, *copy->second.body, *known->second));
    if (copy->second.module != &module) claims_.emplace(&module, copy->second.module);
  }
  unclaimed_.erase(first, last);
}

void Catalog::add(const Module& module) {
  const std::shared_ptr<const Bytes>& image = module.image().contents;
  if (module.kind() != ModuleKind::Jit || !image || !has_text(*image, "clang (Numba)") ||
      !module.debug_info())
    return;
  const std::vector<const Function*> functions = functions_in(module);
  for (const Function* function : functions) {
    if (is_loop_body(*function)) {
      add_loop_body(module, *function, functions);
    } else {
      correct_lines(adopt(module, *function, origin_of(*function)));
    }
  }
}

const CompiledFunction* Catalog::find(const Module& module, const Function& function) {
  if (const auto known = functions_.find(&function); known != functions_.end()) return known->second.get();
  if (!is_numba_function(function) || !function.scope()) return nullptr;
  return adopt(module, function, origin_of(function)).get();
}

std::vector<const Module*> Catalog::claimed_by(const Module& module) const {
  std::vector<const Module*> all;
  const auto [first, last] = claims_.equal_range(&module);
  for (auto next = first; next != last; ++next) all.push_back(next->second);
  return all;
}

}  // namespace lanedb::numba
