#include "python/auto_load.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "debugger/sources.h"
#include "symbols/object_file.h"

namespace lanedb::python {
namespace {

constexpr const char* kUsualFolders = "$debugdir:$datadir/auto-load";
constexpr std::pair<std::string_view, std::string_view> kFolderVariables[] = {{"$debugdir", "/usr/lib/debug"},
                                                                              {"$datadir", "/usr/share/gdb"}};
// The kinds of entry in .debug_gdb_scripts.
constexpr char kPythonFile = 1, kPythonText = 4;

bool is_for_cxx_library(std::string_view script) {
  return base_name(script).starts_with("libstdc++.so");
}

bool is_for_c_library(std::string_view script) {
  return base_name(script).starts_with("libc.so") || base_name(script).starts_with("libpthread");
}

// Nothing is missed if one of these is declined.
bool is_built_in(std::string_view script) {
  return is_for_cxx_library(script) || base_name(script).starts_with("libsycl.so") ||
         base_name(script).starts_with("libintelocl.so");
}

bool may_know(std::string_view script, const Type& type) {
  if (is_for_c_library(script)) return type.unqualified().name().starts_with("pthread_");
  const std::string& name = type.resolved().name();
  for (const std::string_view plain : {"std::pair<", "std::array<", "std::allocator<"}) {
    if (name.starts_with(plain)) return false;
  }
  return name.starts_with("std::") || name.starts_with("__gnu_");
}

bool is_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::vector<std::string> folders_in(std::string_view list) {
  std::vector<std::string> folders;
  for (const std::string_view entry : split(list, ':')) {
    if (entry.empty()) continue;
    std::string folder = cli::expand_home(entry);
    for (const auto& [variable, meaning] : kFolderVariables) {
      if (folder.starts_with(variable)) folder.replace(0, variable.size(), meaning);
    }
    folders.push_back(std::move(folder));
  }
  return folders;
}

// Whether `pattern` matches the path or a folder above it.
bool lies_in(const std::string& path, std::string pattern) {
  while (pattern.ends_with('/')) pattern.pop_back();
  return pattern.empty() ||
         fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME | FNM_NOESCAPE | FNM_LEADING_DIR) == 0;
}

}  // namespace

AutoLoad::AutoLoad(Host& host) : host_(host), safe_path_(kUsualFolders), scripts_directory_(kUsualFolders) {
  add_settings();
  add_commands();
}

// A link counts both where it lies and where it leads; a ".." or a link in its folders misleads nobody.
bool AutoLoad::is_safe(const std::string& path) const {
  const std::string_view name = base_name(path);
  const std::string folder = real_path(path.substr(0, path.size() - name.size()) + ".");
  for (const std::string& safe : folders_in(safe_path_)) {
    for (const std::string& pattern : {safe, real_path(safe)}) {
      if (lies_in(real_path(path), pattern) || lies_in(fmt::format("{}/{}", folder, name), pattern))
        return true;
    }
  }
  return false;
}

void AutoLoad::on_load(int objfile, const Module& module) {
  if (module.image().contents != nullptr || (!loads_python_ && !loads_commands_)) return;
  const std::string path = real_path(module.path());
  if (loads_commands_) find_beside(objfile, path + "-gdb.gdb", false);
  if (!loads_python_) return;
  find_beside(objfile, path + "-gdb.py", true);
  const std::shared_ptr<const ObjectFile> file = ObjectFile::open(module.image());
  const ByteView section = file->elf() != nullptr ? file->elf()->contents(".debug_gdb_scripts") : ByteView();
  find_in_section(objfile, module, {reinterpret_cast<const char*>(section.data()), section.size()});
}

void AutoLoad::find_beside(int objfile, const std::string& path, bool is_python) {
  std::vector<std::string> folders = folders_in(scripts_directory_);
  folders.insert(folders.begin(), "");
  for (const std::string& folder : folders) {
    const std::string found = folder + path;
    if (is_file(found))
      return consider({.is_python = is_python, .name = found, .path = found, .objfile = objfile}, found);
  }
}

