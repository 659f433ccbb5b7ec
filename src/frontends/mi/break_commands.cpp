// -break-*, -dprintf-insert and -catch-*.

#include "base/error.h"
#include "base/text.h"
#include "control/breakpoints.h"
#include "control/watch.h"
#include "debugger/debugger.h"
#include "frontends/cli/run/breakpoint_text.h"
#include "frontends/cli/view/thread_ids.h"
#include "frontends/mi/records.h"

namespace lanedb::mi {
namespace {

using Options = Arguments::Options;

Breakpoint& numbered(Server& server, const std::string& word) {
  const std::int64_t number = parse_number(word);
  Breakpoints& breakpoints = server.debugger.breakpoints();
  Breakpoint* found = number > 0 && number <= breakpoints.last_number()
                          ? breakpoints.find(static_cast<int>(number))
                          : nullptr;
  if (found == nullptr) throw Error(ErrorKind::NotFound, "No breakpoint number {}.", word);
  return *found;
}

Breakpoint& create(Server& server, const std::string& line) {
  server.execute_quietly(line);
  return numbered(server, std::to_string(server.debugger.breakpoints().last_number()));
}

Options take_insert_options(Arguments& arguments) {
  return arguments.take_options({"-t", "-h", "-f", "-d", "-c=", "-i=", "-p=", "-l=", "-g=",
                                 "--force-condition", "--qualified", "--source=", "--function=", "--line="});
}

std::string explicit_location(const Options& options) {
  std::string text = options.contains("--qualified") ? "-qualified " : "";
  if (options.contains("--source")) text += fmt::format("-source '{}' ", options.at("--source"));
  if (options.contains("--function")) text += fmt::format("-function '{}' ", options.at("--function"));
  if (options.contains("--line")) text += fmt::format("-line {} ", options.at("--line"));
  return text;
}

bool has_explicit_location(const Options& options) {
  return options.contains("--source") || options.contains("--function") || options.contains("--line");
}

HitFilter filter_of(Server& server, const Options& options) {
  HitFilter filter;
  if (options.contains("-l") && !options.contains("-p"))
    throw Error(ErrorKind::Usage, "-l requires -p: a lane belongs to a thread.");
  if (options.contains("-g")) filter.inferior = group_named(server, options.at("-g")).number();
  if (options.contains("-p")) filter.thread = server.thread_numbered(parse_number(options.at("-p")));
  if (options.contains("-l")) filter.lane = parse_int(options.at("-l"));
  return filter;
}

std::string clauses(Server& server, const Options& options) {
  const HitFilter filter = filter_of(server, options);
  std::string text;
  if (filter.thread) text += " thread " + cli::thread_id_text(server.session, *filter.thread, filter.lane);
  if (filter.inferior) text += fmt::format(" inferior {}", *filter.inferior);
  if (options.contains("--force-condition")) text += " -force-condition";
  if (options.contains("-c") && !trim(options.at("-c")).empty()) text += " if " + options.at("-c");
  return text;
}

Breakpoint& insert(Server& server, const Options& options, const std::string& location) {
  const std::int64_t ignored = options.contains("-i") ? parse_number(options.at("-i")) : 0;
  Breakpoint& added =
      create(server, fmt::format("with breakpoint pending {} -- {}break {}{}{}",
                                 options.contains("-f") ? "on" : "off", options.contains("-t") ? "t" : "",
                                 explicit_location(options), location, clauses(server, options)));
  cli::set_ignore_count(added, ignored);
  if (options.contains("-d")) server.debugger.breakpoints().set_enabled(added, false);
  return added;
}

Fields insert_break(Server& server, Arguments& arguments) {
  const Options options = take_insert_options(arguments);
  if (!has_explicit_location(options) && arguments.size() == 0)
    throw Error(ErrorKind::Usage, "-break-insert: Missing <location>");
  return breakpoint_result(server, insert(server, options, arguments.joined()));
}

Fields insert_dprintf(Server& server, Arguments& arguments) {
  const Options options = take_insert_options(arguments);
  const std::size_t format_at = has_explicit_location(options) ? 0 : 1;
  arguments.expect(format_at + 1, kAny, "[OPTIONS] LOCATION FORMAT [ARGUMENT...]");
  const std::vector<std::string> words = arguments.words();
  // The command `dprintf` has no words for a condition or a thread, so a plain breakpoint is turned into one.
  Breakpoint& added = insert(server, options, format_at == 0 ? "" : words[0]);
  added.kind = BreakpointKind::Dprintf;
  added.text = c_string(words[format_at]);
  for (std::size_t i = format_at + 1; i < words.size(); i++) added.text += "," + words[i];
  return breakpoint_result(server, added);
}

Fields insert_watch(Server& server, Arguments& arguments) {
  const Options options = arguments.take_options({"-a", "-r"});
  arguments.expect(1, kAny, "[-a | -r] EXPRESSION");
  const bool writes = !options.contains("-r");
  const bool reads = !options.empty();
  const Breakpoint& added = create(server, fmt::format("{}watch {}",
                                                       !reads   ? ""
                                                       : writes ? "a"
                                                                : "r",
                                                       arguments.joined()));
  return Fields().tuple(watch_name(reads, writes),
                        Fields().number("number", added.number).add("exp", added.watch->text()));
}

Fields insert_catch(Server& server, Arguments& arguments, std::string_view event) {
  Options options = arguments.take_options({"-t", "-r="});
  arguments.expect(0, 0, "[-t] [-r REGEXP]");
  const char* command = options.contains("-t") ? "tcatch" : "catch";
  return breakpoint_result(server, create(server, fmt::format("{} {} {}", command, event, options["-r"])));
}

Fields table(Server& server, const std::vector<const Breakpoint*>& shown) {
  struct Column {
    int width;
    const char* name;
    const char* title;
  };
  Fields heading;
  for (const Column column : {Column{7, "number", "Num"},
                              {14, "type", "Type"},
                              {4, "disp", "Disp"},
                              {3, "enabled", "Enb"},
                              {18, "addr", "Address"},
                              {40, "what", "What"}}) {
    heading.tuple("", Fields()
                          .number("width", column.width)
                          .number("alignment", column.name == std::string_view("what") ? 2 : -1)
                          .add("col_name", column.name)
                          .add("colhdr", column.title));
  }
  Fields body;
  for (const Breakpoint* breakpoint : shown) body.append(breakpoint_result(server, *breakpoint));
  return Fields().tuple("BreakpointTable", Fields()
                                               .number("nr_rows", std::ssize(shown))
                                               .number("nr_cols", 6)
                                               .list("hdr", heading)
                                               .list("body", body));
}

Fields list(Server& server, Arguments& arguments) {
  std::vector<const Breakpoint*> shown;
  for (const std::string& word : arguments.words()) shown.push_back(&numbered(server, word));
  if (shown.empty()) {
    for (const auto& [number, breakpoint] : server.debugger.breakpoints().all()) {
      if (number > 0) shown.push_back(&breakpoint);
    }
  }
  return table(server, shown);
}

Fields set_condition(Server& server, Arguments& arguments) {
  const bool is_forced = arguments.take_if("--force");
  const std::string text = arguments.text();
  std::string_view rest = text;
  Breakpoint& breakpoint = numbered(server, std::string(take_word(rest)));
  // Clients send the condition both as one quoted word and bare, when it may have quotes of its own.
  server.debugger.breakpoints().set_condition(
      breakpoint, rest.starts_with('"') ? arguments.joined(1) : std::string(rest), is_forced);
  return {};
}

Fields set_commands(Server& server, Arguments& arguments) {
  arguments.expect(1, kAny, "NUMBER [COMMAND...]");
  const std::vector<std::string> words = arguments.words();
  numbered(server, words[0]).commands = {.lines = {words.begin() + 1, words.end()}};
  return {};
}

Fields set_ignored(Server& server, Arguments& arguments) {
  arguments.expect(2, 2, "NUMBER COUNT");
  cli::set_ignore_count(numbered(server, arguments.word(0)), parse_number(arguments.word(1)));
  return {};
}

}  // namespace

void add_break_commands(Commands& commands) {
  using enum Command::Kind;
  commands["-break-insert"] = {Breakpoints, insert_break};
  commands["-dprintf-insert"] = {Breakpoints, insert_dprintf};
  commands["-break-watch"] = {Breakpoints, insert_watch};
  commands["-break-condition"] = {Breakpoints, set_condition};
  commands["-break-commands"] = {Breakpoints, set_commands};
  commands["-break-after"] = {Breakpoints, set_ignored};
  commands["-break-list"] = commands["-break-info"] = {Always, list};
  for (const std::string verb : {"delete", "enable", "disable"}) {
    commands["-break-" + verb] = {Breakpoints, [verb](Server& server, Arguments& arguments) {
                                    server.execute(verb + " " + arguments.joined());
                                    return Fields();
                                  }};
  }
  for (const std::string event : {"throw", "rethrow", "catch"}) {
    commands["-catch-" + event] = {Breakpoints, [event](Server& server, Arguments& arguments) {
                                     return insert_catch(server, arguments, event);
                                   }};
  }
}

}  // namespace lanedb::mi
