// Names and text from the program must not be able to command the terminal.
#pragma once

#include <string>
#include <string_view>

namespace lanedb {

// The C0 and C1 controls, the separators of lines, and the marks that reorder text.
bool is_control(char32_t code);

// With each byte of a control character written as "\033".
std::string visible(std::string_view text);
// The same for whole output, in which newlines and tabs stay, and colours too if `keeps_colour`.
std::string visible_output(std::string_view text, bool keeps_colour);

// The length of the colour sequence that `text` begins with, or 0.
std::size_t colour_length(std::string_view text);

}  // namespace lanedb
