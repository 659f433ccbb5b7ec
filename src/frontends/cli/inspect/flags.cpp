#include "frontends/cli/inspect/flags.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "frontends/cli/interpreter/arguments.h"

namespace lanedb::cli {
namespace {

std::string take_quoted_word(std::string_view& text) {
  const char quote = text.empty() ? ' ' : text.front();
  const std::size_t end = quote == '\'' || quote == '"' ? text.find(quote, 1) : std::string_view::npos;
  if (end == std::string_view::npos) return std::string(take_word(text));
  std::string word(text.substr(1, end - 1));
  text = trim(text.substr(end + 1));
  return word;
}

}  // namespace

SettingFlags::SettingFlags(Session& session, const std::vector<std::string>& settings)
    : session_(session), settings_(settings) {}

SettingFlags::~SettingFlags() {
  for (auto saved = saved_.rbegin(); saved != saved_.rend(); ++saved) saved->first->value.set(saved->second);
}

std::vector<std::string> SettingFlags::names(const std::vector<std::string>& settings) {
  std::vector<std::string> flags;
  for (const std::string& setting : settings) flags.push_back("-" + setting.substr(setting.rfind(' ') + 1));
  return flags;
}

void SettingFlags::apply(const std::string& name, std::string_view& text) {
  const std::shared_ptr<const Setting> setting = session_.commands.find("set " + name)->setting;
  std::string_view rest = text;
  std::string_view value = take_word(rest);
  const bool is_switch = setting->value.syntax == "on|off";
  if (is_switch && value != "on" && value != "off") {
    value = "on";
  } else {
    text = rest;
  }
  saved_.emplace_back(setting, setting->value.get());
  session_.commands.assign(*setting, value == "--" ? "" : value);
}

std::vector<std::string> SettingFlags::take(std::string_view& text, const std::vector<std::string>& others) {
  std::vector<std::string> flags = names(settings_);
  flags.insert(flags.end(), others.begin(), others.end());
  std::vector<std::string> found;
  while (const std::optional<std::string_view> flag = take_flag(text, flags)) {
    const std::size_t index = std::find(flags.begin(), flags.end(), *flag) - flags.begin();
    if (index < settings_.size()) {
      apply(settings_[index], text);
    } else {
      found.emplace_back(*flag);
    }
  }
  return found;
}

void ApplyFlags::note(std::string_view flag, std::string_view command_name) {
  is_quiet = is_quiet || flag == "-q";
  continues = continues || flag == "-c";
  is_silent = is_silent || flag == "-s";
  if (continues && is_silent)
    throw Error(ErrorKind::Usage, "{}: -c and -s are mutually exclusive", command_name);
}

void ApplyFlags::run(Session& session, const std::string& heading, std::string_view command) const {
  Console& console = session.console;
  const std::string_view shown_heading = is_quiet ? std::string_view() : heading;
  std::string output;
  try {
    if (is_silent) {
      console.capture(output, [&] { session.interpreter.execute(command); });
    } else {
      console.write(shown_heading);
      session.interpreter.execute(command);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted || !(continues || is_silent)) throw;
    if (continues) console.print("{}\n", error.what());
    return;
  }
  if (output.empty()) return;
  console.write(shown_heading);
  console.write_raw(output);
}

NameQuery::NameQuery(std::string_view text) {
  const std::vector<std::string> flags{"-q", "-n", "-t"};
  while (const std::optional<std::string_view> flag = take_flag(text, flags)) {
    is_quiet = is_quiet || flag == "-q";
    needs_debug_info = needs_debug_info || flag != "-q";
    if (flag != "-t") continue;
    type_text = take_quoted_word(text);
    if (type_text.empty()) throw Error(ErrorKind::Usage, "-t requires an argument");
  }
  name_text = text;
  name = Pattern(name_text);
  type = Pattern(type_text);
}

}  // namespace lanedb::cli
