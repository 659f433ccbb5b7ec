#pragma once

#include <string>
#include <string_view>

#include "base/bytes.h"

// Memory as the protocols spell it. The readers throw Error(Usage).
namespace lanedb::editor {

std::string to_hex(ByteView bytes, std::string_view separator = "");
Bytes from_hex(std::string_view text);
std::string to_base64(ByteView bytes);
Bytes from_base64(std::string_view text);

}  // namespace lanedb::editor
