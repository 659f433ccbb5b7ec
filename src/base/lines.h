// Text files as editors save them.
#pragma once

#include <string>
#include <string_view>

namespace lanedb {

std::string_view without_byte_order_mark(std::string_view text);
// Removes the first line and returns it without its ending: LF, CR LF or a lone CR, as compilers have it.
std::string_view take_line(std::string_view& text);
// A line that is not well-formed UTF-8 is taken for Latin-1.
std::string as_utf8(std::string_view line);

}  // namespace lanedb
