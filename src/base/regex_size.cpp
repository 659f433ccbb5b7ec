#include "base/regex_size.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include <string>
#include "base/error.h"
#include "base/text.h"

namespace lanedb {
namespace {

constexpr std::int64_t kLargestSize = 10'000;
constexpr std::size_t kDeepestNesting = 100;

// Of "{2,5}" or "{2,}", given what follows the brace.
std::int64_t copies_of_interval(std::string_view text) {
  std::int64_t most = 0;
  for (const std::string_view bound : split(text.substr(0, text.find_first_not_of("0123456789,")), ','))
    most = std::max(most, std::min(parse_integer(bound).value_or(0), kLargestSize));
  return most + 1;
}

// The position of the bracket that ends the set which opens at `open`.
std::size_t end_of_set(std::string_view pattern, std::size_t open) {
  std::size_t at = open + (pattern.substr(open).starts_with("[^") ? 2 : 1);
  for (const std::size_t first = at; at < pattern.size() && (at == first || pattern[at] != ']'); ++at) {
    if (pattern[at] != '[' || at + 1 == pattern.size() || !contains(":.=", pattern.substr(at + 1, 1)))
      continue;
    at = std::min(pattern.find(std::string{pattern[at + 1], ']'}, at + 2), pattern.size()) + 1;
  }
  return at;
}

}  // namespace

void check_regex_size(std::string_view pattern, bool is_extended) {
  std::vector<std::int64_t> group_starts;
  std::int64_t size = 0, last_start = 0;  // with the repetitions written out
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_escaped = pattern[i] == '\\' && i + 1 < pattern.size();
    if (is_escaped) ++i;
    const char operation = is_escaped != is_extended ? pattern[i] : '\0';
    if (operation == '(') {
      group_starts.push_back(size++);
    } else if (operation == ')' && !group_starts.empty()) {
      last_start = group_starts.back();
      group_starts.pop_back();
    } else if (operation == '+' || operation == '{') {
      size = last_start +
             (size - last_start) * (operation == '+' ? 2 : copies_of_interval(pattern.substr(i + 1)));
      if (operation == '{') i = std::min(pattern.find('}', i), pattern.size());
    } else if (operation == '?' || (pattern[i] == '*' && !is_escaped)) {
      ++size;
    } else {
      last_start = size++;
      if (pattern[i] == '[' && !is_escaped) i = end_of_set(pattern, i);
    }
    if (size > kLargestSize || group_starts.size() > kDeepestNesting)
      throw Error(ErrorKind::Usage, "Invalid regexp: Regular expression too big");
  }
}

}  // namespace lanedb
