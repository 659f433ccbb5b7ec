#include "backends/linux/link_maps.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>

namespace lanedb::native {
namespace {

// These bound the damage that a corrupt list can do.
constexpr std::size_t kMostNamespaces = 256;
constexpr std::uint64_t kLargestJitObject = std::uint64_t{1} << 31;
constexpr std::uint64_t kLargestVdso = 1 << 20;

struct JitEntry {
  std::uint64_t next, previous, object, size;
};

}  // namespace

ModuleId new_module_id() {
  static std::uint64_t last = 0;
  return ModuleId{++last};
}

RendezvousPlace RendezvousPlace::in(const ElfView& loader, std::uint64_t bias) {
  if (const auto glibc = loader.find_symbol("_r_debug")) return {bias + *glibc, false};
  if (const auto musl = loader.find_symbol("_dl_debug_addr")) return {bias + *musl, true};
  return {};
}

std::vector<Rendezvous> RendezvousPlace::read(const ReadableMemory& memory) const {
  std::vector<Rendezvous> lists;
  std::uint64_t at = is_indirect ? memory.get(address).value_or(0) : address;
  while (at != 0 && lists.size() < kMostNamespaces) {
    const auto list = memory.get<Rendezvous>(at);
    if (!list) return {};
    lists.push_back(*list);
    at = list->version >= 2 ? memory.get(at + sizeof *list).value_or(0) : 0;
  }
  return lists;
}

std::optional<LinkMaps> read_link_maps(const std::vector<Rendezvous>& lists,
                                       std::vector<std::uint64_t>& tails, const ReadableMemory& memory) {
  LinkMaps maps;
  std::set<std::uint64_t> seen;
  tails.resize(lists.size());
  for (std::size_t number = 0; number < lists.size(); ++number) {
    std::uint64_t& tail = tails[number];
    std::uint64_t at =
        tail == 0 ? lists[number].first_map : memory.get<LinkMap>(tail).value_or(LinkMap{}).next;
    for (; at != 0 && seen.insert(at).second; at = maps.back().second.next) {
      const auto map = memory.get<LinkMap>(at);
      if (!map) return std::nullopt;
      maps.emplace_back(tail = at, *map);
    }
  }
  return maps;
}

std::optional<ModuleImage> read_vdso(std::uint64_t address, const ReadableMemory& memory) {
  const auto header = memory.get<Elf64_Ehdr>(address);
  if (!header) return std::nullopt;
  const auto contents = std::make_shared<const Bytes>(memory.read_some(
      address, std::min(header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr), kLargestVdso)));
  const ElfView elf(*contents);
  if (!elf.is_valid()) return std::nullopt;
  return ModuleImage{{},
                     ModuleKind::Library,
                     fmt::format("system-supplied DSO at {:#x}", address),
                     contents,
                     address - elf.extent(0).begin};
}

std::optional<ModuleImage> read_jit_object(std::uint64_t entry, const ReadableMemory& memory) {
  const auto fields = memory.get<JitEntry>(entry);
  if (!fields || fields->size > kLargestJitObject) return std::nullopt;
  const auto contents = std::make_shared<const Bytes>(memory.read_some(fields->object, fields->size));
  if (!ElfView(*contents).is_valid()) return std::nullopt;
  return ModuleImage{{}, ModuleKind::Jit, fmt::format("<in-memory@{:#x}>", fields->object), contents};
}

std::optional<std::uint64_t> find_jit_descriptor(const ElfView& elf, std::uint64_t bias) {
  const auto descriptor = elf.find_symbol("__jit_debug_descriptor", sizeof(JitDescriptor));
  return descriptor ? std::optional(bias + *descriptor) : std::nullopt;
}

std::vector<std::uint64_t> list_jit_entries(std::uint64_t descriptor, const ReadableMemory& memory) {
  std::set<std::uint64_t> seen;
  std::vector<std::uint64_t> entries;
  std::uint64_t entry = memory.get<JitDescriptor>(descriptor).value_or(JitDescriptor{}).first_entry;
  for (; entry != 0 && seen.insert(entry).second; entry = memory.get(entry).value_or(0))
    entries.push_back(entry);
  std::reverse(entries.begin(), entries.end());
  return entries;
}

}  // namespace lanedb::native
