#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/cubin/flow.h"
#include "symbols/cubin/ptx.h"
#include "symbols/cubin/sass.h"
#include "symbols/dwarf/call_frames.h"
#include "symbols/elf/elf_file.h"

// What an image of NVIDIA machine code says beyond its DWARF. The image must be the one that the driver has
// relocated, so that file addresses are run-time addresses.
namespace lanedb::cubin {

// A cubin numbers a register as its class, shifted left by 24, plus its number in that class.
enum class RegisterClass : std::uint8_t {
  Predicate = 2,
  Half = 4,
  General = 5,
  Spilled = 6,         // the number is an address in the lane's local memory
  SpilledInFrame = 7,  // the number is a register, shifted left by 16, plus an offset from what it holds
  UniformPredicate = 9,
  UniformHalf = 10,
  Uniform = 11,
};

constexpr Register register_id(RegisterClass kind, unsigned number) {
  return Register{static_cast<std::uint32_t>(kind) << 24 | number};
}
constexpr RegisterClass class_of(Register id) {
  return static_cast<RegisterClass>(raw(id) >> 24);
}
constexpr unsigned number_of(Register id) {
  return raw(id) & 0xffffff;
}

// Where one 32-bit word of a PTX register is kept, and for how long.
struct Residence {
  std::string_view name;  // "%rd4"
  unsigned word = 0;
  Register home{};
  PcRange range;
};

struct Code {
  std::string_view name;
  PcRange range;
  ByteView bytes;
  bool is_kernel = false;
};

// What is known of a register's value without reading it.
struct Derivation {
  std::optional<Formula> formula;  // absent if it is merely the same in the whole grid
  unsigned word = 0;
};

// In Space::Parameter.
struct ParameterPlace {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// A variable's location as the compiler gave it, with PTX registers.
struct Description {
  Location location;
  bool is_parameter = false;
  const Variable* variable = nullptr;
};

class Cubin {
 public:
  explicit Cubin(std::shared_ptr<const ElfFile> file);

  // 90 for sm_90.
  int generation() const { return generation_; }
  const std::vector<Code>& functions() const { return functions_; }
  const Code* function_at(Pc pc) const;
  std::optional<Sass> instruction_at(Pc pc) const;
  // Null without call-frame information.
  const UnwindRow* unwind_row(Pc pc) const;
  // Sorted by name.
  const std::vector<Residence>& residences(const Code& function) const;
  std::span<const Residence> residences(const Code& function, std::string_view name) const;
  // Further places where it can be read. The function must have a Flow.
  const std::vector<Residence>& traces(const Code& function, std::string_view name) const;
  // Null without debug information.
  const PtxFunction* ptx_of(const Code& function) const;
  // The same, or if the code is optimised or has a jump that cannot be followed.
  const Flow* flow_of(const Code& function) const;
  // By name, those variables of a function whose locations have been asked for.
  std::multimap<std::string, Description, std::less<>>& descriptions(const Code& function) const {
    return descriptions_[function.range.begin];
  }
  std::optional<ParameterPlace> parameter_of(const Code& kernel, unsigned ordinal) const;
  std::optional<Derivation> derive(Pc pc, Register id) const;

 private:
  void read_functions();
  void index_register_map();
  std::vector<Residence> read_residences(const Code& function) const;
  bool overwrites(Pc pc, Register home) const;

  std::shared_ptr<const ElfFile> file_;
  int generation_;
  std::vector<Code> functions_;  // by address
  dwarf::CallFrames call_frames_;
  std::map<std::string_view, ByteView> register_maps_;
  mutable std::map<Pc, std::optional<UnwindRow>> rows_;
  mutable std::map<Pc, std::optional<PtxFunction>> ptx_;
  mutable std::map<Pc, std::vector<Residence>> residences_;
  mutable std::map<Pc, std::unique_ptr<const Flow>> flows_;
  mutable std::map<std::pair<Pc, std::string>, std::vector<Residence>> traces_;
  mutable std::optional<LineTable> ptx_lines_;
  mutable std::map<Pc, std::multimap<std::string, Description, std::less<>>> descriptions_;
};

}  // namespace lanedb::cubin
