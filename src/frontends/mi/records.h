#pragma once

#include "frontends/mi/server.h"
#include "symbols/source.h"
#include "values/format.h"

namespace lanedb {
class Module;
struct Breakpoint;
struct LaneState;
}  // namespace lanedb

// The tuples that several commands and notifications share. Clients depend on the order of their fields.
namespace lanedb::mi {

enum class PrintValues { None, All, Simple };
// From "0", "--no-values" and the like.
PrintValues parse_print_values(std::string_view word);
// Whether --simple-values shows it.
bool is_simple(const Type& type);
// The user's settings, on one line.
PrintOptions value_options(const Server& server);

std::string group_name(int inferior);
std::string mask_text(LaneMask lanes);
std::string id_text(const Dim3& id);
// These three throw if there is no such group, no thread with lanes, or no such active lane.
Inferior& group_named(const Server& server, std::string_view name);
LaneState simd_lanes(const Server& server, const Focus& focus);
Focus in_lane(const Server& server, Focus focus, std::int64_t lane);

// `file` and `fullname`.
Fields file_fields(const Server& server, const SourceFile& file);
struct FrameParts {
  bool level = true;
  bool arguments = true;
};
Fields frame_fields(Server& server, const Frame& frame, FrameParts parts = {});
// The whole `bkpt={...}`.
Fields breakpoint_result(const Server& server, const Breakpoint& breakpoint);
// "wpt", "hw-rwpt" or "hw-awpt".
std::string_view watch_name(bool reads, bool writes);
Fields library_fields(const Module& module);
// What follows "*stopped". Without a stop, only where the focus is.
Fields stop_fields(Server& server, const Stop* stop);

}  // namespace lanedb::mi
