#include "runtimes/numba/python_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "values/floats.h"
#include "values/unicode.h"

namespace lanedb::numba {
namespace {

std::string shortest_scientific(double number, std::uint64_t size) {
  std::array<char, 40> buffer{};
  char* const end = buffer.data() + buffer.size();
  if (size == 8)
    return {buffer.data(), std::to_chars(buffer.data(), end, number, std::chars_format::scientific).ptr};
  if (size == 4)
    return {buffer.data(),
            std::to_chars(buffer.data(), end, static_cast<float>(number), std::chars_format::scientific).ptr};
  for (int precision = 0;; ++precision) {
    const std::string text = fmt::format("{:.{}e}", number, precision);
    if (encode_real(FloatFormat::Half, std::strtod(text.c_str(), nullptr)) ==
        encode_real(FloatFormat::Half, number))
      return text;
  }
}

// Without the ".0" of a whole number.
std::string bare_float(double number, std::uint64_t size) {
  std::string text = float_repr(number, size);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

Int128 floor_divide(Int128 a, Int128 b) {
  return a / b - (a % b < 0 ? 1 : 0);
}

// The calendar repeats every 400 years. Counting from 1 March puts the leap day last.
std::string day_text(Int128 days_since_1970) {
  constexpr int kDaysPerEra = 146097;
  const Int128 days = days_since_1970 + 719468;
  Int128 year = floor_divide(days, kDaysPerEra) * 400;
  auto day = static_cast<int>(days - floor_divide(days, kDaysPerEra) * kDaysPerEra);
  for (const auto& [years, length, most] :
       {std::array{100, 36524, 3}, std::array{4, 1461, 24}, std::array{1, 365, 3}}) {
    const int periods = std::min(day / length, most);
    year += Int128{periods} * years;
    day -= periods * length;
  }
  int month = 3;
  for (const int length : {31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31}) {
    if (day < length) break;
    day -= length;
    ++month;
  }
  return fmt::format("{:04}-{:02}-{:02}", static_cast<std::int64_t>(year + (month > 12 ? 1 : 0)),
                     (month - 1) % 12 + 1, day + 1);
}

}  // namespace

Digits shortest_digits(double number, std::uint64_t size) {
  const std::string text = shortest_scientific(std::fabs(number), size);
  const std::size_t mark = text.find('e');
  Digits result{std::signbit(number), text.substr(0, mark), std::atoi(text.c_str() + mark + 1)};
  std::erase(result.digits, '.');
  return result;
}

std::string Digits::positional() const {
  const std::string sign = is_negative ? "-" : "";
  if (exponent < 0) return sign + "0." + std::string(-exponent - 1, '0') + digits;
  std::string text = digits;
  text.resize(std::max<std::size_t>(text.size(), exponent + 1), '0');
  return sign + text.insert(exponent + 1, ".");
}

std::string float_repr(double number, std::uint64_t size) {
  if (std::isnan(number)) return "nan";
  if (std::isinf(number)) return number < 0 ? "-inf" : "inf";
  const Digits digits = shortest_digits(number, size);
  if (digits.exponent < -4 || digits.exponent >= 16) return shortest_scientific(number, size);
  const std::string text = digits.positional();
  return text.ends_with('.') ? text + "0" : text;
}

std::string complex_repr(double real, double imaginary, std::uint64_t part_size) {
  const std::string second = bare_float(imaginary, part_size) + "j";
  if (real == 0 && !std::signbit(real)) return second;
  return fmt::format("({}{}{})", bare_float(real, part_size), second.starts_with('-') ? "" : "+", second);
}

std::string text_repr(std::u32string_view text, bool is_bytes) {
  const auto has = [&](char32_t code) { return text.find(code) != std::u32string_view::npos; };
  const char quote = has('\'') && !has('"') ? '"' : '\'';
  std::string result = std::string(is_bytes ? "b" : "") + quote;
  for (const char32_t code : text) {
    const auto number = static_cast<std::uint32_t>(code);
    if (code == '\\' || code == static_cast<char32_t>(quote)) {
      result += {'\\', static_cast<char>(code)};
    } else if (code == '\n' || code == '\r' || code == '\t') {
      result += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
    } else if (code < 0x7f ? code >= ' ' : !is_bytes && code > 0xa0 && code != 0xad && is_printable(code)) {
      append_utf8(result, code);
    } else {
      result += fmt::format("\\{}{:0{}x}",
                            code < 0x100     ? 'x'
                            : code < 0x10000 ? 'u'
                                             : 'U',
                            number,
                            code < 0x100     ? 2
                            : code < 0x10000 ? 4
                                             : 8);
    }
  }
  return result + quote;
}

std::string date_text(std::int64_t count, std::string_view unit) {
  if (count == std::numeric_limits<std::int64_t>::min()) return "NaT";
  const Int128 years = floor_divide(count, 12);
  if (unit == "Y") return fmt::format("{:04}", static_cast<std::int64_t>(Int128{count} + 1970));
  if (unit == "M")
    return fmt::format("{:04}-{:02}", static_cast<std::int64_t>(years + 1970),
                       static_cast<int>(count - years * 12 + 1));
  if (unit == "W" || unit == "D") return day_text(Int128{count} * (unit == "W" ? 7 : 1));
  constexpr std::array<std::string_view, 9> kUnits{"h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"};
  const auto level = static_cast<std::size_t>(std::find(kUnits.begin(), kUnits.end(), unit) - kUnits.begin());
  if (level == kUnits.size()) return std::to_string(count);
  // From the smallest part up to the hours.
  std::string time;
  Int128 rest = count;
  for (std::size_t part = level + 1; part-- > 0;) {
    const int radix = part == 0 ? 24 : part < 3 ? 60 : 1000;
    const auto value = static_cast<int>(rest - floor_divide(rest, radix) * radix);
    rest = floor_divide(rest, radix);
    time.insert(0, fmt::format("{}{:0{}}",
                               part == 0   ? "T"
                               : part < 3  ? ":"
                               : part == 3 ? "."
                                           : "",
                               value, part < 3 ? 2 : 3));
  }
  return day_text(rest) + time;
}

}  // namespace lanedb::numba
