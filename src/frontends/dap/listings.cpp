#include "frontends/dap/listings.h"

#include <algorithm>

#include "arch/architecture.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "debugger/value_tree.h"
#include "stack/stack.h"
#include "target/target.h"
#include "values/variables.h"

namespace lanedb::dap {
namespace {

// For a client that does not page.
constexpr std::uint64_t kMostRows = 10'000;

Listing listing_of(const std::function<std::vector<Row>()>& all) {
  return {[all](Page page) {
    std::vector<Row> rows = all();
    rows.resize(std::min(rows.size(), page.end));
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(std::min(rows.size(), page.start)));
    return rows;
  }};
}

std::vector<Row> variable_rows(Debugger& debugger, const Focus& focus) {
  const Frame& frame = debugger.frame(focus);
  const std::vector<NamedValue> locals = debugger.locals(frame);
  std::vector<NamedValue> all = locals;
  for (NamedValue& argument : debugger.arguments(frame)) all.push_back(std::move(argument));
  std::vector<Row> rows;
  std::map<std::string, int> uses;
  for (const auto& [name, value] : all) {
    // The client tells variables apart by name alone, and an expression finds only the innermost.
    const int hiders = uses[name]++;
    const std::string shown =
        hiders == 0 ? name
                    : fmt::format("{} (shadowed{})", name, hiders == 1 ? "" : fmt::format(" {}", hiders));
    const auto read = [&debugger, focus, shown] {
      for (const Row& row : variable_rows(debugger, focus)) {
        if (row.name == shown) return row.value;
      }
      throw Error(ErrorKind::NotFound, "No symbol \"{}\" in current context.", shown);
    };
    rows.push_back({shown, focus, hiders == 0 ? name : "", value, read, true});
  }
  std::rotate(rows.begin(), rows.begin() + std::ssize(locals), rows.end());
  return rows;
}

// By the variable's name. A lane that has come here from elsewhere has other variables at this level.
std::map<std::string, std::vector<Row>> lane_rows(Debugger& debugger, const Focus& focus) {
  const Scope* scope = debugger.frame(focus).place().scope;
  std::map<std::string, std::vector<Row>> rows;
  for (const int lane : debugger.inferior(focus).target()->lanes(*focus.thread).active) {
    Focus own = focus;
    own.lane = lane;
    const Frame* frame = debugger.find_frame(own);
    if (frame == nullptr || frame->place().scope != scope) continue;
    for (Row& row : variable_rows(debugger, own)) {
      const std::string name = std::exchange(row.name, fmt::format("lane {}", lane));
      rows[name].push_back(std::move(row));
    }
  }
  return rows;
}

std::string lanes_text(const std::vector<Row>& lanes, PrintOptions options) {
  options.summary = true;
  std::vector<std::pair<LaneMask, std::string>> groups;
  for (const Row& row : lanes) {
    const std::string text = format_nested(row.value, options);
    auto group =
        std::find_if(groups.begin(), groups.end(), [&](const auto& each) { return each.second == text; });
    if (group == groups.end()) group = groups.emplace(group, LaneMask(), text);
    group->first.add(row.focus.lane);
  }
  std::vector<std::string> parts;
  for (const auto& [mask, text] : groups) parts.push_back(fmt::format("{}: {}", format_lanes(mask), text));
  return join(parts, ", ");
}

bool is_map(const ValueTree& tree) {
  return tree.rendering() != nullptr && tree.rendering()->shape == Rendering::Shape::Map;
}

std::uint64_t count_rows(const ValueTree& tree) {
  return is_map(tree) ? tree.count() / 2 : tree.count();
}

// A map's children alternate, key and value; each pair makes one row.
Row child_row(Debugger& debugger, const Row& parent, const ValueTree& tree, std::uint64_t row) {
  const std::uint64_t index = is_map(tree) ? 2 * row + 1 : row;
  const ValueTree::Child child = tree.child(index);
  std::string name = child.name;
  if (is_map(tree)) name = "[" + format_nested(tree.child(index - 1).value, debugger.print_options) + "]";
  if (child.role == ValueTree::Role::Pointee) name = "*" + parent.name;
  const auto read = [&debugger, read_parent = parent.read_again, index] {
    const ValueTree now(read_parent(), debugger.print_options);
    if (index >= now.count()) throw Error(ErrorKind::NotFound, "The value no longer has that part.");
    return now.child(index).value;
  };
  return {name.empty() ? fmt::format("<anonymous {}>", row) : name, parent.focus,
          tree.expression_of(child, parent.expression), child.value, read};
}

}  // namespace

Listing list_variables(Debugger& debugger, const Focus& focus) {
  return listing_of([&debugger, focus] { return variable_rows(debugger, focus); });
}

Listing list_lanes(Debugger& debugger, const Focus& focus) {
  return listing_of([&debugger, focus] {
    std::map<std::string, std::vector<Row>> by_name = lane_rows(debugger, focus);
    std::vector<Row> rows = variable_rows(debugger, focus);
    for (Row& row : rows) {
      row.lanes =
          listing_of([&debugger, focus, name = row.name] { return lane_rows(debugger, focus)[name]; });
      row.lane_values = std::move(by_name[row.name]);
      row.lanes->count = row.lane_values.size();
    }
    return rows;
  });
}

Listing list_registers(Debugger& debugger, const Focus& focus) {
  return listing_of([&debugger, focus] {
    std::vector<Row> rows;
    for (const RegisterInfo& info : debugger.inferior(focus).architecture().registers()) {
      if (info.is_part || info.group != RegisterGroup::General ||
          !debugger.frame(focus).stack().top().read_register(info.id))
        continue;
      const auto read = [&debugger, focus, &info] {
        return register_value(info, debugger.frame(focus), debugger.viewpoint(focus));
      };
      rows.push_back({info.name, focus, "$" + info.name, read(), read, true});
    }
    return rows;
  });
}

Listing list_children(Debugger& debugger, const Row& row) {
  if (row.lanes) return *row.lanes;
  const ValueTree first(row.value, debugger.print_options);
  const auto rows = [&debugger, row](Page page) {
    const ValueTree tree(row.read_again(), debugger.print_options);
    std::vector<Row> children;
    for (std::uint64_t index = page.start,
                       end = std::min({page.end, page.start + kMostRows, count_rows(tree)});
         index < end; index++)
      children.push_back(child_row(debugger, row, tree, index));
    return children;
  };
  return {rows, count_rows(first), first.is_indexed() || is_map(first)};
}

std::string row_text(const Row& row, PrintOptions options) {
  options.pretty = options.array = false;
  return row.lanes ? lanes_text(row.lane_values, options) : format_nested(row.value, options);
}

}  // namespace lanedb::dap
