#include "frontends/cli/interpreter/binding.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace lanedb::cli {
namespace {

bool abbreviates(std::string_view text, std::string_view word) {
  return !text.empty() && word.starts_with(text);
}

std::optional<bool> read_bool(std::string_view text) {
  if (text == "on" || text == "1" || abbreviates(text, "yes") || abbreviates(text, "enable")) return true;
  if (text == "of" || text == "off" || text == "0" || abbreviates(text, "no") || abbreviates(text, "disable"))
    return false;
  return std::nullopt;
}

std::optional<std::int64_t> parse_number(std::string_view text, const NumberRules& rules) {
  if (text.empty()) {
    throw Error(ErrorKind::Usage, "Argument required (integer to set it to{}).",
                rules.unlimited ? ", or \"unlimited\"" : "");
  }
  if (rules.unlimited && abbreviates(text, "unlimited")) return std::nullopt;
  const std::optional<std::int64_t> number = parse_integer(text);
  if (!number) throw Error(ErrorKind::Usage, "Invalid number \"{}\".", text);
  if (number == rules.unlimited) return std::nullopt;
  if (*number < rules.minimum || *number > rules.maximum)
    throw Error(ErrorKind::Usage, "integer {} out of range", *number);
  return number;
}

// Removes up to `most` digits from the start of `text`, and returns their value.
char take_digits(std::string_view& text, int base, int most) {
  const std::string digits(text.substr(0, most));
  const std::size_t count =
      std::min(digits.find_first_not_of(base == 8 ? "01234567" : "0123456789abcdefABCDEF"), digits.size());
  text.remove_prefix(count);
  return static_cast<char>(std::strtol(digits.substr(0, count).c_str(), nullptr, base));
}

}  // namespace

bool parse_bool(std::string_view text) {
  if (text.empty()) return true;
  if (const std::optional<bool> value = read_bool(text)) return *value;
  throw Error(ErrorKind::Usage, "\"on\" or \"off\" expected.");
}

std::size_t parse_choice(std::string_view text, const std::vector<std::string>& choices) {
  if (text.empty())
    throw Error(ErrorKind::Usage, "Requires an argument. Valid arguments are {}.", join(choices, ", "));
  const std::string_view word = take_word(text);
  std::vector<std::size_t> matches;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    if (choices[index] == word) {
      matches = {index};
      break;
    }
    if (choices[index].starts_with(word)) matches.push_back(index);
  }
  if (matches.empty()) throw Error(ErrorKind::Usage, "Undefined item: \"{}\".", word);
  if (matches.size() > 1) throw Error(ErrorKind::Usage, "Ambiguous item \"{}\".", word);
  if (!text.empty()) throw Error(ErrorKind::Usage, "Junk after item \"{}\": {}", word, text);
  return matches.front();
}

std::string unescape(std::string_view text) {
  constexpr std::string_view kLetters = "abefnrtv";
  constexpr std::string_view kMeanings = "\a\b\033\f\n\r\t\v";
  std::string result;
  while (!text.empty()) {
    const char next = text.front();
    text.remove_prefix(1);
    if (next != '\\') {
      result += next;
    } else if (text.empty()) {
      break;
    } else if (text.front() >= '0' && text.front() <= '7') {
      result += take_digits(text, 8, 3);
    } else if (text.front() == 'x' && text.size() > 1 && std::isxdigit(static_cast<unsigned char>(text[1]))) {
      text.remove_prefix(1);
      result += take_digits(text, 16, 2);
    } else {
      const std::size_t letter = kLetters.find(text.front());
      result += letter == std::string_view::npos ? text.front() : kMeanings[letter];
      text.remove_prefix(1);
    }
  }
  return result;
}

std::string expand_home(std::string_view path) {
  const char* home = std::getenv("HOME");
  if (home == nullptr || !(path == "~" || path.starts_with("~/"))) return std::string(path);
  return home + std::string(path.substr(1));
}

Binding bind_bool(std::function<bool()> get, std::function<void(bool)> set) {
  return {.get = [get = std::move(get)] { return get() ? "on" : "off"; },
          .set = [set = std::move(set)](std::string_view text) { set(parse_bool(text)); },
          .syntax = "on|off",
          .choices = {"on", "off"}};
}

Binding bind_bool(bool& variable) {
  return bind_bool([&variable] { return variable; }, [&variable](bool value) { variable = value; });
}

Binding bind_auto_bool(std::optional<bool>& variable) {
  const auto set = [&variable](std::string_view text) {
    const std::optional<bool> value = read_bool(text);
    if (!value && !abbreviates(text, "auto") && text != "-1")
      throw Error(ErrorKind::Usage, "\"on\", \"off\" or \"auto\" expected.");
    variable = value;
  };
  const auto get = [&variable] {
    if (!variable) return "auto";
    return *variable ? "on" : "off";
  };
  return {.get = get, .set = set, .syntax = "on|off|auto", .choices = {"on", "off", "auto"}};
}

Binding bind_string(std::string& variable) {
  return {.get = [&variable] { return variable; },
          .set = [&variable](std::string_view text) { variable = text; },
          .syntax = "TEXT"};
}

Binding bind_path(std::string& variable) {
  return {.get = [&variable] { return variable; },
          .set = [&variable](std::string_view text) { variable = expand_home(text); },
          .syntax = "PATH",
          .is_path = true};
}

Binding bind_number(std::function<std::optional<std::int64_t>()> get,
                    std::function<void(std::optional<std::int64_t>)> set, NumberRules rules) {
  Binding binding{.syntax = rules.unlimited ? "NUMBER|unlimited" : "NUMBER", .is_number = true};
  binding.get = [get = std::move(get)] {
    const std::optional<std::int64_t> number = get();
    return number ? std::to_string(*number) : "unlimited";
  };
  binding.set = [set = std::move(set), rules](std::string_view text) { set(parse_number(text, rules)); };
  if (rules.unlimited) binding.choices = {"unlimited"};
  return binding;
}

Binding bind_choice(std::vector<std::string> names, std::function<std::size_t()> get,
                    std::function<void(std::size_t)> set) {
  return {.get = [names, get = std::move(get)] { return names.at(get()); },
          .set = [names, set = std::move(set)](std::string_view text) { set(parse_choice(text, names)); },
          .syntax = join(names, "|"),
          .choices = names};
}

}  // namespace lanedb::cli
