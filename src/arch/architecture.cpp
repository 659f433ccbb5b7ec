#include "arch/architecture.h"

namespace lanedb {

const RegisterInfo* Architecture::find_register(std::string_view name) const {
  for (const RegisterInfo& info : registers())
    if (info.name == name) return &info;
  std::optional<Register> alias;
  if (name == "pc") alias = pc_register();
  if (name == "sp") alias = stack_register();
  if (name == "fp") alias = frame_register();
  return alias ? find_register(*alias) : nullptr;
}

const RegisterInfo* Architecture::find_register(Register id) const {
  // Devices have hundreds, and list them by number.
  const std::span<const RegisterInfo> all = registers();
  if (raw(id) < all.size() && all[raw(id)].id == id && !all[raw(id)].is_part) return &all[raw(id)];
  for (const RegisterInfo& info : registers())
    if (info.id == id && !info.is_part) return &info;
  return nullptr;
}

}  // namespace lanedb
