// Names and text from the program must not be able to command the terminal.
#pragma once

#include <string>
#include <string_view>

namespace lanedb {

// The C0 and C1 controls, the separators of lines, and the marks that reorder text.
bool is_control(char32_t code);

// With each byte of a control character written as "\033".
std::string visible(std::string_view text);
// The same for whole output, in which newlines and tabs stay, and the colours that coloured() has added.
std::string visible_output(std::string_view text);
// `code` is as a terminal takes it: "1;34". The result is fit to show once visible_output() has seen it.
std::string coloured(std::string_view code, std::string_view text);

// The length of the colour sequence that `text` begins with, or 0.
std::size_t colour_length(std::string_view text);

}  // namespace lanedb
