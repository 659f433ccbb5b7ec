#pragma once

#include <map>
#include <string>

#include "arch/architecture.h"
#include "backends/cuda/images.h"

namespace lanedb::cuda {

// The registers that the user names have their file, shifted left by 8, plus their number. Those that
// variables live in are numbered as in a cubin, with the depth of their activation from bit 8 up.
constexpr unsigned kRegisterNumberBits = 8;
constexpr Register user_register(RegisterFile file, unsigned number) {
  return Register{static_cast<std::uint32_t>(file) << kRegisterNumberBits | number};
}
constexpr Register kPcRegister{0x400};
constexpr Register kExecutionMask{0x401};

// SASS. Only the code in `images` can be decoded, since its encoding depends on what it was built for.
class SassArchitecture final : public Architecture {
 public:
  explicit SassArchitecture(const Images& images) : images_(images) {}

  std::string_view name() const override { return "nvidia:sass"; }
  std::span<const RegisterInfo> registers() const override;
  Register pc_register() const override { return kPcRegister; }
  std::optional<Register> stack_register() const override { return user_register(RegisterFile::General, 1); }
  std::optional<Register> frame_register() const override { return std::nullopt; }
  bool is_callee_saved(Register /*id*/) const override { return false; }
  std::uint32_t max_instruction_size() const override { return cubin::kInstructionSize; }
  std::optional<Instruction> decode(Pc pc, ByteView code) const override;
  // Throws if nvdisasm is not installed.
  std::string disassemble(Pc pc, ByteView code, DisassemblyFlavor flavor,
                          const AddressNamer& namer) const override;

 private:
  const Images& images_;
  mutable std::uint64_t listed_revision_ = 0;
  mutable std::map<Pc, std::string> listing_;
};

}  // namespace lanedb::cuda
