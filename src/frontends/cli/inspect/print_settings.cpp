#include "base/error.h"
#include "debugger/debugger.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/view/view_state.h"
#include "values/size_limit.h"

namespace lanedb::cli {
namespace {

void add_switches(Session& session) {
  PrintOptions& options = session.debugger.print_options;
  const auto add = [&](std::string_view name, bool& variable, const char* help, std::string_view subject) {
    session.commands.add_setting({.name = fmt::format("print {}", name),
                                  .help = help,
                                  .shown = fmt::format("{} is {{}}.", subject),
                                  .value = bind_bool(variable)});
  };
  add("pretty", options.pretty, "Whether each member of a struct gets its own line.",
      "Pretty formatting of structures");
  add("array", options.array, "Whether each element of an array gets its own line.",
      "Pretty formatting of arrays");
  add("array-indexes", options.array_indexes, "Whether elements are shown with their indexes.",
      "Printing of array indexes");
  add("address", options.address, "Whether pointers and frames show addresses.", "Printing of addresses");
  add("symbol", options.symbol, "Whether a pointer shows the symbol that it points to.",
      "Printing of symbols when printing pointers");
  add("object", options.object, "Whether an object is shown as the class that it really has.",
      "Printing of object's derived type based on vtable info");
  add("static-members", options.static_members, "Whether objects show their static members.",
      "Printing of C++ static members");
  add("union", options.unions, "Whether unions inside structs are shown.",
      "Printing of unions interior to structures");
  add("null-stop", options.null_stop, "Whether a character array ends at its first zero.",
      "Printing of char arrays to stop at first null char");
  add("raw-values", options.raw, "Whether values are shown without pretty-printers.",
      "Whether to print values in raw form");
  add("raw-frame-arguments", session.view->raw_frame_arguments,
      "Whether a frame's arguments are shown without pretty-printers.",
      "Whether to print frame arguments in raw form");
}

void add_limits(Session& session) {
  CommandTable& table = session.commands;
  PrintOptions& options = session.debugger.print_options;
  table.add_setting({.name = "print elements",
                     .help = "The most elements or characters that a value shows.",
                     .shown = "Limit on string chars or array elements to print is {}.",
                     .value = bind_limit(options.elements)});
  table.add_setting({.name = "print repeats",
                     .help = "A longer run of equal elements than this is shown once, with its count.",
                     .shown = "Threshold for repeated print elements is {}.",
                     .value = bind_limit(options.repeats)});
  table.add_setting({.name = "print max-depth",
                     .help = "How deeply nested structs are shown.",
                     .shown = "Maximum print depth is {}.",
                     .value = bind_limit(options.max_depth, -1)});
  table.add_setting({.name = "max-value-size",
                     .help = "The most bytes of one value that are read for printing.",
                     .value = bind_limit(options.max_value_size, -1),
                     .changed =
                         [&options] {
                           if (options.max_value_size < 16)
                             throw Error(ErrorKind::Usage, "max-value-size must be at least 16 bytes.");
                           allow_copies_of(options.max_value_size);
                         },
                     .describe =
                         [&options] {
                           if (options.max_value_size == kUnlimited)
                             return std::string("Maximum value size is unlimited.");
                           return fmt::format("Maximum value size is {} bytes.", options.max_value_size);
                         }});
  table.add_setting(
      {.name = "output-radix",
       .help = "The base in which integers are shown: 8, 10 or 16.",
       .shown = "Default output radix for printing of values is {}.",
       .value = bind_integer(options.output_radix),
       .changed = [&session, &options] {
         const unsigned radix = options.output_radix;
         if (radix != 8 && radix != 10 && radix != 16) {
           throw Error(ErrorKind::Usage, "Unsupported output radix ``decimal {}''; output radix unchanged.",
                       radix);
         }
         if (session.interpreter.from_terminal())
           session.console.print("Output radix now set to decimal {0}, hex {0:x}, octal {0:o}.\n", radix);
       }});
}

void add_frame_settings(Session& session) {
  CommandTable& table = session.commands;
  ViewState& view = *session.view;
  table.add_setting({.name = "print frame-arguments",
                     .help = "Which of a frame's arguments show their values.",
                     .shown = "Printing of non-scalar frame arguments is \"{}\".",
                     .value = bind_enum(view.frame_arguments, {"all", "scalars", "none", "presence"})});
  table.add_setting(
      {.name = "print frame-info",
       .help = "What is shown for a frame: its function and place, its source line, or both.",
       .shown = "Printing of frame information is \"{}\".",
       .value = bind_enum(view.frame_info, {"auto", "source-line", "location", "source-and-location",
                                            "location-and-address", "short-location"})});
  table.add_setting({.name = "print entry-values",
                     .help = "Whether arguments also show what they held when the function was entered.",
                     .shown = "Printing of function arguments at function entry is \"{}\".",
                     .value = bind_enum(view.entry_values, {"no", "only", "preferred", "if-needed", "both",
                                                            "compact", "default"})});
  table.add_setting({.name = "print short-names",
                     .help = "Whether kernels and compiled Python functions get short names in frames.",
                     .shown = "Shortening of function names is {}.",
                     .value = bind_bool(session.debugger.runtimes.options.short_names),
                     .gdb_preset = "off"});
  table.add_setting(
      {.name = "filename-display",
       .help = "How source files are named: as they were compiled, or with no folder, or in full.",
       .shown = "Filenames are displayed as \"{}\".",
       .value = bind_enum(view.file_names, {"relative", "basename", "absolute"})});
  table.add_setting({.name = "style sources",
                     .help = "Whether source lines have colour too.",
                     .shown = "Source code styling is {}.",
                     .value = bind_bool(view.highlights_source)});
}

}  // namespace

void add_print_settings(Session& session) {
  session.commands.add_setting_group("print", "How values and frames are shown.");
  for (const char* verb : {"set", "show"}) {
    for (const char* short_form : {"p", "pr"})
      session.commands.add_alias(fmt::format("{} {}", verb, short_form),
                                 session.commands.find(fmt::format("{} print", verb)));
  }
  add_switches(session);
  add_limits(session);
  add_frame_settings(session);
}

}  // namespace lanedb::cli
