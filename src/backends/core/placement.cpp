#include "backends/core/placement.h"

#include <algorithm>
#include <set>

#include "backends/linux/elf_view.h"
#include "base/interrupt.h"
#include "symbols/elf/debug_file.h"

namespace lanedb::core {
namespace {

using native::ElfView;
using Mappings = std::span<const CoreMapping>;

// How many of the first mappings are the segments of `elf`, loaded at the first; 0 if they are not.
std::size_t count_loaded(const ElfView& elf, Mappings rest) {
  const std::uint64_t bias = rest[0].range.begin - (elf.extent(0).begin & -native::kCorePage);
  const auto is_outside = [&, end = elf.extent(bias).end](const CoreMapping& each) {
    return each.range.begin >= end || each.path != rest[0].path;
  };
  const Mappings own(rest.begin(), std::find_if(rest.begin(), rest.end(), is_outside));
  std::size_t segments = 0;
  std::set<Pc> holders;
  for (const Elf64_Phdr& segment : elf.segments()) {
    if (segment.p_type != PT_LOAD || segment.p_filesz == 0) continue;
    ++segments;
    for (const std::uint64_t into : {std::uint64_t{0}, segment.p_filesz - 1}) {
      const Pc address = bias + segment.p_vaddr + into;
      const auto found = std::partition_point(own.begin(), own.end(),
                                              [&](const auto& each) { return each.range.end <= address; });
      // What has been moved to huge pages has no file any more.
      if (found == own.end() || !found->range.contains(address)) continue;
      if (found->offset + (address - found->range.begin) != segment.p_offset + into) return 0;
      holders.insert(found->range.begin);
    }
  }
  // A file that is mapped for reading is in one piece.
  return holders.size() >= std::clamp<std::size_t>(segments, 1, 2) ? own.size() : 0;
}

Placed place_first(Mappings rest, const Memory& memory, const std::string& program) {
  const Placed data{rest.first(1), Placed::Kind::Data};
  if (rest[0].offset != 0) return data;
  if (const Bytes page = memory.read_stored(data.start(), native::kCorePage);
      page.size() == native::kCorePage) {
    const std::size_t count = count_loaded(ElfView(page), rest);
    return count != 0 ? Placed{rest.first(count)} : data;
  }
  std::size_t neighbours = 1;
  while (neighbours < rest.size() && rest[neighbours].path == rest[0].path && rest[neighbours].offset != 0)
    ++neighbours;
  std::vector<std::string> paths = places_of_core_library(data.path());
  if (!program.empty()) paths.push_back(program);
  for (const std::string& path : paths) {
    const native::MappedFile file(path);
    if (const std::size_t count = count_loaded(ElfView(file.bytes()), rest)) return {rest.first(count)};
  }
  return neighbours > 1 ? Placed{rest.first(neighbours), Placed::Kind::Misfit} : data;
}

}  // namespace

std::string Placed::path() const {
  const std::string& path = mappings.front().path;
  return path.substr(0, path.size() - (path.ends_with(native::kDeleted) ? native::kDeleted.size() : 0));
}

std::vector<Placed> place_files(Mappings mappings, const Memory& memory, const std::string& program) {
  std::vector<Placed> all;
  for (; !mappings.empty(); mappings = mappings.subspan(all.back().mappings.size())) {
    check_interrupt();
    all.push_back(place_first(mappings, memory, program));
  }
  return all;
}

}  // namespace lanedb::core
