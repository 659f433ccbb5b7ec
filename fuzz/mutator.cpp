#include "fuzz/mutator.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <set>

#include "base/text.h"

namespace lanedb::fuzz {
namespace {

constexpr std::string_view kEdges =
    "0 1 -1 2 63 64 65 255 65536 2147483647 2147483648 -2147483648 4294967295 4294967296 9007199254740992 "
    "9223372036854775807 -9223372036854775808 0x8000000000000000 18446744073709551615 1e308";
constexpr std::array<std::uint32_t, 12> kEdgeWords = {
    0, 1, 2, 3, 32, 64, 65, 0xffff, 1 << 24, 0x7fffffff, 0x80000000, 0xffffffff};

bool is_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}

// The word, or else the one character, at `at`.
std::string_view token_at(std::string_view text, std::size_t at) {
  std::size_t end = at + 1;
  while (is_word(text[at]) && end < text.size() && is_word(text[end])) ++end;
  while (is_word(text[at]) && at > 0 && is_word(text[at - 1])) --at;
  return text.substr(at, end - at);
}

}  // namespace

Mutator::Mutator(const FuzzTarget& target) : shape_(target.shape) {
  if (shape_ != Shape::Text) return;
  std::set<std::string> tokens;
  for (const std::string& seed : target.seeds()) {
    for (const std::string_view line : split(seed, '\n')) lines_.emplace_back(line);
    for (std::size_t at = 0; at < seed.size(); at += token_at(seed, at).size())
      tokens.emplace(token_at(seed, at));
  }
  tokens_.assign(tokens.begin(), tokens.end());
}

bool Mutator::mutate(std::string& input, unsigned seed) {
  random_.seed(seed);
  if (shape_ == Shape::Bytes || input.size() < 4 || below(shape_ == Shape::Text ? 5 : 20) == 0) return false;
  // Starting a session costs as much as dozens of its lines, and a line that fails does not end it.
  const std::size_t most = shape_ == Shape::Text ? 1 + std::count(input.begin(), input.end(), '\n') : 3;
  for (std::size_t left = 1 + below(most); left > 0 && !input.empty(); --left)
    shape_ == Shape::Text ? mutate_text(input) : mutate_word(input);
  return true;
}

void Mutator::mutate_text(std::string& input) {
  static const std::vector<std::string_view> edges = split_words(kEdges);
  const std::size_t choice = below(8);
  std::size_t at = below(input.size());
  if (choice < 3 && input.find_first_of("0123456789", at) != std::string::npos)
    at = input.find_first_of("0123456789", at);
  const std::string_view token = token_at(input, at);
  at = token.data() - input.data();
  const std::string& line = lines_[below(lines_.size())];
  const std::size_t line_end = std::min(input.find('\n', at), input.size());
  if (choice < 3) {
    input.replace(at, token.size(), edges[below(edges.size())]);
  } else if (choice < 5) {
    input.replace(at, token.size(), tokens_[below(tokens_.size())]);
  } else if (choice == 5) {
    input.replace(at, token.size(), line);
  } else if (choice == 6) {
    input.replace(at, line_end - at, line.substr(below(line.size() + 1)));
  } else {
    input.insert(line_end, "\n" + line);
  }
}

// Most words of a record are unused, and zero. In SPIR-V, another word is most likely another id.
void Mutator::mutate_word(std::string& input) {
  const auto word = [&](std::size_t at) { return load<std::uint32_t>(bytes_in(input).subspan(at)); };
  const auto used_place = [&] {
    std::size_t at = 4 * below(input.size() / 4);
    for (int tries = 0; tries < 50 && word(at) == 0; ++tries) at = 4 * below(input.size() / 4);
    return at;
  };
  const std::size_t at = std::min(used_place() + (below(4) == 0 ? 4 : 0), input.size() - 4);
  const std::uint32_t old = word(at), other = word(used_place());
  const std::array<std::uint32_t, 5> choices = {kEdgeWords[below(kEdgeWords.size())], other,
                                                (old & 0xffff0000) | (other & 0xffff), old + 1, old - 1};
  std::memcpy(&input[at], &choices[below(choices.size())], 4);
}

}  // namespace lanedb::fuzz
