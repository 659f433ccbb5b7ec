#include "backends/linux/thread_storage.h"

#include <algorithm>

#include "base/error.h"

namespace lanedb::native {
namespace {

struct FieldDescription {
  std::uint32_t bits, count, offset;
};

// Both a thread's vector of blocks and the loader's list of slots have entries of this size.
constexpr std::uint64_t kEntrySize = 16;
constexpr int kMostSlotLists = 1 << 16;
constexpr std::uint64_t kUnallocated = ~std::uint64_t{0};

std::uint64_t read_field(std::uint64_t object, std::uint64_t description, const ReadableMemory& memory) {
  const auto field = memory.get<FieldDescription>(description);
  return field ? memory.get(object + field->offset).value_or(0) : 0;
}

}  // namespace

void ThreadStorage::learn_from_executable(const ElfView& elf) {
  const Elf64_Phdr* block = elf.find_segment(PT_TLS);
  if (!block) return;
  // It ends just below the thread pointer, with its start aligned as in the file.
  const std::uint64_t alignment = std::max<std::uint64_t>(block->p_align, 1);
  executable_offset_ = block->p_memsz + ((0 - block->p_vaddr - block->p_memsz) & (alignment - 1));
}

void ThreadStorage::learn_from_library(const ElfView& elf, std::uint64_t bias) {
  if (descriptions_) return;
  const auto find = [&](std::string_view name, std::uint64_t size = sizeof(FieldDescription)) {
    const auto address = elf.find_symbol(name, size);
    return address ? std::optional(bias + *address) : std::nullopt;
  };
  const auto module_id = find("_thread_db_link_map_l_tls_modid");
  const auto static_offset = module_id ? find("_thread_db_link_map_l_tls_offset") : std::nullopt;
  if (static_offset)
    descriptions_ = {*module_id, *static_offset, find("_thread_db_rtld_global__dl_tls_dtv_slotinfo_list"),
                     find("__nptl_rtld_global", 8)};
}

std::optional<std::uint64_t> ThreadStorage::block(ModuleKind kind, std::uint64_t link_map,
                                                  std::uint64_t thread_pointer,
                                                  const ReadableMemory& memory) const {
  if (thread_pointer == 0) return std::nullopt;
  if (kind != ModuleKind::Executable)
    return link_map == 0 ? std::nullopt : library_block(link_map, thread_pointer, memory);
  return executable_offset_ ? std::optional(thread_pointer - *executable_offset_) : std::nullopt;
}

std::uint64_t ThreadStorage::generation_of(std::uint64_t module_id, const ReadableMemory& memory) const {
  if (!descriptions_->slot_list || !descriptions_->loader_state) return 0;
  std::uint64_t list =
      read_field(memory.get(*descriptions_->loader_state).value_or(0), *descriptions_->slot_list, memory);
  // Each part of the list is its length, the next part, and its slots.
  for (int part = 0; list != 0 && part < kMostSlotLists; ++part) {
    const std::uint64_t length = memory.get(list).value_or(0);
    if (length == 0) break;
    if (module_id < length) return memory.get(list + kEntrySize * (1 + module_id)).value_or(0);
    module_id -= length;
    list = memory.get(list + 8).value_or(0);
  }
  return 0;
}

std::optional<std::uint64_t> ThreadStorage::library_block(std::uint64_t link_map,
                                                          std::uint64_t thread_pointer,
                                                          const ReadableMemory& memory) const {
  if (!descriptions_)
    throw Error(ErrorKind::Unsupported, "Cannot find thread-local variables on this target.");
  const std::uint64_t module_id = read_field(link_map, descriptions_->module_id, memory);
  if (module_id == 0) return std::nullopt;
  const std::uint64_t offset = read_field(link_map, descriptions_->static_offset, memory);
  if (offset != 0 && offset != kUnallocated) return thread_pointer - offset;

  // A vector that is older than the module may still hold the block of an earlier one with the same id.
  const std::uint64_t vector = memory.get(thread_pointer + 8).value_or(0);
  const std::uint64_t length = memory.get(vector - kEntrySize).value_or(0);
  if (module_id > length || memory.get(vector).value_or(0) < generation_of(module_id, memory))
    return std::nullopt;
  const std::uint64_t block = memory.get(vector + kEntrySize * module_id).value_or(0);
  return block == 0 || block == kUnallocated ? std::nullopt : std::optional(block);
}

}  // namespace lanedb::native
