#pragma once

#include "frontends/cli/interpreter/interpreter.h"

namespace lanedb::cli {

// `define`, `if`, `while`, `source`, `alias`, `with`, `echo` and their kin.
void add_script_commands(Interpreter& interpreter);
// `shell`, `pipe`, `make`, `cd` and `pwd`.
void add_shell_commands(Interpreter& interpreter);
std::string working_directory();
// The prompt, paging, colour and logging.
void add_console_settings(Interpreter& interpreter);

}  // namespace lanedb::cli
