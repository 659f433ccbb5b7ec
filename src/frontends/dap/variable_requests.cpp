// Scopes, variables, expressions and the debug console.

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "debugger/debugger.h"
#include "expr/expression.h"
#include "frontends/dap/listings.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::dap {
namespace {

// Of what a pointer points to, and of anything else that is in memory.
std::optional<Address> memory_of(const Value& value) {
  try {
    return value.kind() == TypeKind::Pointer ? to_address(value) : referent(value).address();
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The protocol counts columns in UTF-16 units.
std::size_t units_of(char byte) {
  const auto bits = static_cast<unsigned char>(byte);
  return bits >= 0xF0 ? 2 : bits >> 6U == 2 ? 0 : 1;
}

class Inspector {
 public:
  explicit Inspector(Server& server) : server_(server), debugger_(server.debugger) {}

  void forget() { listings_.clear(); }

  Object scopes(const Arguments& arguments) {
    arguments.number("frameId");
    const Focus focus = server_.focus_of(arguments);
    const auto scope = [&](std::string_view name, Listing listing) {
      return Object()
          .text("name", name)
          .number("variablesReference", listings_.add(std::move(listing)))
          .flag("expensive", false);
    };
    std::vector<Object> all = {
        scope("Locals", list_variables(debugger_, focus)).text("presentationHint", "locals")};
    if (debugger_.inferior(focus).is_device()) all.push_back(scope("Lanes", list_lanes(debugger_, focus)));
    all.push_back(scope("Registers", list_registers(debugger_, focus)).text("presentationHint", "registers"));
    return Object().list("scopes", all);
  }

  Object variables(const Arguments& arguments) {
    const Listing listing = listing_in(arguments);
    std::vector<Object> all;
    if (arguments.text("filter", "") == (listing.is_indexed ? "named" : "indexed"))
      return Object().list("variables", all);
    for (const Row& row : listing.rows(page_of(arguments, "start", "count"))) {
      Object variable = describe(row, "value", arguments).text("name", row.name);
      // An expression would be evaluated in the selected lane.
      const bool is_selected = row.focus.lane == debugger_.focus_on(row.focus.key()).lane;
      if (!row.expression.empty() && is_selected) variable.text("evaluateName", row.expression);
      all.push_back(variable);
    }
    return Object().list("variables", all);
  }

  Object evaluate(const Arguments& arguments) {
    const std::string text = arguments.text("expression");
    const std::string context = arguments.text("context", "");
    const bool is_typed = context == "repl";
    const Focus focus = server_.is_running() ? debugger_.focus() : server_.focus_of(arguments);
    if (is_typed && is_command(text, focus)) {
      debugger_.set_focus(focus);
      server_.execute_console(text);
      return {};
    }
    if (server_.is_running()) throw Error(ErrorKind::Usage, "notStopped");
    if (context == "hover" && Expression::parse(text, *debugger_.context(focus)).may_have_side_effects())
      throw Error(ErrorKind::Usage,
                  "An expression that may change the program is not evaluated for a hover.");
    return describe(expression_row(text, focus), "result", arguments);
  }

  Object set_variable(const Arguments& arguments) {
    Row row = named_row(arguments);
    if (row.lanes) throw Error(ErrorKind::Usage, "Unfold \"{}\", and set it in one lane.", row.name);
    return assign(row, arguments);
  }

  Object set_expression(const Arguments& arguments) {
    return assign(expression_row(arguments.text("expression"), server_.focus_of(arguments)), arguments);
  }

  Object describe_data(const Arguments& arguments) {
    const Row row = arguments.number("variablesReference", 0) != 0
                        ? named_row(arguments)
                        : expression_row(arguments.text("name"), server_.focus_of(arguments));
    if (row.expression.empty() || !row.value.address())
      return Object().null("dataId").text("description",
                                          fmt::format("{} has no address to watch.", row.name));
    // A variable is watched for as long as its frame lives; a part, wherever it lies now.
    server_.watchables.push_back({row.expression, row.focus, !row.is_variable, server_.stop_number()});
    return Object()
        .text("dataId", std::to_string(server_.watchables.size() - 1))
        .text("description", row.expression)
        .texts("accessTypes", {"write", "read", "readWrite"});
  }

  Object complete(const Arguments& arguments) {
    const std::string whole = arguments.text("text");
    const std::vector<std::string_view> lines = split(whole, '\n');
    const auto number =
        static_cast<std::size_t>(arguments.number("line", server_.first_line) - server_.first_line);
    std::string line;
    std::int64_t left = arguments.number("column") - server_.first_column;
    for (const char byte : number < lines.size() ? lines[number] : "") {
      if ((left -= static_cast<std::int64_t>(units_of(byte))) < 0) break;
      line += byte;
    }
    debugger_.set_focus(server_.focus_of(arguments));
    std::vector<Object> targets;
    add_completions(targets, "", line);
    if (!is_command(line, debugger_.focus()) || !contains(line, " "))
      add_completions(targets, "print ", line);
    return Object().list("targets", targets);
  }

 private:
  Listing listing_in(const Arguments& arguments) const {
    return listings_.at(arguments.number("variablesReference"), "variable");
  }

  Row named_row(const Arguments& arguments) const {
    const Listing listing = listing_in(arguments);
    const std::string name = arguments.text("name");
    std::vector<Page> pages = {Page()};
    if (const std::optional<std::int64_t> index =
            name.size() > 2 ? parse_integer(name.substr(1, name.size() - 2)) : std::nullopt;
        index >= 0)
      pages.insert(pages.begin(), {static_cast<std::size_t>(*index), static_cast<std::size_t>(*index) + 1});
    for (const Page page : pages) {
      for (const Row& row : listing.rows(page)) {
        if (row.name == name) return row;
      }
    }
    throw Error(ErrorKind::NotFound, "There is no variable named \"{}\" here.", name);
  }

  Row expression_row(const std::string& text, const Focus& focus) {
    const std::unique_ptr<EvalContext> context = debugger_.context(focus);
    const Expression expression = Expression::parse(text, *context);
    const Value value = expression.evaluate(*context);
    if (is_scalar(value.type())) value.fetch();
    if (!expression.may_have_side_effects())
      return {text,
              focus,
              text,
              value,
              [this, expression, focus] { return expression.evaluate(*debugger_.context(focus)); },
              true};
    return {text, focus, "", value, [value] {
              return value.address() && value.bit_size() == 0
                         ? Value::at(value.type(), *value.address(), value.viewpoint())
                         : value;
            }};
  }

  // The console asks no questions, and `k` or `r` may be a variable that has just gone out of scope.
  static bool is_short_for_harm(std::string_view word, const cli::Command& command) {
    return command.is_drastic && word != command.name;
  }

  // A name such as `n` or `x` is a command too. A variable of the frame wins where the line is an expression.
  bool is_command(const std::string& text, const Focus& focus) {
    if (trim(text).empty()) return true;
    std::string_view rest = text;
    const std::string_view word = cli::take_command_word(rest);
    const auto entries = cli::entries_matching(server_.session.commands.root(), word);
    if (entries.empty() || is_short_for_harm(word, entries.front()->node->command)) return false;
    if (server_.is_running() || debugger_.find_frame(focus) == nullptr) return true;
    try {
      const std::unique_ptr<EvalContext> context = debugger_.context(focus);
      if (Expression::parse(word, *context).type(*context).resolved().kind() == TypeKind::Function)
        return true;
      Expression::parse(text, *context).type(*context);
      return false;
    } catch (const Error&) {
      return true;
    }
  }

  void add_completions(std::vector<Object>& targets, const std::string& prefix,
                       const std::string& line) const {
    const cli::Completion completion = cli::complete_line(server_.session.interpreter, prefix + line);
    std::size_t start = 0;
    std::size_t length = 0;
    for (std::size_t i = 0; i < line.size(); i++)
      (prefix.size() + i < completion.start ? start : length) += units_of(line[i]);
    for (const std::string& candidate : completion.candidates)
      targets.push_back(Object()
                            .text("label", candidate)
                            .number("start", start + server_.first_column)
                            .number("length", length));
  }

  Object assign(Row row, const Arguments& arguments) {
    row.value = server_.assign(row.focus, row.value, arguments.text("value"));
    server_.respond(describe(row, "value", arguments));
    // The same memory may be on show under other names.
    if (server_.takes_invalidation) server_.send_event("invalidated", Object().texts("areas", {"variables"}));
    return {};
  }

  Object describe(const Row& row, const std::string& value_key, const Arguments& arguments) {
    PrintOptions options = debugger_.print_options;
    if (arguments.object("format").flag("hex")) options.format = 'x';
    Object description =
        Object().text(value_key, row_text(row, options)).text("type", type_name(row.value.type()));
    const Listing children = list_children(debugger_, row);
    description.number("variablesReference", children.count > 0 ? listings_.add(children) : 0);
    if (children.count > 0)
      description.number(children.is_indexed ? "indexedVariables" : "namedVariables",
                         std::min<std::uint64_t>(children.count, std::numeric_limits<int>::max()));
    if (const std::optional<Address> address = memory_of(row.value); address && !row.lanes)
      description.text("memoryReference", server_.memory_reference(*address, row.focus));
    return description;
  }

  Server& server_;
  Debugger& debugger_;
  Handles<Listing> listings_;
};

}  // namespace

void add_variable_requests(Server& server) {
  using enum Request::When;
  const auto inspector = std::make_shared<Inspector>(server);
  server.add("scopes", Stopped, inspector, &Inspector::scopes);
  server.add("variables", Stopped, inspector, &Inspector::variables);
  server.add("evaluate", Always, inspector, &Inspector::evaluate);
  server.add("setVariable", Stopped, inspector, &Inspector::set_variable);
  server.add("setExpression", Stopped, inspector, &Inspector::set_expression);
  server.add("dataBreakpointInfo", Stopped, inspector, &Inspector::describe_data);
  server.add("completions", Stopped, inspector, &Inspector::complete);
  server.when_moved.emplace_back([inspector] { inspector->forget(); });
}

}  // namespace lanedb::dap
