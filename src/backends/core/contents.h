#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backends/linux/files.h"
#include "backends/linux/register_layout.h"
#include "target/core_file.h"

namespace lanedb::core {

struct Segment {
  PcRange range;
  std::uint64_t offset = 0;  // in the file
  std::uint64_t stored = 0;  // how much of the range the file was meant to hold
  bool is_writable = false;
};

struct StoredThread {
  int task = 0;
  native::GeneralRegisters registers{};
  Bytes extended_registers;
  Bytes kept_registers;
  std::string name;
};

// The headers and notes of a core file, of which nothing is trusted to be in range.
struct Contents {
  native::FileDescriptor file;
  std::vector<Segment> segments;      // ascending, and apart
  std::vector<StoredThread> threads;  // never empty
  int pid = 0;
  std::map<std::uint64_t, std::uint64_t> auxiliary;
  native::SaveLayout save_layout{};
  bool is_own = false;  // see kCoreVersion
};

// Fills in what the notes say of `process`. Throws unless it is a core file of x86-64 Linux with a thread in
// it.
Contents read_contents(const std::string& path, StoredProcess& process);

// How many of the bytes the file has.
std::size_t read_at(const native::FileDescriptor& file, std::uint64_t offset, MutableByteView bytes);

// Up to the first that is not whole. Returns whether all were.
bool for_each_note(
    ByteView notes,
    const std::function<void(std::string_view owner, std::uint32_t type, ByteView contents)>& visit);

}  // namespace lanedb::core
