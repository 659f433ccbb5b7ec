#pragma once

#include <string>

#include "frontends/cli/view/session.h"

namespace lanedb::cli {

enum class FrameParts {
  SourceLine,         // "12\t  x = 1;", after the address if the PC is in the middle of the line
  Location,           // "0x... in f (n=1) at a.c:12"; the address only in the middle of a line
  SourceAndLocation,  // the location, then the source line
};

// Prints the selected frame as a stop does: `set print frame-info` overrides `parts`, and a frame with no
// line always gets its location. `list` then goes on around that line.
void print_stop_frame(Session& session, FrameParts parts);
// Prints the selected frame after its level, "#1  0x... in f () at a.c:12", as `frame` and `finish` do.
void print_selected_frame(Session& session, FrameParts parts = FrameParts::SourceAndLocation);
// Shows each enabled `display` that is in scope in the selected frame.
void print_displays(Session& session);

// What print_selected_frame prints, for any frame. It leaves the place of `list` alone.
std::string frame_text(Session& session, const Frame& frame, FrameParts parts, bool with_level);
// "n=1, p=0x0"
std::string arguments_text(Session& session, const Frame& frame);
// Null for the last frame that the user sees: `main`, or the one at `backtrace limit`.
const Frame* shown_caller(const Session& session, const Frame& frame);

}  // namespace lanedb::cli
