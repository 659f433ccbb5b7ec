#pragma once

#include <string>

#include "frontends/cli/interpreter/interpreter.h"

namespace lanedb::cli {

// `help`, `apropos` and `complete`.
void add_help_commands(Interpreter& interpreter);
void list_subcommands(Console& console, const CommandTable::Node& prefix);
// Every built-in command and setting, as Markdown.
std::string command_reference(const CommandTable& table);

}  // namespace lanedb::cli
