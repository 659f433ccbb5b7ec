#include "frontends/mi/syntax.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "frontends/cli/interpreter/binding.h"

namespace lanedb::mi {
namespace {

std::string take_argument(std::string_view& text) {
  if (!text.starts_with('"')) return std::string(take_word(text));
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  if (end >= text.size() || (end + 1 < text.size() && text[end + 1] != ' ' && text[end + 1] != '\t'))
    throw Error(ErrorKind::Usage, "Problem parsing arguments: a quoted string is not closed properly.");
  std::string word = cli::unescape(text.substr(1, end - 1));
  text = trim(text.substr(end + 1));
  return word;
}

std::string_view first_word(std::string_view text) {
  return take_word(text);
}

}  // namespace

std::string c_string(std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\n\t\r";
  std::string result = "\"";
  for (const char letter : text) {
    if (const std::size_t at = kSpecial.find(letter); at != std::string_view::npos) {
      result += {'\\', "\"\\ntr"[at]};
    } else if (letter < ' ' || letter > '~') {
      result += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    } else {
      result += letter;
    }
  }
  return result + '"';
}

Fields& Fields::add_text(std::string_view name, std::string_view text) {
  if (!text_.empty()) text_ += ',';
  if (!name.empty()) text_.append(name) += '=';
  text_ += text;
  return *this;
}

std::string Fields::record(std::string_view head) const {
  return fmt::format("{}{}{}\n", head, empty() ? "" : ",", text_);
}

std::string take_token(std::string_view& line) {
  const std::string token(line.substr(0, line.find_first_not_of("0123456789")));
  line.remove_prefix(token.size());
  return token;
}

std::int64_t parse_number(std::string_view text) {
  const std::optional<std::int64_t> number = parse_integer(text);
  if (!number) throw Error(ErrorKind::Usage, "Invalid number \"{}\".", text);
  return *number;
}

int parse_int(std::string_view text) {
  const std::int64_t number = parse_number(text);
  if (number != static_cast<int>(number)) throw Error(ErrorKind::Usage, "Invalid number \"{}\".", text);
  return static_cast<int>(number);
}

std::string address_text(std::uint64_t address) {
  return fmt::format("{:#018x}", address);
}

Arguments::Arguments(std::string command, std::string_view text)
    : command_(std::move(command)), text_(trim(text)) {}

std::string Arguments::take_word() {
  std::string_view left = rest();
  std::string word = take_argument(left);
  taken_ = text_.size() - left.size();
  return word;
}

bool Arguments::take_if(std::string_view word) {
  if (first_word(rest()) != word) return false;
  take_word();
  return true;
}

Arguments::Options Arguments::take_common_options() {
  Options options;
  for (bool has_found = true; has_found;) {
    has_found = take_if("--all");
    for (const char* name : {"--thread", "--frame", "--lane", "--thread-group", "--language"}) {
      if (!take_if(name)) continue;
      if (!options.emplace(name, take_word()).second)
        throw Error(ErrorKind::Usage, "Duplicate '{}' option", name);
      has_found = true;
    }
  }
  return options;
}

Arguments::Options Arguments::take_options(std::initializer_list<std::string_view> known) {
  const auto is_known = [&](const std::string& name) {
    return std::find(known.begin(), known.end(), name) != known.end();
  };
  Options options;
  while (!take_if("--") && rest().starts_with('-')) {
    const std::string name = take_word();
    if (is_known(name)) {
      options[name] = "";
    } else if (!is_known(name + "=")) {
      throw Error(ErrorKind::Usage, "{}: Unknown option ``{}''", command_, name.substr(1));
    } else if (rest().empty()) {
      throw Error(ErrorKind::Usage, "{}: Option {} requires an argument", command_, name);
    } else {
      options[name] = take_word();
    }
  }
  return options;
}

void Arguments::expect(std::size_t least, std::size_t most, std::string_view usage) const {
  if (const std::size_t count = size(); count < least || count > most)
    throw Error(ErrorKind::Usage, "{}: Usage: {}", command_, usage.empty() ? "no arguments" : usage);
}

std::vector<std::string> Arguments::words() const {
  std::vector<std::string> all;
  for (std::string_view left = rest(); !left.empty();) all.push_back(take_argument(left));
  return all;
}

std::string Arguments::joined(std::size_t first) const {
  std::vector<std::string> all = words();
  all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(std::min(first, all.size())));
  return join(all, " ");
}

}  // namespace lanedb::mi
