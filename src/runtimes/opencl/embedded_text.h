#pragma once

#include <optional>
#include <string>
#include <string_view>

// A kernel's text as the user sees it: in a file that the program reads, or in the program's own source.
namespace lanedb::opencl {

// The line of `program`, the text that a runtime was given, that a line of `file` has become. The file may be
// a part of the program, or hold it as it is or in C's string literals. Absent if it does not, or not at that
// line.
std::optional<int> line_in_program(std::string_view file, int line, std::string_view program);
// The lines of `program` that its `#line` directives give to the file `name`, each at its number. Those
// before any directive with a name belong to every file that none names.
std::string apply_line_directives(std::string_view program, std::string_view name);
bool holds_program_text(std::string_view file, std::string_view program);
// Whether the line is inside a string literal, raw or not, of a C or C++ file, and that string defines a
// kernel.
bool is_in_kernel_string(std::string_view file, int line);

}  // namespace lanedb::opencl
