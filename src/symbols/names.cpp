#include "symbols/names.h"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace lanedb {
namespace {

constexpr std::string_view kOperator = "operator";
constexpr std::string_view kAbiTag = "[abi:";

bool starts_operator(std::string_view text, std::size_t at) {
  const std::size_t end = at + kOperator.size();
  return text[at] == 'o' && text.substr(at).starts_with(kOperator) &&
         (at == 0 || !is_identifier_char(text[at - 1])) && end < text.size() &&
         !is_identifier_char(text[end]);
}

// The position after the bracket that closes the one at `open`, or the end of the text.
std::size_t skip_brackets(std::string_view text, std::size_t open) {
  int depth = 0;
  int parentheses = 0;
  for (std::size_t i = open; i < text.size();) {
    if (const std::size_t length = operator_name_length(text, i)) {
      i += length;
      continue;
    }
    const char c = text[i++];
    // Inside parentheses, < and > may be comparisons.
    if (c == '(' || c == '[' || c == '{') ++depth, ++parentheses;
    if (c == ')' || c == ']' || c == '}') --depth, --parentheses;
    if (parentheses == 0 && c == '<') ++depth;
    if (parentheses == 0 && c == '>') --depth;
    if (depth <= 0) return i;
  }
  return text.size();
}

// The position after the bracketed group, operator name or single character at `at`.
std::size_t next_atom(std::string_view text, std::size_t at) {
  if (const std::size_t length = operator_name_length(text, at)) return at + length;
  const char c = text[at];
  return c == '<' || c == '(' || c == '[' || c == '{' ? skip_brackets(text, at) : at + 1;
}

// The position of the next "::" outside brackets, or npos.
std::size_t find_separator(std::string_view text, std::size_t from) {
  for (std::size_t i = from; i < text.size(); i = next_atom(text, i))
    if (text[i] == ':' && text.substr(i).starts_with("::")) return i;
  return std::string_view::npos;
}

bool is_only_qualifiers(std::string_view text) {
  const std::vector<std::string_view> words = split_words(text.substr(0, text.find("[clone")));
  return std::all_of(words.begin(), words.end(), [](std::string_view word) {
    word = word.substr(0, word.find('&'));
    return word.empty() || word == "const" || word == "volatile" || word == "restrict" || word == "noexcept";
  });
}

std::vector<std::string_view> abi_tags(std::string_view component) {
  std::vector<std::string_view> tags;
  for (std::size_t i = 0; i < component.size(); i = next_atom(component, i))
    if (component.substr(i).starts_with(kAbiTag))
      tags.push_back(component.substr(i, next_atom(component, i) - i));
  return tags;
}

bool component_matches(std::string_view actual, std::string_view typed) {
  if (actual == typed) return true;
  if (canonical_name(identifier_of(actual)) != canonical_name(identifier_of(typed))) return false;
  const std::vector<std::string_view> tags = abi_tags(actual);
  for (const std::string_view tag : abi_tags(typed))
    if (std::find(tags.begin(), tags.end(), tag) == tags.end()) return false;
  const std::string bare = without_abi_tags(typed);
  return bare == identifier_of(typed) || canonical_name(bare) == canonical_name(without_abi_tags(actual));
}

}  // namespace

bool is_identifier_char(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

std::size_t operator_name_length(std::string_view text, std::size_t at) {
  if (!starts_operator(text, at)) return 0;
  const std::size_t start = text.find_first_not_of(' ', at + kOperator.size());
  if (start == std::string_view::npos) return 0;
  const std::string_view rest = text.substr(start);
  for (const std::string_view symbol :
       {"->*", "<=>", "<<=", ">>=", "()", "[]", "->", "<<", ">>", "<=", ">=", "==", "!=",
        "&&",  "||",  "++",  "--",  "+=", "-=", "*=", "/=", "%=", "^=", "&=", "|=", "+",
        "-",   "*",   "/",   "%",   "^",  "&",  "|",  "~",  "!",  "=",  "<",  ">",  ","}) {
    // "operator<<int>" is operator< of int.
    if (symbol == "<<" && rest.size() > 2 && is_identifier_char(rest[2])) continue;
    if (rest.starts_with(symbol)) return start + symbol.size() - at;
  }
  if (!is_identifier_char(rest[0]) && rest[0] != '"') return 0;
  // A conversion, new, delete or a literal: it reaches to the parameter list.
  int depth = 0;
  std::size_t end = start;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    if (depth == 0 && (c == '(' || c == ')' || c == '>' || c == ',' || text.substr(end).starts_with(kAbiTag)))
      break;
    depth += c == '<' ? 1 : c == '>' ? -1 : 0;
  }
  return trim(text.substr(at, end - at)).size();
}

