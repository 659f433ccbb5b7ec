#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backends/vgpu/engine_link.h"
#include "backends/vgpu/programs.h"

namespace lanedb::vgpu {

// What is known of the present launch. It lasts as long as the launch does.
struct LaunchState {
  abi::LaunchRecord record{};
  std::map<Pc, std::uint64_t> variables;
  std::map<std::uint64_t, std::vector<abi::ValueRecord>> value_tables;  // by their addresses

  // The address of a variable outside functions, by the PC of its OpVariable.
  std::optional<std::uint64_t> find_variable(const EngineLink& link, Pc definition);
};

// One lane of a stopped thread: its memory, frames and values. Depth 0 is its innermost frame.
class Lane {
 public:
  Lane(const EngineLink& link, const Programs& programs, LaunchState& launch, const abi::ThreadRecord& thread,
       const abi::ThreadDetail& detail, int lane);

  WorkItem work_item() const;
  std::size_t frame_count() const { return frame_count_; }
  Pc pc(std::size_t depth = 0) const;
  std::uint64_t frame_base(std::size_t depth) const { return frame(depth).base; }

  // The address is a kernel's pointer into private or local memory.
  std::size_t read(std::uint64_t address, MutableByteView bytes) const;
  std::size_t write(std::uint64_t address, ByteView bytes) const;

  std::optional<Bytes> read_register(Register id) const;
  void write_register(Register id, ByteView bytes) const;
  // The result of the call that the lane has just come back from.
  std::optional<Bytes> returned_value(std::size_t size) const;

 private:
  const abi::FrameRecord& frame(std::size_t depth) const { return detail_.frames[frame_count_ - 1 - depth]; }
  Program& program(std::size_t depth) const;
  std::size_t clip(std::uint64_t address, std::size_t size) const;
  std::span<const abi::ValueRecord> scalars_of(std::size_t depth, spirv::Id id) const;
  std::uint64_t read_scalar(std::size_t depth, const abi::ValueRecord& scalar, unsigned bits) const;
  void write_scalar(std::size_t depth, const abi::ValueRecord& scalar, unsigned bits,
                    std::uint64_t value) const;
  std::optional<Bytes> read_value(std::size_t depth, spirv::Id id) const;
  std::optional<Bytes> read_constant(Program& program, spirv::Id id, int nesting) const;
  std::optional<RegisterFile::Content> file_register(std::size_t depth, std::uint32_t index) const;

  const EngineLink& link_;
  const Programs& programs_;
  LaunchState& launch_;
  const abi::ThreadRecord& thread_;
  const abi::ThreadDetail& detail_;
  unsigned lane_;
  std::size_t frame_count_ = 0;
};

}  // namespace lanedb::vgpu
