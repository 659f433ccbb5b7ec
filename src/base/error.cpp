#include "base/error.h"

#include <cerrno>
#include <cstring>

#include "base/text.h"

namespace lanedb {

void throw_system_error(std::string_view what) {
  throw Error(ErrorKind::System, "{}: {}.", what, std::strerror(errno));
}

void fail_check(const char* condition, const char* file, int line) {
  throw InternalError(fmt::format("{}:{}: check failed: {}", base_name(file), line, condition));
}

}  // namespace lanedb
