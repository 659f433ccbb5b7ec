#include "runtimes/opencl/fingerprint.h"

#include <algorithm>
#include <cctype>

#include "base/lines.h"
#include "base/text.h"
#include "runtimes/opencl/function_code.h"
#include "runtimes/opencl/modules.h"

namespace lanedb::opencl {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

bool starts_token(std::string_view line, std::size_t at) {
  return at < line.size() && std::isspace(static_cast<unsigned char>(line[at])) == 0 &&
         !(at > 0 && is_word_letter(line[at - 1]) && is_word_letter(line[at]));
}

bool has_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1))
    if (starts_token(text, at) &&
        (at + word.size() == text.size() || !is_word_letter(text[at + word.size()])))
      return true;
  return false;
}

// A macro declares its names on the line that uses it.
bool may_use_macro(std::string_view line, const std::vector<std::string_view>& macros) {
  const auto is_capital = [](char letter) { return std::isupper(static_cast<unsigned char>(letter)) != 0; };
  return std::any_of(macros.begin(), macros.end(),
                     [&](std::string_view macro) { return has_word(line, macro); }) ||
         std::adjacent_find(line.begin(), line.end(),
                            [&](char a, char b) { return is_capital(a) && is_capital(b); }) != line.end();
}

std::vector<std::string_view> macros_of(const std::vector<std::string_view>& lines) {
  std::vector<std::string_view> macros;
  for (std::string_view line : lines) {
    if (take_word(line) != "#define") continue;
    const auto end = std::find_if_not(line.begin(), line.end(), is_word_letter);
    if (end != line.begin()) macros.emplace_back(line.begin(), end);
  }
  return macros;
}

}  // namespace

Fingerprint::Fingerprint(const Unit& unit, const SourceFile& file) {
  for (const NameEntry& entry : unit.names())
    if (const Function* function = entry.kind == NameKind::Function ? unit.function(entry) : nullptr)
      add_function(*function, file);
  for (const LineRow& row : unit.lines().rows())
    if (!row.is_end && row.line != 0 && row.file && row.file->path == file.path)
      positions_.push_back({row.line, row.column});
}

void Fingerprint::add_function(const Function& function, const SourceFile& file) {
  const auto add = [&](std::string_view name, const SourceLine& declaration) {
    if (!name.empty() && declaration.file && declaration.line > 0 && declaration.file->path == file.path)
      names_.push_back({without_pocl_prefix(name), declaration.line});
  };
  add(function.name, function.declaration);
  if (!function.scope()) return;
  for (const Variable* variable : all_variables(*function.scope()))
    if (!variable->is_artificial) add(variable->name, variable->declaration);
}

std::string_view Fingerprint::longest_name() const {
  return std::max_element(names_.begin(), names_.end(),
                          [](const Name& a, const Name& b) { return a.name.size() < b.name.size(); })
      ->name;
}

bool Fingerprint::matches(std::string_view text) const {
  std::vector<std::string_view> lines;
  while (!text.empty()) lines.push_back(take_line(text));
  const std::vector<std::string_view> macros = macros_of(lines);
  const auto line = [&](int number) {
    return static_cast<std::size_t>(number) <= lines.size() ? lines[static_cast<std::size_t>(number) - 1]
                                                            : "";
  };
  const auto is_declared = [&](const Name& each) {
    return has_word(line(each.line), each.name) || may_use_macro(line(each.line), macros);
  };
  const auto has_code = [&](const Position& each) {
    return each.column == 0 ? !trim(line(each.line)).empty()
                            : starts_token(line(each.line), static_cast<std::size_t>(each.column) - 1);
  };
  return !empty() && std::all_of(names_.begin(), names_.end(), is_declared) &&
         std::all_of(positions_.begin(), positions_.end(), has_code);
}

}  // namespace lanedb::opencl
