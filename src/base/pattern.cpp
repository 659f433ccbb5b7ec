#include "base/pattern.h"

#include <regex.h>

#include <array>

#include "base/error.h"
#include "base/regex_size.h"
#include "base/text.h"

namespace lanedb {

struct Pattern::Compiled {
  Compiled(const std::string& text, int flags) {
    check_regex_size(text, false);
    if (const int failure = regcomp(&expression, text.c_str(), flags)) {
      std::array<char, 200> reason{};
      regerror(failure, &expression, reason.data(), reason.size());
      throw Error(ErrorKind::Usage, "Invalid regexp: {}", reason.data());
    }
  }
  Compiled(const Compiled&) = delete;
  ~Compiled() { regfree(&expression); }

  regex_t expression{};
};

Pattern::Pattern(std::string_view text, bool ignores_case) {
  if (!ignores_case && text.find_first_of("\\^$.*[+?") == std::string_view::npos) {
    plain_text_ = text;
    return;
  }
  std::string basic;
  bool in_brackets = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && i + 1 < text.size()) {
      basic += text[i++];
    } else if (text[i] == '[' || text[i] == ']') {
      in_brackets = text[i] == '[';
    } else if ((text[i] == '+' || text[i] == '?') && !in_brackets && !contains(basic, "operator")) {
      basic += '\\';
    }
    basic += text[i];
  }
  compiled_ = std::make_shared<Compiled>(basic, REG_NOSUB | (ignores_case ? REG_ICASE : 0));
}

bool Pattern::matches(std::string_view text) const {
  if (!compiled_) return contains(text, plain_text_);
  return regexec(&compiled_->expression, std::string(text).c_str(), 0, nullptr, 0) == 0;
}

}  // namespace lanedb
