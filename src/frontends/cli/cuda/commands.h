#pragma once

namespace lanedb::cli {

struct Session;

void add_cuda_commands(Session& session);

}  // namespace lanedb::cli
