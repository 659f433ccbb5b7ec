#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "symbols/scope.h"

namespace lanedb::cli {

// The enumerators are in the order of their settings' choices.
enum class FrameInfo { Auto, SourceLine, Location, SourceAndLocation, LocationAndAddress, ShortLocation };
enum class FrameArguments { All, Scalars, None, Presence };
enum class EntryValues { No, Only, Preferred, IfNeeded, Both, Compact, Default };
enum class FileNames { Relative, Basename, Absolute };

// What follows the slash in `x/4dw` or `print/x`. Zero stands for what was left out.
struct Format {
  std::int64_t count = 1;
  char letter = 0;
  char size = 0;
  bool raw = false;
};

// Where `list` and `search` go on.
struct SourceCursor {
  SourceLine current;    // the frame's line, or the last one listed
  int first_listed = 0;  // 0 until something has been listed from there
};

struct Display {
  int number = 0;
  std::string expression;
  Format format;                 // it has a size if the display examines memory
  const Scope* scope = nullptr;  // the innermost whose locals it names
  bool is_enabled = true;
};

struct ViewState {
  FrameInfo frame_info = FrameInfo::Auto;
  FrameArguments frame_arguments = FrameArguments::Scalars;
  EntryValues entry_values = EntryValues::Default;
  FileNames file_names = FileNames::Relative;
  DisassemblyFlavor flavor = DisassemblyFlavor::Att;
  bool raw_frame_arguments = false;
  bool prints_shadowed = true;
  bool highlights_source = true;
  bool past_main = false;
  bool folds_runtime_frames = true;
  std::size_t backtrace_limit = std::numeric_limits<std::size_t>::max();
  int list_size = 10;

  SourceCursor source;
  std::string last_missing_source;
  std::set<std::string> sources_warned_of;

  Format last_examined{.letter = 'x', .size = 'w'};
  std::optional<Address> next_address;

  std::vector<Display> displays;
  int last_display_number = 0;
  bool is_displaying = false;
};

}  // namespace lanedb::cli
