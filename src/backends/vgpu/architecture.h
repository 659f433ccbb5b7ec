#pragma once

#include "arch/architecture.h"
#include "backends/vgpu/programs.h"

namespace lanedb::vgpu {

// r0, r1... are numbered from here, above the registers that stand for SPIR-V ids.
constexpr std::uint32_t first_file_register = 1 << 23;

// The device's instructions are SPIR-V's. A listing leaves out labels and debug information, which count
// towards the size of the instruction before them.
class DeviceArchitecture final : public Architecture {
 public:
  explicit DeviceArchitecture(const Programs& programs) : programs_(programs) {}

  std::string_view name() const override { return "spirv64"; }
  std::span<const RegisterInfo> registers() const override;
  Register pc_register() const override;
  std::optional<Register> stack_register() const override;
  std::optional<Register> frame_register() const override;
  bool is_callee_saved(Register) const override { return true; }
  std::uint32_t max_instruction_size() const override { return 4096; }
  // These read the loaded module and not `code`, because an instruction's operands are defined elsewhere.
  std::optional<Instruction> decode(Pc pc, ByteView code) const override;
  std::string disassemble(Pc pc, ByteView code, DisassemblyFlavor flavor,
                          const AddressNamer& namer) const override;

 private:
  const Programs& programs_;
};

}  // namespace lanedb::vgpu
