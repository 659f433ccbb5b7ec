#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "python/host.h"

namespace lanedb::python {

// Runs the scripts that come with a program and its libraries, if they lie in the safe path.
//
// Those of the C and C++ libraries would start Python for every program, to do what built-in printers do.
// They wait until Python has started anyway, or a type of theirs has found nothing built in.
class AutoLoad {
 public:
  // Adds the commands and settings.
  explicit AutoLoad(Host& host);

  void on_load(int objfile, const Module& module);
  // The current folder's .lanedbinit, or else its .gdbinit. An error in it is thrown.
  void run_local_init_file();
  void run_waiting();
  // Starts Python if a waiting script may know this type, or if any waits.
  void need(const Type& type);
  void need_all();

 private:
  struct Script {
    bool is_python = true;
    std::string name;
    std::string path;  // empty if it is missing, or is `text`
    std::string text;
    int objfile = 0;
    bool is_trusted = false;
  };

  void find_beside(int objfile, const std::string& path, bool is_python);
  void find_in_section(int objfile, const Module& module, std::string_view section);
  void consider(Script script, const std::string& file);
  void run(const Script& script, bool is_system);
  void decline(const std::string& file);
  bool is_safe(const std::string& path) const;
  void list(bool is_python, std::string_view pattern, std::string_view lead) const;
  void add_settings();
  void add_commands();

  Host& host_;
  std::vector<Script> scripts_;
  std::vector<Script> waiting_;
  std::string local_init_state_ = "was not found";
  std::string safe_path_;
  std::string scripts_directory_;
  bool loads_python_ = true;
  bool loads_commands_ = true;
  bool loads_local_init_ = true;
  bool has_advised_ = false;
};

}  // namespace lanedb::python
