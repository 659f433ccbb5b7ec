#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "backends/linux/elf_view.h"
#include "backends/linux/readable_memory.h"
#include "symbols/module_image.h"

// The lists in which the dynamic loader and JIT compilers tell a debugger what code they have loaded.
namespace lanedb::native {

ModuleId new_module_id();

struct Rendezvous {
  std::int32_t version;
  std::uint64_t first_map, hook;
  std::int32_t state;
  std::uint64_t loader_base;
};

// Where a dynamic loader keeps its first Rendezvous: glibc exports that, and musl a pointer to it.
struct RendezvousPlace {
  std::uint64_t address = 0;
  bool is_indirect = false;

  static RendezvousPlace in(const ElfView& loader, std::uint64_t bias);
  // One for each namespace. Empty if they cannot be read.
  std::vector<Rendezvous> read(const ReadableMemory& memory) const;
};

struct LinkMap {
  std::uint64_t bias, name, dynamic, next;
};

// By address, in the loader's order.
using LinkMaps = std::vector<std::pair<std::uint64_t, LinkMap>>;

// Those after the `tails` of the lists, which it moves to their ends. A tail of 0 stands for a list's start.
std::optional<LinkMaps> read_link_maps(const std::vector<Rendezvous>& lists,
                                       std::vector<std::uint64_t>& tails, const ReadableMemory& memory);

// Both have no id yet, and are absent if the memory holds no ELF image.
std::optional<ModuleImage> read_vdso(std::uint64_t address, const ReadableMemory& memory);
std::optional<ModuleImage> read_jit_object(std::uint64_t entry, const ReadableMemory& memory);

struct JitDescriptor {
  enum Action : std::uint32_t { kNone, kRegister, kUnregister };
  std::uint32_t version;
  Action action;
  std::uint64_t relevant_entry, first_entry;
};

// The symbol is often local, so each module that has a JIT compiler has one of its own.
std::optional<std::uint64_t> find_jit_descriptor(const ElfView& elf, std::uint64_t bias);
// Their addresses, the oldest first.
std::vector<std::uint64_t> list_jit_entries(std::uint64_t descriptor, const ReadableMemory& memory);

}  // namespace lanedb::native
