#pragma once

#include <elf.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "symbols/location.h"

struct Elf;

namespace lanedb {

class InflatedImage;
class MappedFile;

struct ElfSection {
  std::string_view name;
  Elf64_Shdr header{};
  std::size_t index = 0;

  FileRange range() const {
    return {FileAddress{header.sh_addr}, FileAddress{header.sh_addr + header.sh_size}};
  }
  bool is_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0; }
  bool is_compressed() const {
    return (header.sh_flags & SHF_COMPRESSED) != 0 || name.starts_with(".zdebug");
  }
};

// A 64-bit little-endian ELF image. In a relocatable object, as a JIT registers it, the relocations of debug
// and unwind sections are applied.
class ElfFile {
 public:
  // Both throw Error(BadInput), or Error(System) for a file that cannot be opened.
  explicit ElfFile(const std::string& path);
  ElfFile(std::string name, ByteView contents);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  const std::string& path() const { return path_; }
  ByteView image() const { return image_; }
  const Elf64_Ehdr& header() const { return header_; }
  bool is_relocatable() const { return header_.e_type == ET_REL; }
  // False, for good, once the file has been overwritten or cut short in its place. Cheap.
  bool is_intact() const;

  std::span<const ElfSection> sections() const { return sections_; }
  // One with contents. ".debug_x" also finds ".zdebug_x".
  const ElfSection* section(std::string_view name) const;
  // Whether it takes up addresses at run time.
  bool is_loaded(const ElfSection& section) const;
  const ElfSection* section_at(FileAddress address) const;
  // Decompressed; empty if missing or damaged.
  ByteView contents(const ElfSection& section) const;
  ByteView contents(std::string_view name) const;
  ByteView stored(const ElfSection& section) const;
  // Gives back the memory of a part of image() that is unlikely to be read again.
  void release(ByteView part) const;

  bool contains(FileAddress address) const;
  bool is_code(FileAddress address) const;
  std::size_t read(FileAddress address, MutableByteView bytes) const;
  // Of a defined symbol.
  FileAddress address_of(const Elf64_Sym& symbol) const;
  ByteView build_id() const;
  // For libdw. Null if libelf refuses the image.
  Elf* libelf() const;

 private:
  struct Segment {
    FileRange range;
    ByteView contents;  // what is not zero-filled
    bool is_code = false;
    bool is_cut = false;  // the file ends before its contents do
  };

  void parse();
  void read_sections();
  void read_segments();
  void check_extents() const;
  void relocate(const ElfSection& relocations);
  MutableByteView slice(std::uint64_t offset, std::uint64_t size) const;
  const Segment* segment_at(FileAddress address) const;

  std::string path_;
  std::unique_ptr<MappedFile> mapping_;
  Bytes copy_;
  MutableByteView image_;
  Elf64_Ehdr header_{};
  std::vector<ElfSection> sections_;
  std::vector<Segment> segments_;
  std::vector<FileRange> code_;
  std::unique_ptr<InflatedImage> inflated_;  // if any section is compressed
  mutable Elf* libelf_ = nullptr;
};

// Element `index` of a table of T; zeros past its end.
template <typename T>
T table_entry(ByteView table, std::uint64_t index) {
  return index < table.size() / sizeof(T) ? load<T>(table.subspan(index * sizeof(T))) : T{};
}

// The contents of a section of an image that libdw has opened by itself.
ByteView libelf_section(Elf* elf, std::string_view name);

}  // namespace lanedb
