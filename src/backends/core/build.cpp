#include "backends/core/build.h"

#include <algorithm>
#include <cstring>

#include "backends/linux/elf_view.h"

namespace lanedb::core {
namespace {

using native::ElfView;

constexpr std::uint64_t kLargestNotes = 1 << 16;

Bytes find_build_id(const ElfView& elf, const std::function<Bytes(const Elf64_Phdr&)>& read) {
  Bytes id;
  for (const Elf64_Phdr& segment : elf.segments()) {
    if (segment.p_type != PT_NOTE || segment.p_filesz > kLargestNotes) continue;
    for_each_note(read(segment), [&](std::string_view owner, std::uint32_t type, ByteView contents) {
      if (owner == "GNU" && type == NT_GNU_BUILD_ID) id.assign(contents.begin(), contents.end());
    });
  }
  return id;
}

// Stripping a file changes what its header says of sections, and nothing else that is loaded.
bool begins_alike(ByteView page, ByteView file) {
  const ElfView mapped(page);
  const Elf64_Phdr* first = mapped.find_segment(PT_LOAD);
  if (mapped.entry() != ElfView(file).entry()) return false;
  if (first == nullptr || first->p_offset != 0) return true;
  // Code may have had a breakpoint in it, and data has been written to.
  const std::uint64_t constant =
      first->p_flags == PF_R ? first->p_filesz : sizeof(Elf64_Ehdr) + mapped.segments().size_bytes();
  const std::size_t end = std::clamp<std::uint64_t>(constant, sizeof(Elf64_Ehdr), page.size());
  return end <= file.size() &&
         std::equal(page.data() + sizeof(Elf64_Ehdr), page.data() + end, file.data() + sizeof(Elf64_Ehdr));
}

}  // namespace

Build::Build(const Memory& memory, std::uint64_t header)
    : page_(memory.read_stored(header, native::kCorePage)) {
  if (page_.size() != native::kCorePage) page_.clear();
  const ElfView elf(page_);
  const std::uint64_t bias = header - (elf.extent(0).begin & -native::kCorePage);
  id_ = find_build_id(
      elf, [&](const Elf64_Phdr& notes) { return memory.read_stored(bias + notes.p_vaddr, notes.p_filesz); });
}

std::optional<bool> Build::is_elf() const {
  return page_.empty() ? std::nullopt : std::optional(ElfView(page_).is_valid());
}

Build::Match Build::compare(const std::string& path) const {
  const native::MappedFile file(path);
  const ByteView bytes = file.bytes();
  const ElfView elf(bytes);
  if (!elf.is_valid()) return bytes.empty() ? Match::Missing : Match::Different;
  if (id_.empty()) return page_.empty() || begins_alike(page_, bytes) ? Match::Plausible : Match::Different;
  const Bytes id = find_build_id(elf, [&](const Elf64_Phdr& notes) {
    const ByteView rest = bytes.subspan(std::min(notes.p_offset, bytes.size()));
    return Bytes(rest.data(), rest.data() + std::min(notes.p_filesz, rest.size()));
  });
  return id == id_ ? Match::Same : Match::Different;
}

}  // namespace lanedb::core