std::string demangle(std::string_view linkage_name) {
  // The demangler takes stack in proportion to the name's length.
  constexpr std::size_t kLongest = 16384;
  std::string name(linkage_name);
  if (!name.starts_with("_Z") || name.size() > kLongest) return name;
  int status = 0;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, &status), &std::free);
  return text ? text.get() : name;
}

FunctionName split_function_name(std::string_view text) {
  text = trim(text);
  std::size_t start = 0;
  std::size_t end = text.size();
  for (std::size_t i = 0; i < text.size(); i = next_atom(text, i)) {
    if (text[i] == '(' && i > start && is_only_qualifiers(text.substr(next_atom(text, i)))) {
      end = i;
      break;
    }
    // A blank ends a return type, unless it is part of "f() const::local", "operator< <int>" or "a :: b".
    const std::string_view rest = trim(text.substr(i));
    if (text[i] == ' ' && !rest.starts_with("const::") && !rest.starts_with('<') && !rest.starts_with("::") &&
        !rest.starts_with('[') && (!rest.starts_with('(') || rest.starts_with("(anonymous")) &&
        !trim(text.substr(0, i)).ends_with("::"))
      start = i + 1;
  }
  std::string_view parameters = text.substr(end);
  parameters = trim(parameters.substr(0, parameters.find("[clone")));
  std::string_view qualified = trim(text.substr(start, end - start));
  return {trim(qualified.substr(0, qualified.find("[clone"))), parameters};
}

std::vector<std::string_view> split_scopes(std::string_view qualified) {
  std::vector<std::string_view> components;
  for (std::size_t start = 0;;) {
    const std::size_t separator = find_separator(qualified, start);
    components.push_back(trim(qualified.substr(start, separator - start)));
    if (separator == std::string_view::npos) return components;
    start = separator + 2;
  }
}

std::string_view last_component(std::string_view qualified) {
  std::size_t start = 0;
  for (std::size_t at = 0; (at = find_separator(qualified, start)) != std::string_view::npos;) start = at + 2;
  return qualified.substr(start);
}

std::string_view parent_scope(std::string_view qualified) {
  const std::size_t rest = qualified.size() - last_component(qualified).size();
  return qualified.substr(0, rest < 2 ? 0 : rest - 2);
}

std::string qualify(std::string_view scope, std::string_view name) {
  return scope.empty() ? std::string(name) : std::string(scope).append("::").append(name);
}

std::string_view identifier_of(std::string_view component) {
  component = trim(component);
  if (component.empty()) return component;
  if (const std::size_t length = operator_name_length(component, 0)) return component.substr(0, length);
  if (!is_identifier_char(component[0]) && component[0] != '~') return component;
  return trim(component.substr(0, component.find_first_of("<[(")));
}

std::string index_key(std::string_view qualified) {
  std::string key(identifier_of(last_component(qualified)));
  if (operator_name_length(key, 0) == 0) return key;
  const std::string_view symbol = trim(std::string_view(key).substr(kOperator.size()));
  return std::string(kOperator) + (is_identifier_char(symbol.front()) ? " " : "") + std::string(symbol);
}

std::string without_abi_tags(std::string_view name) {
  std::string result;
  for (std::size_t tag = 0; (tag = name.find(kAbiTag)) != std::string_view::npos;) {
    result += name.substr(0, tag);
    name.remove_prefix(skip_brackets(name, tag));
  }
  return result.append(name);
}

bool function_name_matches(std::string_view qualified, std::string_view typed, bool whole) {
  if (typed.starts_with("::")) return function_name_matches(qualified, typed.substr(2), true);
  std::vector<std::string_view> actual = split_scopes(qualified);
  const std::vector<std::string_view> wanted = split_scopes(typed);
  if (!contains(typed, kAnonymousNamespace)) std::erase(actual, kAnonymousNamespace);
  if (wanted.size() > actual.size() || (whole && wanted.size() != actual.size())) return false;
  return std::equal(wanted.rbegin(), wanted.rend(), actual.rbegin(),
                    [](std::string_view w, std::string_view a) { return component_matches(a, w); });
}

}  // namespace lanedb
