#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/address.h"
#include "base/bytes.h"
#include "symbols/elf/mapped_file.h"

namespace lanedb::native {

// A file mapped for reading. Empty if it cannot be opened.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);

  ByteView bytes() const { return mapping_ ? mapping_->bytes() : ByteView(); }

 private:
  std::optional<lanedb::MappedFile> mapping_;
};

// The few facts that following the loader needs from an ELF file, read without building any index. A file
// that is damaged, or is not for x86-64, has no segments, sections or symbols.
class ElfView {
 public:
  explicit ElfView(ByteView bytes);

  bool is_valid() const { return header_.e_machine == EM_X86_64; }
  std::uint64_t entry() const { return header_.e_entry; }
  std::span<const Elf64_Phdr> segments() const { return table<Elf64_Phdr>(header_.e_phoff, header_.e_phnum); }
  std::span<const Elf64_Shdr> sections() const { return table<Elf64_Shdr>(header_.e_shoff, header_.e_shnum); }
  const Elf64_Phdr* find_segment(std::uint32_t type) const;
  // Of all its loaded segments.
  PcRange extent(std::uint64_t bias) const;
  std::string_view string_at(std::uint64_t offset) const;
  // The address of a defined symbol, local ones included. Knowing its size saves reading nearly all names.
  std::optional<std::uint64_t> find_symbol(std::string_view name,
                                           std::optional<std::uint64_t> size = {}) const;

 private:
  template <typename T>
  std::span<const T> table(std::uint64_t offset, std::uint64_t count) const {
    if (offset > bytes_.size() || offset % alignof(T) != 0 || count > (bytes_.size() - offset) / sizeof(T))
      return {};
    return {reinterpret_cast<const T*>(bytes_.data() + offset), count};
  }

  ByteView bytes_;
  Elf64_Ehdr header_;
};

}  // namespace lanedb::native
