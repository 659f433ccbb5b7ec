#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lanedb::cli {

// Connects a setting to where its value lives. `set` must accept whatever `get` returns, and throws without
// changing anything on bad text. Fill one in by hand for a setting that is not a plain variable.
struct Binding {
  std::function<std::string()> get;
  std::function<void(std::string_view)> set;
  std::string syntax;                // for help: "on|off", "NUMBER|unlimited"
  std::vector<std::string> choices;  // for completion
  bool is_path = false;
  bool is_number = false;  // so an expression may stand for it
  bool keeps_trailing_blanks = false;
};

// Parsers with GDB's rules and messages.
bool parse_bool(std::string_view text);  // empty means on
// The index of the choice that `text` is, or uniquely begins.
std::size_t parse_choice(std::string_view text, const std::vector<std::string>& choices);
// Resolves the backslash escapes of C.
std::string unescape(std::string_view text);
// Replaces a leading "~" with the home folder.
std::string expand_home(std::string_view path);

// In all of these, the variable must outlive the command table.

Binding bind_bool(bool& variable);
Binding bind_bool(std::function<bool()> get, std::function<void(bool)> set);
Binding bind_auto_bool(std::optional<bool>& variable);  // absent is "auto"
Binding bind_string(std::string& variable);             // taken as typed
Binding bind_path(std::string& variable);               // expands "~", and completes file names

struct NumberRules {
  std::int64_t minimum = 0;
  std::int64_t maximum = std::numeric_limits<int>::max();
  // The number that may be typed for "unlimited". If absent, the setting has no such value.
  std::optional<std::int64_t> unlimited;
};
// An absent number is "unlimited".
Binding bind_number(std::function<std::optional<std::int64_t>()> get,
                    std::function<void(std::optional<std::int64_t>)> set, NumberRules rules);

template <typename T>
Binding bind_integer(T& variable, std::int64_t minimum = 0,
                     std::int64_t maximum = std::numeric_limits<int>::max()) {
  return bind_number([&variable] { return static_cast<std::int64_t>(variable); },
                     [&variable](auto number) { variable = static_cast<T>(*number); }, {minimum, maximum});
}

// "unlimited", or the number `unlimited`, is stored as absent.
template <typename T>
Binding bind_limit(std::optional<T>& variable, std::int64_t unlimited = 0) {
  return bind_number([&variable] { return std::optional<std::int64_t>(variable); },
                     [&variable](auto number) { variable = std::optional<T>(number); },
                     {.unlimited = unlimited});
}

// "unlimited", or the number `unlimited`, is stored as the largest T.
template <typename T>
Binding bind_limit(T& variable, std::int64_t unlimited = 0) {
  constexpr T largest = std::numeric_limits<T>::max();
  return bind_number(
      [&variable] { return variable == largest ? std::nullopt : std::optional<std::int64_t>(variable); },
      [&variable](auto number) { variable = number ? static_cast<T>(*number) : largest; },
      {.unlimited = unlimited});
}

Binding bind_choice(std::vector<std::string> names, std::function<std::size_t()> get,
                    std::function<void(std::size_t)> set);

// `names` are those of the enumerators 0, 1, 2 and so on.
template <typename Enum>
Binding bind_enum(Enum& variable, std::vector<std::string> names) {
  return bind_choice(
      std::move(names), [&variable] { return static_cast<std::size_t>(variable); },
      [&variable](std::size_t index) { variable = static_cast<Enum>(index); });
}

}  // namespace lanedb::cli
