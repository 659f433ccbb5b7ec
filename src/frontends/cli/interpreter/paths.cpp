#include "frontends/cli/interpreter/paths.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/scope_exit.h"
#include "base/text.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/interpreter/binding.h"

namespace lanedb::cli {
namespace {

struct Word {
  std::size_t size = 0;
  char open_quote = 0;
};

// Up to the first blank that is not quoted or escaped.
Word first_word(std::string_view text) {
  std::size_t end = 0;
  char quote = 0;
  for (; end < text.size() && (quote != 0 || (text[end] != ' ' && text[end] != '\t')); ++end) {
    if (text[end] == '\\' && quote != '\'')
      ++end;
    else if (quote == 0 ? text[end] == '"' || text[end] == '\'' : text[end] == quote)
      quote = quote == 0 ? text[end] : '\0';
  }
  return {std::min(end, text.size()), quote};
}

// More of a word, inside `quote` if that is not 0.
std::string spelled(std::string_view text, char quote) {
  if (quote == 0) return text.empty() ? "" : quote_word(text);
  std::string result;
  for (const char c : text) {
    if (quote == '"' && (c == '"' || c == '\\')) result += '\\';
    result += quote == '\'' && c == '\'' ? "'\\''" : std::string(1, c);
  }
  return result;
}

}  // namespace

std::string take_path(std::string_view& text) {
  const std::string_view word = text.substr(0, first_word(text).size);
  text = trim(text.substr(word.size()));
  return parse_path(word);
}

std::size_t last_path_start(std::string_view text) {
  std::size_t start = 0;
  for (std::size_t end = first_word(text).size; end < text.size();
       end = start + first_word(text.substr(start)).size)
    start = end + 1;
  return start;
}

std::vector<std::string> complete_path(std::string_view word) {
  const std::string path = join(split_quoted(word), "");
  const std::string_view stem = base_name(path);
  const std::string folder =
      path.size() == stem.size() ? "./" : expand_home(path.substr(0, path.size() - stem.size()));
  const char quote = first_word(word).open_quote;
  std::vector<std::string> found;
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return found;
  const ScopeExit close_listing([&] { closedir(listing); });
  while (const dirent* entry = readdir(listing)) {
    const std::string name = entry->d_name;
    if (!name.starts_with(stem) || (name.starts_with('.') && stem.empty())) continue;
    struct stat status {};
    const bool is_folder = stat((folder + name).c_str(), &status) == 0 && S_ISDIR(status.st_mode);
    found.push_back(std::string(word) + spelled(name.substr(stem.size()), quote));
    if (is_folder || quote != 0) found.back() += is_folder ? '/' : quote;
  }
  return found;
}

}  // namespace lanedb::cli