void AutoLoad::find_in_section(int objfile, const Module& module, std::string_view section) {
  for (std::string_view entry : split(section, '\0')) {
    if (!entry.starts_with(kPythonFile) && !entry.starts_with(kPythonText)) continue;
    const bool is_text = entry.starts_with(kPythonText);
    entry.remove_prefix(1);
    Script script{.name = std::string(entry.substr(0, entry.find('\n'))), .objfile = objfile};
    // Each unit that includes a header may name its script again.
    const auto is_same = [&](const Script& old) {
      return old.name == script.name && host_.objfiles.find(old.objfile);
    };
    if (std::any_of(scripts_.begin(), scripts_.end(), is_same)) continue;
    if (is_text) {
      script.text = entry.substr(script.name.size());
      consider(script, module.path());
      continue;
    }
    std::vector<std::string> candidates = {script.name};
    for (const std::string& folder : host_.debugger.sources().directories)
      candidates.push_back(folder + "/" + script.name);
    const auto found = std::find_if(candidates.begin(), candidates.end(), is_file);
    if (found != candidates.end()) {
      script.path = real_path(*found);
      consider(script, script.path);
    } else {
      host_.session.console.warning(
          fmt::format("Missing auto-load script \"{}\", named in section .debug_gdb_scripts of {}.",
                      script.name, module.path()));
      scripts_.push_back(script);
    }
  }
}

// `file` is what must be trusted: the script, or the module that holds its text.
void AutoLoad::consider(Script script, const std::string& file) {
  script.is_trusted = is_safe(file);
  const bool is_known =
      std::erase_if(scripts_, [&](const Script& old) { return old.name == script.name; }) > 0;
  scripts_.push_back(script);
  if (script.is_trusted) {
    const bool is_system =
        script.is_python && (is_for_cxx_library(script.name) || is_for_c_library(script.name));
    is_system && !host_.is_started() ? waiting_.push_back(script) : run(script, is_system);
  } else if (!is_known && !is_built_in(script.name)) {
    decline(file);
  }
}

void AutoLoad::run_local_init_file() {
  for (const std::string name : {".lanedbinit", ".gdbinit"}) {
    // In the home folder the first has been read already, and the second is for GDB alone.
    if (!loads_local_init_ || !is_file(name) || real_path(".") == real_path(cli::expand_home("~"))) continue;
    const std::string path = fmt::format("{}/{}", real_path("."), name);
    const bool is_trusted = is_safe(path);
    local_init_state_ = fmt::format("\"{}\" has {}been loaded", path, is_trusted ? "" : "not ");
    return is_trusted ? host_.session.interpreter.source(path) : decline(path);
  }
}

void AutoLoad::decline(const std::string& file) {
  cli::Console& console = host_.session.console;
  console.warning(
      fmt::format("File \"{}\" auto-loading has been declined by your `auto-load safe-path' set to \"{}\".",
                  file, safe_path_));
  if (!std::exchange(has_advised_, true))
    console.notice(
        fmt::format("If you trust it, put this line in ~/.lanedbinit, or give it to "
                    "-iex:\n\tadd-auto-load-safe-path {}",
                    file));
}

void AutoLoad::run(const Script& script, bool is_system) {
  try {
    if (!script.is_python) return host_.source_in_place(script.path);
    host_.call_in_place("auto_load", script.objfile, script.name, script.path, script.text, is_system);
  } catch (const Error& error) {
    // It may be a library that is loading, which must not be left half done.
    host_.session.console.warning(fmt::format("{}: {}", script.name, error.what()));
  }
}

void AutoLoad::run_waiting() {
  for (const Script& script : std::exchange(waiting_, {})) {
    if (host_.objfiles.find(script.objfile) != nullptr) run(script, true);
  }
}

void AutoLoad::need(const Type& type) {
  if (std::any_of(waiting_.begin(), waiting_.end(),
                  [&](const Script& script) { return may_know(script.name, type); }))
    need_all();
}

void AutoLoad::need_all() {
  if (!waiting_.empty() && !host_.try_to_start()) waiting_.clear();
}

void AutoLoad::list(bool is_python, std::string_view pattern, std::string_view lead) const {
  const Pattern wanted(pattern);
  std::vector<const Script*> shown;
  for (const Script& script : scripts_) {
    if (script.is_python == is_python && wanted.matches(script.name)) shown.push_back(&script);
  }
  std::sort(shown.begin(), shown.end(), [](const Script* a, const Script* b) { return a->name < b->name; });
  cli::Console& console = host_.session.console;
  if (shown.empty())
    return console.print("{}No auto-load scripts{}{}.\n", lead, pattern.empty() ? "" : " matching ", pattern);
  console.print("{}{}Loaded  Script\n", lead, lead.empty() ? "" : "\n");
  for (const Script* script : shown) {
    const bool is_loaded = script->is_trusted && (!is_python || host_.is_started());
    console.print("{:8}{}\n", is_loaded ? "Yes" : "No", script->name);
    if (!script->path.empty() && script->path != script->name)
      console.print("\tfull name: {}\n", script->path);
  }
}

