#include "backends/linux/elf_view.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "backends/linux/files.h"
#include "base/error.h"

namespace lanedb::native {

MappedFile::MappedFile(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return;
  try {
    mapping_.emplace(file.get(), static_cast<std::size_t>(status.st_size), path);
  } catch (const Error&) {
    // As if it could not be opened.
  }
}

ElfView::ElfView(ByteView bytes) : bytes_(bytes), header_(load<Elf64_Ehdr>(bytes)) {
  if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || header_.e_ident[EI_CLASS] != ELFCLASS64 ||
      !is_valid())
    header_ = {};
}

const Elf64_Phdr* ElfView::find_segment(std::uint32_t type) const {
  for (const Elf64_Phdr& segment : segments())
    if (segment.p_type == type) return &segment;
  return nullptr;
}

PcRange ElfView::extent(std::uint64_t bias) const {
  std::optional<PcRange> whole;
  for (const Elf64_Phdr& segment : segments()) {
    if (segment.p_type != PT_LOAD) continue;
    const PcRange part{bias + segment.p_vaddr, bias + segment.p_vaddr + segment.p_memsz};
    whole = whole ? PcRange{std::min(whole->begin, part.begin), std::max(whole->end, part.end)} : part;
  }
  return whole.value_or(PcRange{});
}

std::string_view ElfView::string_at(std::uint64_t offset) const {
  if (offset >= bytes_.size()) return {};
  const char* start = reinterpret_cast<const char*>(bytes_.data() + offset);
  return {start, strnlen(start, bytes_.size() - offset)};
}

std::optional<std::uint64_t> ElfView::find_symbol(std::string_view name,
                                                  std::optional<std::uint64_t> size) const {
  const std::span<const Elf64_Shdr> all = sections();
  for (const Elf64_Shdr& section : all) {
    if ((section.sh_type != SHT_DYNSYM && section.sh_type != SHT_SYMTAB) || section.sh_link >= all.size())
      continue;
    const std::span<const char> names =
        table<char>(all[section.sh_link].sh_offset, all[section.sh_link].sh_size);
    for (const Elf64_Sym& symbol : table<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym))) {
      if ((size && symbol.st_size != *size) || symbol.st_shndx == SHN_UNDEF ||
          symbol.st_name + name.size() >= names.size())
        continue;
      const char* start = names.data() + symbol.st_name;
      if (start[name.size()] == '\0' && std::string_view(start, name.size()) == name) return symbol.st_value;
    }
  }
  return std::nullopt;
}

}  // namespace lanedb::native
