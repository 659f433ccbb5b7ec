#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/pattern.h"
#include "frontends/cli/view/session.h"

// Flags that several commands share.
namespace lanedb::cli {

// Flags such as `print -pretty`, each of which changes a setting for as long as this object lives.
class SettingFlags {
 public:
  // Each setting's flag is its last word.
  SettingFlags(Session& session, const std::vector<std::string>& settings);
  SettingFlags(const SettingFlags&) = delete;
  SettingFlags& operator=(const SettingFlags&) = delete;
  ~SettingFlags();

  static std::vector<std::string> names(const std::vector<std::string>& settings);
  // Removes the leading flags from `text`, with their values. Returns those that are among `others`.
  std::vector<std::string> take(std::string_view& text, const std::vector<std::string>& others = {});

 private:
  void apply(const std::string& name, std::string_view& text);

  Session& session_;
  const std::vector<std::string>& settings_;
  std::vector<std::pair<std::shared_ptr<const Setting>, std::string>> saved_;
};

// The -q, -c and -s of `thread apply` and `frame apply`.
struct ApplyFlags {
  bool is_quiet = false;
  bool continues = false;
  bool is_silent = false;

  // Ignores any other flag.
  void note(std::string_view flag, std::string_view command_name);
  // Runs `command`, and shows its output after `heading`.
  void run(Session& session, const std::string& heading, std::string_view command) const;
};

// The `[-q] [-n] [-t TYPE] [NAME]` of `info locals`, `info functions` and their kin.
struct NameQuery {
  explicit NameQuery(std::string_view text);

  bool is_quiet = false;
  bool needs_debug_info = false;
  std::string name_text;
  std::string type_text;
  Pattern name{""};
  Pattern type{""};
};

}  // namespace lanedb::cli
