#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "device/icd/compiler.h"

namespace lanedb::icd {
namespace {

constexpr std::string_view language_options[] = {"-w",
                                                 "-cl-single-precision-constant",
                                                 "-cl-fp32-correctly-rounded-divide-sqrt",
                                                 "-cl-mad-enable",
                                                 "-cl-no-signed-zeros",
                                                 "-cl-unsafe-math-optimizations",
                                                 "-cl-finite-math-only",
                                                 "-cl-fast-relaxed-math",
                                                 "-cl-uniform-work-group-size"};

// Permissions that the device does not use, and what it does anyway.
constexpr std::string_view needless_options[] = {"-cl-denorms-are-zero", "-cl-no-subgroup-ifp",
                                                 "-cl-strict-aliasing",  "-cl-kernel-arg-info",
                                                 "-enable-link-options", "-cl-no-signed-zeroes"};
// Other vendors' tuning, which portable programs pass to any GPU.
constexpr std::string_view foreign_prefixes[] = {"-cl-intel-", "-cl-nv-", "-ze-", "-vc-"};

bool is_in(std::span<const std::string_view> list, std::string_view word) {
  return std::find(list.begin(), list.end(), word) != list.end();
}

bool is_ignored(std::string_view word) {
  return is_in(needless_options, word) ||
         std::any_of(std::begin(foreign_prefixes), std::end(foreign_prefixes),
                     [&](std::string_view prefix) { return word.starts_with(prefix); });
}

// Blanks separate words except between double quotes; a backslash protects a quote or a blank.
std::vector<std::string> split_options(std::string_view text) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\\\"" || text.substr(i, 2) == "\\ ")
      words.back() += text[++i];
    else if (text[i] == '"')
      quoted = !quoted;
    else if (quoted || std::isspace(static_cast<unsigned char>(text[i])) == 0)
      words.back() += text[i];
    else
      words.emplace_back();
  }
  std::erase(words, "");
  return words;
}

bool is_language_version(std::string_view word) {
  constexpr std::string_view versions[] = {"CL1.0", "CL1.1", "CL1.2",    "CL2.0",
                                           "CL3.0", "CLC++", "CLC++1.0", "CLC++2021"};
  return word.starts_with("-cl-std=") && is_in(versions, word.substr(8));
}

}  // namespace

BuildOptions BuildOptions::parse(std::string_view text) {
  const char* added = std::getenv("LANEDB_VGPU_BUILD_OPTIONS");
  const std::vector<std::string> words = split_options(std::string(text) + " " + (added ? added : ""));
  BuildOptions options;
  for (auto next = words.begin(); next != words.end();) {
    const std::string& word = *next++;
    const auto value = [&]() -> std::string {
      if (word.size() > 2) return word.substr(2);
      if (next == words.end()) throw Error(ErrorKind::Usage, "The build option '{}' needs a value.", word);
      return *next++;
    };
    if (word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I")) {
      options.for_clang.push_back(word.substr(0, 2) + value());
    } else if (word == "-s") {
      options.source_path = value();
    } else if (word == "-g" || word == "-gline-tables-only") {
      options.debug = true;
    } else if (word == "-cl-opt-disable" || word == "-O0" || word == "-O1" || word == "-O2" ||
               word == "-O3") {
      options.optimisation = word.size() == 3 ? word : "-O0";
    } else if (word == "-create-library") {
      options.create_library = true;
    } else if (is_language_version(word) || is_in(language_options, word) || word.starts_with("-W")) {
      options.for_clang.push_back(word);
      if (is_language_version(word)) options.uniform_groups = word.starts_with("-cl-std=CL1");
    } else if (!is_ignored(word)) {
      throw Error(ErrorKind::Usage, "Unknown build option '{}'.", word);
    }
  }
  options.uniform_groups |=
      std::find(words.begin(), words.end(), "-cl-uniform-work-group-size") != words.end();
  return options;
}

}  // namespace lanedb::icd
