#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lanedb::cli {

struct Options;

struct Flag {
  // As they are shown, with their dashes. The parser takes one dash or two before any name.
  std::vector<const char*> names;
  // What it takes, if anything. Shells complete FILE, PROGRAM, FOLDER, DEVICE and PID.
  std::string_view value;
  // Its first sentence must do alone, beside a completion.
  std::string_view help;
  void (*apply)(Options& options, const std::string& value);
  std::vector<std::string> choices;
};

struct FlagGroup {
  std::string_view title;
  std::vector<Flag> flags;
};

const std::vector<FlagGroup>& flag_groups();
// The ways to call the program, less its name.
const std::vector<std::string_view>& usage_forms();
// What --help prints.
std::string usage_text();

}  // namespace lanedb::cli