void AutoLoad::add_settings() {
  cli::CommandTable& table = host_.session.commands;
  table.add_setting_group("auto-load", "Which of the scripts that come with a program are run.");
  table.find("set auto-load")->command.run = [this](std::string_view text) {
    if (text.empty() || cli::parse_bool(text))
      throw Error(ErrorKind::Usage,
                  "\"set auto-load\" takes the name of a setting, or \"off\" for all of them.");
    loads_python_ = loads_commands_ = loads_local_init_ = false;
  };
  table.add_setting(
      {.name = "auto-load python-scripts",
       .help = "Whether FILE-gdb.py, and what FILE's .debug_gdb_scripts names, is run when FILE is loaded.",
       .shown = "Auto-loading of Python scripts is {}.",
       .value = cli::bind_bool(loads_python_)});
  table.add_setting({.name = "auto-load gdb-scripts",
                     .help = "Whether the commands in FILE-gdb.gdb are run when FILE is loaded.",
                     .shown = "Auto-loading of canned sequences of commands scripts is {}.",
                     .value = cli::bind_bool(loads_commands_)});
  table.add_setting(
      {.name = "auto-load local-gdbinit",
       .help = "Whether the current folder's .lanedbinit, or else its .gdbinit, is run at the start.",
       .shown = "Auto-loading of .gdbinit script from current directory is {}.",
       .value = cli::bind_bool(loads_local_init_)});
  table.add_setting({.name = "auto-load libthread-db",
                     .help = "Stays off, whatever it is set to: lanedb never loads such a file.",
                     .value = cli::bind_bool([] { return false; }, [](bool) {})});
  const auto add_list = [&](const char* name, std::string& list, const char* purpose, const char* help) {
    cli::Binding value = cli::bind_path(list);
    value.set = [&list](std::string_view text) { list = text.empty() ? kUsualFolders : text; };
    table.add_setting(
        {.name = fmt::format("auto-load {}", name),
         .help = fmt::format("{}\nColons separate them. With no value, the list is reset.", help),
         .shown = fmt::format("List of directories from which {} is {{}}.", purpose),
         .value = value});
    table.add({.name = fmt::format("add-auto-load-{}", name),
               .topic = cli::Topic::Files,
               .usage = "PATH",
               .help = fmt::format("Add to \"set auto-load {}\".", name),
               .completes = cli::Completes::File,
               .run = [&list](std::string_view text) {
                 if (text.empty()) throw Error(ErrorKind::Usage, "Directory argument required.");
                 list += fmt::format(":{}", text);
               }});
  };
  add_list("safe-path", safe_path_, "it is safe to auto-load files",
           "The folders and files whose scripts are trusted; \"/\" trusts all.");
  add_list("scripts-directory", scripts_directory_, "to load auto-loaded scripts",
           "Further folders below which FILE-gdb.py is looked for, by FILE's whole path.");
}

void AutoLoad::add_commands() {
  cli::CommandTable& table = host_.session.commands;
  table.add({.name = "info auto-load",
             .topic = cli::Topic::Files,
             .help = "List the scripts that came with the program, and whether each was run.",
             .run = [this](std::string_view) {
               need_all();
               list(false, "", "gdb-scripts:  ");
               host_.session.console.print("local-gdbinit:  Local .gdbinit file {}.\n", local_init_state_);
               list(true, "", "python-scripts:  ");
             }});
  table.add({.name = "info auto-load local-gdbinit",
             .topic = cli::Topic::Files,
             .help = "Tell whether the current folder had an init file, and whether it was run.",
             .run = [this](std::string_view) {
               host_.session.console.print("Local .gdbinit file {}.\n", local_init_state_);
             }});
  for (const bool is_python : {true, false}) {
    table.add({.name = is_python ? "info auto-load python-scripts" : "info auto-load gdb-scripts",
               .topic = cli::Topic::Files,
               .usage = "[REGEXP]",
               .help = fmt::format("List the {} that came with the program.",
                                   is_python ? "Python scripts" : "command files"),
               .run = [this, is_python](std::string_view pattern) {
                 if (is_python) need_all();
                 list(is_python, pattern, "");
               }});
  }
}

}  // namespace lanedb::python
