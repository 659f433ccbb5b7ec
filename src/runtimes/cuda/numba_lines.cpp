#include "runtimes/cuda/numba_lines.h"

#include <algorithm>
#include <set>

#include "symbols/cubin/locations.h"
#include "symbols/line_amendment.h"
#include "symbols/module.h"

namespace lanedb::cuda {
namespace {

bool only_copies(const cubin::Flow& flow, std::size_t first, std::size_t last) {
  for (std::size_t i = first; i <= last; ++i)
    if (!flow.steps()[i].text->operation.starts_with("mov.")) return false;
  return true;
}

// `rows` are those of one function, in order.
void correct(const cubin::Flow& flow, std::span<LineRow> rows) {
  std::set<int> later;
  const LineRow* next = nullptr;  // that has a line
  for (std::size_t i = rows.size(); i-- > 0;) {
    LineRow& row = rows[i];
    if (row.line == 0 || row.is_end) continue;
    const std::optional<std::size_t> first = flow.step_at(raw(row.address));
    const std::optional<std::size_t> after = next ? flow.step_at(raw(next->address)) : std::nullopt;
    if (first && after && *first < *after && row.file == next->file && row.line > next->line &&
        later.contains(row.line) && flow.steps()[*first].block == flow.steps()[*after].block &&
        only_copies(flow, *first, *after - 1))
      row.line = next->line;
    later.insert(row.line);
    next = &row;
  }
}

LineTable corrected(const cubin::Cubin& cubin, const LineTable& table) {
  std::vector<LineRow> rows(table.rows().begin(), table.rows().end());
  const auto row_at = [&](Pc pc) {
    return std::partition_point(rows.begin(), rows.end(),
                                [&](const LineRow& row) { return raw(row.address) < pc; });
  };
  for (const cubin::Code& function : cubin.functions()) {
    const std::span<LineRow> own(row_at(function.range.begin), row_at(function.range.end));
    if (const cubin::Flow* flow = own.size() > 1 ? cubin.flow_of(function) : nullptr) correct(*flow, own);
  }
  return LineTable(std::move(rows));
}

}  // namespace

void correct_numba_lines(const Module& module) {
  const cubin::Cubin* cubin = cubin::cubin_of(module);
  if (!cubin) return;
  for (const Unit* unit : module.debug_info()->units()) {
    // The cubin lasts as long as its units.
    if (unit->info().producer.ends_with("(Numba)"))
      amend_lines(*unit, {nullptr, [cubin](const LineTable& table) { return corrected(*cubin, table); }});
  }
}

}  // namespace lanedb::cuda
