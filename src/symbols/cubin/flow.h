#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/address.h"
#include "symbols/cubin/ptx.h"
#include "symbols/source.h"

namespace lanedb::cubin {

class Cubin;
struct Code;

// Something that can have a variable's value.
struct Holder {
  enum class Kind : std::uint8_t {
    Register,   // `name`
    Constant,   // `number`
    Slot,       // at %SP plus `number`
    Parameter,  // the kernel's, with the ordinal `number`
  };

  Kind kind = Kind::Register;
  std::string_view name;
  std::uint64_t number = 0;
  std::uint64_t size = 8;

  bool is_float() const { return name.starts_with("%f"); }
};

using HolderId = std::uint32_t;

// From here on a variable has the value of `holder`, or one that is not known.
struct Assignment {
  std::size_t step = 0;
  bool is_after = false;  // or else before the step
  std::optional<HolderId> holder;
  bool is_doubt = false;  // it has no holder, and no effect if the program has yet to read the old value
};

// DWARF's number for a PTX register is its name, with the first character in the highest byte.
std::string ptx_name(std::uint64_t number);

// How values move in the PTX of one function that is not optimised, and where its machine code is.
class Flow {
 public:
  struct Step {
    const PtxInstruction* text = nullptr;
    PcRange code;  // may be empty
    std::vector<HolderId> written;
    std::optional<HolderId> copied;  // to the one that is written
    std::size_t block = 0;
  };
  struct Block {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::vector<std::size_t> successors;
    std::vector<std::size_t> predecessors;
  };

  // `rows` give the line of the PTX for each address. Null if the code cannot be followed.
  static std::unique_ptr<const Flow> build(const Cubin& cubin, const Code& function, const PtxFunction& ptx,
                                           std::span<const LineRow> rows);

  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  // The one whose code has `pc`, or else the next that has any.
  std::optional<std::size_t> step_at(Pc pc) const;

  // Valid until holder_in() or kernel_parameter() is next called.
  const Holder& holder(HolderId id) const { return holders_.at(id).holder; }
  // The steps that write it.
  const std::vector<std::size_t>& writers(HolderId id) const { return holders_.at(id).writers; }
  std::vector<std::size_t> writers_of(std::string_view name) const;
  HolderId kernel_parameter(unsigned ordinal, std::uint64_t size) const {
    return intern({Holder::Kind::Parameter, {}, ordinal, size});
  }
  // The register that a parameter is loaded into.
  std::optional<Assignment> load_of_parameter(unsigned ordinal) const;
  // The constant or parameter that it always equals, or else itself.
  HolderId original(HolderId id) const;
  bool is_zero(HolderId id) const;
  // Whether a slot's address is taken, so that it can change unseen.
  bool is_exposed(HolderId id) const;
  // Whether it is a register into which each of several branches copies a value, to be read where they join.
  bool is_join(HolderId id) const;
  // Whether what a register holds before the step, or after it, may yet be read.
  bool is_live(HolderId id, std::size_t step, bool is_after) const;
  // Those that can run just before it.
  std::vector<std::size_t> steps_before(std::size_t step) const;
  // The registers that a step reads.
  std::vector<HolderId> read_by(const Step& step) const;

  // Absent unless the program names one register or constant, for a variable of `size` bytes.
  std::optional<HolderId> holder_in(const LocationProgram& program, std::uint64_t size) const;
  // Where a location list's entries begin, and where one ends without a next. Absent if an entry is of a
  // kind that cannot be followed.
  std::optional<std::vector<Assignment>> notes_in(const Location& location, std::uint64_t size) const;

 private:
  struct Entry {
    Holder holder;
    std::vector<std::size_t> writers;
    std::vector<std::size_t> readers;
    std::vector<bool> is_live;  // before each step; empty until asked for
  };

  HolderId intern(const Holder& holder) const;
  std::optional<HolderId> operand(std::string_view text, std::uint64_t size) const;
  void add_step(const PtxFunction& ptx, const PtxInstruction& text);
  bool link_blocks(const PtxFunction& ptx);
  bool place_code(const Cubin& cubin, const Code& function, std::span<const LineRow> rows);

  std::vector<Step> steps_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> by_address_;  // the steps that have code
  std::vector<std::uint64_t> exposed_;   // offsets from %SP
  mutable std::vector<Entry> holders_;
  mutable std::map<std::tuple<Holder::Kind, std::string_view, std::uint64_t, std::uint64_t>, HolderId> ids_;
};

}  // namespace lanedb::cubin
