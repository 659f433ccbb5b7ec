#include "backends/cuda/children.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "backends/linux/files.h"
#include "base/text.h"

namespace lanedb::cuda {

void Inheritance::undo_in(int child) const {
  if (old_values.empty()) return;
  const native::FileDescriptor memory(open(native::proc_path(child, "mem").c_str(), O_WRONLY | O_CLOEXEC));
  for (const auto& [address, old] : old_values)
    if (pwrite(memory.get(), &old, sizeof old, static_cast<off_t>(address.offset)) < 0) return;
  if (!has_context) return;
  // For a debugger the driver loads a further library, whose exit handlers wait for threads that the child
  // does not have. They have no names, so all of its functions are made to return at once.
  constexpr char return_instruction = '\xc3';
  const std::string maps = native::read_file(native::proc_path(child, "maps"));
  for (const std::string_view line : split(maps, '\n')) {
    if (!contains(line, " r-xp ") || !contains(line, "/libcudadebugger.so")) continue;
    char* rest = nullptr;
    const std::uint64_t begin = std::strtoull(line.data(), &rest, 16);
    const std::string code(std::strtoull(rest + 1, nullptr, 16) - begin, return_instruction);
    if (pwrite(memory.get(), code.data(), code.size(), static_cast<off_t>(begin)) < 0) return;
  }
}

}  // namespace lanedb::cuda
