#include "symbols/location_spec.h"

#include <algorithm>
#include <cctype>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "symbols/names.h"

namespace lanedb {
namespace {

using Kind = LocationSpec::Kind;

bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

bool is_quote(char c) {
  return c == '\'' || c == '"';
}

bool starts_with_keyword(std::string_view text) {
  if (text.starts_with("if(")) return true;
  const std::string_view word = take_word(text);
  if (word == "if" || word == "-force-condition") return true;
  // Alone, these are the names of functions.
  return !text.empty() && (word == "thread" || word == "task" || word == "inferior" || word == "workitem");
}

// A conversion's name has no end of its own, and no bracket that is not matched.
bool is_symbolic(std::string_view operator_name) {
  return !is_identifier_char(trim(operator_name.substr(std::string_view("operator").size())).front());
}

// The position of the first character outside quotes, brackets and operator names for which `stops` holds.
template <typename Stops>
std::size_t scan(std::string_view text, bool counts_angles, Stops stops) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (depth <= 0 && stops(i)) return i;
    if (is_quote(c)) {
      i = text.find(c, i + 1);
      if (i == std::string_view::npos) throw Error(ErrorKind::Usage, "unmatched quote");
    } else if (const std::size_t length = operator_name_length(text, i);
               length > 0 && is_symbolic(text.substr(i, length))) {
      i += length - 1;
    } else if (c == '(' || c == '[' || c == '{' || (counts_angles && c == '<')) {
      ++depth;
    } else if (c == ')' || c == ']' || c == '}' || (counts_angles && c == '>')) {
      --depth;
    }
  }
  return text.size();
}

std::string unquote(std::string_view text) {
  text = trim(text);
  if (text.size() >= 2 && is_quote(text.front()) && text.back() == text.front())
    text = text.substr(1, text.size() - 2);
  return std::string(text);
}

bool is_number(std::string_view text) {
  return !text.empty() &&
         std::all_of(text.begin(), text.end(), [](unsigned char c) { return std::isdigit(c) != 0; });
}

bool is_offset(std::string_view text) {
  return (text.starts_with('+') || text.starts_with('-')) &&
         (text.size() == 1 || is_number(trim(text.substr(1))));
}

int to_line(std::string_view digits) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  const std::optional<std::int64_t> number = parse_integer(digits);
  if (!number || *number > std::numeric_limits<int>::max())
    throw Error(ErrorKind::Usage, "Line number {} is out of range.", digits);
  return static_cast<int>(*number);
}

void set_line(LocationSpec& spec, std::string_view text) {
  spec.kind = is_number(text) ? Kind::Line : Kind::Offset;
  if (spec.kind == Kind::Line) {
    spec.line = to_line(text);
  } else if (!is_offset(text)) {
    throw Error(ErrorKind::Usage, "malformed line offset: \"{}\"", text);
  } else {
    spec.line = text.size() == 1 ? 0 : to_line(trim(text.substr(1))) * (text[0] == '-' ? -1 : 1);
  }
}

// Removes the text before the next keyword or comma, and also before the next option if `stops_at_option`.
std::string_view take_part(std::string_view& text, bool counts_angles, bool stops_at_option = false) {
  const std::size_t end = scan(text, counts_angles, [&](std::size_t i) {
    if (text[i] == ',') return true;
    if (i > 0 && !is_blank(text[i - 1])) return false;
    return starts_with_keyword(text.substr(i)) || (stops_at_option && i > 0 && text[i] == '-');
  });
  const std::string_view part = trim(text.substr(0, end));
  text = trim(text.substr(end));
  return part;
}

void parse_linespec(LocationSpec& spec, std::string_view text) {
  const auto find_colon = [](std::string_view name) {
    return scan(name, true, [&](std::size_t i) {
      return name[i] == ':' && name.substr(i + 1, 1) != ":" && (i == 0 || name[i - 1] != ':');
    });
  };
  // One pair of quotes may enclose both the file and what follows it.
  const bool is_all_quoted = is_quote(text.front()) && text.find(text.front(), 1) == text.size() - 1;
  if (is_all_quoted) text = trim(text.substr(1, text.size() - 2));
  // Before a line number, all is the name of a file, whatever colons, quotes or brackets it has.
  const std::size_t last = text.rfind(':');
  const bool ends_in_line = last != std::string_view::npos && is_number(trim(text.substr(last + 1)));
  const std::size_t colon = is_all_quoted && ends_in_line ? last : find_colon(text);
  if (colon < text.size()) {
    spec.file = unquote(text.substr(0, colon));
    text = trim(text.substr(colon + 1));
  }
  if (text.empty()) throw Error(ErrorKind::Usage, "malformed linespec error: unexpected end of input");
  if (is_number(text) || is_offset(text)) return set_line(spec, text);
  std::string_view rest = text;
  if (is_number(take_word(rest)))
    throw Error(ErrorKind::Usage, "malformed linespec error: unexpected string, \"{}\"", rest);
  spec.kind = Kind::Function;
  spec.function = unquote(text);
}

void parse_option(LocationSpec& spec, std::string_view& text) {
  const std::string_view option = take_word(text);
  const auto is = [&](std::string_view name) { return name.starts_with(option); };
  if (is("-qualified")) {
    spec.is_qualified = true;
    return;
  }
  if (!is("-source") && !is("-function") && !is("-line"))
    throw Error(ErrorKind::Usage, "invalid explicit location argument, \"{}\"", option);
  const std::string value = unquote(take_part(text, true, true));
  if (value.empty()) throw Error(ErrorKind::Usage, "missing argument for \"{}\"", option);
  if (is("-source")) spec.file = value;
  if (is("-line")) set_line(spec, value);
  if (is("-function")) spec.function = value;
  if (spec.kind == Kind::Default && !spec.function.empty()) spec.kind = Kind::Function;
}

}  // namespace

LocationSpec parse_location_spec(std::string_view& text) {
  LocationSpec spec;
  text = trim(text);
  if (text.starts_with('*')) {
    text.remove_prefix(1);
    spec.kind = Kind::Address;
    spec.expression = take_part(text, false);
    if (spec.expression.empty()) throw Error(ErrorKind::Usage, "Argument required (expression to compute).");
    return spec;
  }
  while (text.size() > 1 && text[0] == '-' && std::isalpha(static_cast<unsigned char>(text[1])) != 0 &&
         !starts_with_keyword(text))
    parse_option(spec, text);
  if (spec.kind != Kind::Default) return spec;
  if (!spec.file.empty())
    throw Error(ErrorKind::Usage, "Source filename requires function, label, or line offset.");
  const std::string_view linespec = take_part(text, true);
  if (!linespec.empty()) parse_linespec(spec, linespec);
  return spec;
}

std::string LocationSpec::to_string() const {
  const bool needs_quotes = file.find_first_of(" \t,:'\"()[]{}<>") != std::string::npos;
  const std::string quote = !needs_quotes ? "" : contains(file, "\"") ? "'" : "\"";
  const std::string in_file = file.empty() ? "" : quote + file + quote + ":";
  switch (kind) {
    case Kind::Line:
      return in_file + std::to_string(line);
    case Kind::Offset:
      return in_file + fmt::format("{:+}", line);
    case Kind::Function:
      return (is_qualified ? "-qualified " : "") + in_file + function;
    case Kind::Address:
      return "*" + expression;
    default:
      return "";
  }
}

}  // namespace lanedb
