// Downloading debug information, sources and programs.
#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/pattern.h"
#include "base/text.h"
#include "control/breakpoints.h"
#include "debugger/debugger.h"
#include "debugger/sources.h"
#include "frontends/cli/run/core_commands.h"
#include "symbols/elf/debuginfod.h"
#include "symbols/location_spec.h"
#include "symbols/object_file.h"

namespace lanedb::cli {
namespace {

std::optional<std::string> download_source(const Debugger& debugger, const SourceFile& file) {
  if (debuginfod().generation() == 0) return std::nullopt;
  for (const Module* module : debugger.host().modules().modules()) {
    if (module->image().contents || find_source_files(*module, file.path).empty()) continue;
    const ElfFile* elf = ObjectFile::open(module->image())->elf();
    if (auto path = elf != nullptr ? debuginfod().source(elf->build_id(), file.path) : std::nullopt)
      return path;
  }
  return std::nullopt;
}

bool ask_user(Console& console) {
  console.print("lanedb can download debug information and sources from:\n  <{}>\n", debuginfod().urls);
  const bool is_allowed =
      console.options.confirm && console.query("Enable debuginfod for this session? ", DefaultAnswer::No);
  console.print("Debuginfod has been {}.\n", is_allowed ? "enabled" : "disabled");
  return is_allowed;
}

void load_libraries(Session& session, std::string_view text) {
  const Pattern pattern(text);
  Debugger& debugger = session.debugger;
  debuginfod().reset();
  std::vector<const Module*> improved;
  bool has_match = false;
  for (const Module* module : debugger.host().modules().modules()) {
    if (module->kind() != ModuleKind::Library || module->image().contents || !pattern.matches(module->path()))
      continue;
    has_match = true;
    const bool had_debug_info = module->has_debug_info();
    ObjectFile::open(module->image())->download_debug_info(module->image());
    if (had_debug_info && session.interpreter.from_terminal())
      session.console.print("Symbols already loaded for {}\n", module->path());
    if (!had_debug_info && module->has_debug_info()) improved.push_back(module);
    check_interrupt();
  }
  if (!has_match && !text.empty())
    session.console.print("No loaded shared libraries match the pattern `{}'.\n", text);
  if (improved.empty()) return;
  debugger.host().forget_stacks();
  debugger.breakpoints().modules_changed(debugger.host(), improved, improved);
}

}  // namespace

void add_debuginfod_commands(Session& session) {
  Debuginfod& client = debuginfod();
  Console& console = session.console;
  if (const char* urls = std::getenv("DEBUGINFOD_URLS")) client.urls = urls;
  client.ask = [&console] { return ask_user(console); };
  client.tell = [&console](const std::string& line) { console.notice(line); };
  client.warn = [&console](const std::string& message) { console.warning(message); };
  session.debugger.sources().find_elsewhere = [&debugger = session.debugger](const SourceFile& file) {
    return download_source(debugger, file);
  };
  // The callbacks must not outlive the console, and the commands do not.
  const std::shared_ptr<void> connection(nullptr, [&client](void*) { client = {}; });
  const auto changed = [&session, &client, connection] {
    client.reset();
    if (client.generation() == 0) return;
    session.debugger.host().forget_stacks();
    const std::span<const Module* const> modules = session.debugger.host().modules().modules();
    if (std::any_of(modules.begin(), modules.end(),
                    [](const Module* each) { return !each->problem().empty(); }))
      reopen_core(session);
  };

  CommandTable& commands = session.commands;
  commands.add_setting_group("debuginfod", "Downloading debug information, sources and programs.");
  commands.add_setting(
      {.name = "debuginfod enabled",
       .help = "Whether what is missing may be downloaded from the servers in `debuginfod urls`.\n"
               "With `ask`, you are asked before the first download.",
       .shown = "Debuginfod functionality is currently set to \"{}\".",
       .value = bind_enum(client.mode, {"on", "off", "ask"}),
       .changed = changed});
  commands.add_setting(
      {.name = "debuginfod urls",
       .help = "The debuginfod servers, with blanks between them; at first, DEBUGINFOD_URLS.",
       .value = bind_string(client.urls),
       .changed = changed,
       .describe = [&client] {
         return client.urls.empty() ? "Debuginfod URLs have not been set."
                                    : "Debuginfod URLs are currently set to:\n" + client.urls;
       }});
  commands.add_setting(
      {.name = "debuginfod verbose",
       .help = "What is said of downloads: 0 failures, 1 also progress, 2 also what no server has.",
       .shown = "Debuginfod verbose output is set to {}.",
       .value = bind_integer(client.verbosity)});
  commands.add({.name = "sharedlibrary",
                .topic = Topic::Files,
                .usage = "[REGEXP]",
                .help = "Download the debug information of these libraries now, if debuginfod is enabled.",
                .repeats = false,
                .run = [&](std::string_view text) { load_libraries(session, text); }});
}

}  // namespace lanedb::cli
