// The `printf` command's conversions.
#include <cstdio>

#include "base/error.h"
#include "base/text.h"
#include "values/convert.h"
#include "values/format.h"
#include "values/parts.h"
#include "values/unicode.h"

namespace lanedb {
namespace {

struct Conversion {
  std::string before;  // plain text
  std::string flags;   // with the width and precision
  std::string length;  // "ll", "h"
  char letter = 0;     // 0 for the text at the end
};

std::string take_while(std::string_view& text, std::string_view allowed) {
  const std::string taken(text.substr(0, text.find_first_not_of(allowed)));
  text.remove_prefix(taken.size());
  return taken;
}

void parse_conversion(std::string_view& format, Conversion& conversion) {
  conversion.flags = take_while(format, "-+ #0'");
  for (const bool is_precision : {false, true}) {
    if (is_precision && !format.starts_with('.')) break;
    if (is_precision) conversion.flags += take_while(format, ".").substr(0, 1);
    const std::string digits = take_while(format, "0123456789");
    if (digits.size() > 6) throw Error(ErrorKind::Usage, "Width or precision is too large in printf");
    conversion.flags += digits;
  }
  conversion.length = take_while(format, "hlLzjt");
  if (format.empty()) throw Error(ErrorKind::Usage, "Incomplete format specifier at end of format string");
  conversion.letter = format[0];
  format.remove_prefix(1);
  if (conversion.letter == '*')
    throw Error(ErrorKind::Usage, "`*' not supported for precision or width in printf");
  if (conversion.letter == 'n') throw Error(ErrorKind::Usage, "Format specifier `n' not supported in printf");
  if (!contains("diuxXocspeEfFgGaAV", {&conversion.letter, 1}))
    throw Error(ErrorKind::Usage, "Unrecognized format specifier '{}' in printf", conversion.letter);
}

std::vector<Conversion> parse_format(std::string_view format) {
  std::vector<Conversion> conversions(1);
  while (!format.empty()) {
    const char c = format[0];
    format.remove_prefix(1);
    if (c != '%' || format.starts_with('%')) {
      conversions.back().before += c;
      if (c == '%') format.remove_prefix(1);
      continue;
    }
    parse_conversion(format, conversions.back());
    conversions.emplace_back();
  }
  return conversions;
}

template <typename T>
std::string print_one(const Conversion& conversion, std::string_view suffix, T argument) {
  const std::string format = "%" + conversion.flags + std::string(suffix);
  std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), argument), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), argument);
  return text;
}

std::string string_argument(const Value& value, bool is_wide) {
  const bool is_array = value.kind() == TypeKind::Array;
  if (!is_array && to_unsigned(value) == 0) return "(null)";
  if (!is_wide) {
    const Type& character = builtin_type(BuiltinType::Char);
    return to_text(is_array ? value.as(array_of(character, value.size()))
                            : make_pointer(character, to_address(value), value.viewpoint()));
  }
  const Value wide =
      is_array ? value
               : make_pointer(builtin_type(BuiltinType::WideChar), to_address(value), value.viewpoint());
  std::string text;
  for (std::int64_t i = 0; i < 1 << 20 && is_true(element(wide, i)); ++i)
    append_utf8(text, static_cast<char32_t>(to_unsigned(element(wide, i))));
  return text;
}

std::string convert(const Conversion& conversion, const Value& value, const PrintOptions& options) {
  const char letter = conversion.letter;
  if (letter == 'V') return print_one(conversion, "s", format_nested(value, options).c_str());
  if (letter == 's')
    return print_one(conversion, "s", string_argument(value, conversion.length == "l").c_str());
  if (letter == 'p') {
    const std::uint64_t address = to_unsigned(value);
    return print_one(conversion, "s", address == 0 ? "(nil)" : fmt::format("{:#x}", address).c_str());
  }
  if (letter == 'c' && conversion.length == "l") {
    std::string text;
    append_utf8(text, static_cast<char32_t>(to_unsigned(value)));
    return print_one(conversion, "s", text.c_str());
  }
  if (letter == 'c') return print_one(conversion, "c", static_cast<int>(to_integer(value)));
  if (contains("eEfFgGaA", {&letter, 1})) {
    if (conversion.length == "L")
      return print_one(conversion, std::string{'L', letter}, static_cast<long double>(to_real(value)));
    return print_one(conversion, {&letter, 1}, static_cast<double>(to_real(value)));
  }
  if (conversion.length.empty() || conversion.length == "h" || conversion.length == "hh")
    return print_one(conversion, conversion.length + letter, static_cast<int>(to_integer(value)));
  return print_one(conversion, std::string{'l', letter}, static_cast<long>(to_integer(value)));
}

}  // namespace

std::string format_printf(std::string_view format, std::span<const Value> arguments,
                          const PrintOptions& options) {
  const std::vector<Conversion> conversions = parse_format(format);
  if (conversions.size() != arguments.size() + 1)
    throw Error(ErrorKind::Usage, "Wrong number of arguments for specified format-string");
  std::string text;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    text += conversions[i].before + convert(conversions[i], referent(arguments[i]), options);
  return text + conversions.back().before;
}

}  // namespace lanedb
