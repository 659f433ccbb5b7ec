#pragma once

#include "frontends/cli/view/session.h"

namespace lanedb::cli {

// All of those below. The prefixes `enable`, `disable`, `delete` and `unset` must exist.
void add_inspect_commands(Session& session);

void add_backtrace_commands(Session& session);
void add_frame_commands(Session& session);
void add_variable_commands(Session& session);
void add_print_commands(Session& session);
void add_print_settings(Session& session);
void add_printer_commands(Session& session);
void add_display_commands(Session& session);
void add_memory_commands(Session& session);
void add_machine_commands(Session& session);
void add_list_commands(Session& session);
void add_source_path_commands(Session& session);
void add_symbol_commands(Session& session);
void add_symbol_list_commands(Session& session);
void add_program_commands(Session& session);
void add_process_commands(Session& session);
void add_thread_commands(Session& session);
void add_thread_apply_commands(Session& session);
// Tab in locations and expressions.
Completion complete_argument(Session& session, Completes kind, std::string_view text);

}  // namespace lanedb::cli
