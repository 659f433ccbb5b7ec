#pragma once

#include <string>
#include <string_view>

#include "frontends/cli/view/session.h"
#include "frontends/cli/view/view_state.h"
#include "values/format.h"

namespace lanedb::cli {

// Removes a leading "/4dw" from `text`. Absent if there is none.
std::optional<Format> take_format(std::string_view& text);
// Throws unless `command`, which prints one value, can use the format.
void check_value_format(const Format& format, std::string_view command);
// The user's settings, with the format.
PrintOptions print_options(const Session& session, const Format& format = {});
// Adds the value to the history, and returns "$1 = 5".
std::string record_value(Session& session, const Value& value, const Format& format = {});
// "0x401136 <main+4>", with colour.
std::string address_text(const Session& session, std::uint64_t address);

// Session::evaluate(), with a warning if the value is not this work-item's own.
Value evaluate_to_show(Session& session, std::string_view text);
// Warns if this memory leaves a buffer of the selected device.
void warn_of_overrun(Session& session, Address start, std::uint64_t size);

}  // namespace lanedb::cli
