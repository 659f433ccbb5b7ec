#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/ids.h"

namespace lanedb {

enum class ModuleKind { Executable, Library, Jit, Device };

// A piece of code that a target has loaded, before anything has been read from it.
struct ModuleImage {
  ModuleId id{};
  ModuleKind kind = ModuleKind::Library;
  std::string path;                       // a name for messages, where `contents` is set
  std::shared_ptr<const Bytes> contents;  // ELF or SPIR-V that has no file
  std::uint64_t bias = 0;                 // run-time address minus file address
};

}  // namespace lanedb
