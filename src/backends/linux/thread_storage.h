#pragma once

#include <cstdint>
#include <optional>

#include "backends/linux/elf_view.h"
#include "backends/linux/readable_memory.h"
#include "symbols/module_image.h"

namespace lanedb::native {

// Finds a thread's block of thread-local variables for a module. The executable's follows from the ABI. For
// libraries it reads glibc's own tables, whose layout glibc describes in symbols meant for libthread_db.
class ThreadStorage {
 public:
  void learn_from_executable(const ElfView& elf);
  // Does nothing unless it is the first library that describes the tables.
  void learn_from_library(const ElfView& elf, std::uint64_t bias);

  // Absent if the thread has not allocated it. Throws Error(Unsupported) if the C library is not glibc.
  std::optional<std::uint64_t> block(ModuleKind kind, std::uint64_t link_map, std::uint64_t thread_pointer,
                                     const ReadableMemory& memory) const;

 private:
  // The addresses of the descriptions of fields.
  struct Descriptions {
    std::uint64_t module_id = 0;
    std::uint64_t static_offset = 0;
    std::optional<std::uint64_t> slot_list;
    std::optional<std::uint64_t> loader_state;  // points to the structure that has `slot_list`
  };

  std::optional<std::uint64_t> library_block(std::uint64_t link_map, std::uint64_t thread_pointer,
                                             const ReadableMemory& memory) const;
  std::uint64_t generation_of(std::uint64_t module_id, const ReadableMemory& memory) const;

  std::optional<std::uint64_t> executable_offset_;
  std::optional<Descriptions> descriptions_;
};

}  // namespace lanedb::native
