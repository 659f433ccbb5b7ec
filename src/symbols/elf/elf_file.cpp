#include "symbols/elf/elf_file.h"

#include <fcntl.h>
#include <libelf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/scope_exit.h"
#include "symbols/damage.h"
#include "symbols/elf/byte_reader.h"
#include "symbols/elf/inflated_image.h"
#include "symbols/elf/mapped_file.h"

namespace lanedb {
namespace {

ByteView data_of(Elf_Scn* section) {
  const Elf_Data* data = elf_getdata(section, nullptr);
  if (!data || !data->d_buf) return {};
  return {static_cast<const std::uint8_t*>(data->d_buf), data->d_size};
}

[[noreturn]] void throw_bad_format(const std::string& path, std::string_view why) {
  throw Error(ErrorKind::BadInput, "\"{}\": not in executable format: {}", path, why);
}

}  // namespace

ElfFile::ElfFile(const std::string& path) : path_(path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) throw_system_error(path);
  const ScopeExit close_it([fd] { close(fd); });
  struct stat status {};
  if (fstat(fd, &status) != 0) throw_system_error(path);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) throw_bad_format(path, "file format not recognized");
  mapping_ = std::make_unique<MappedFile>(fd, status.st_size, path);
  image_ = mapping_->bytes();
  parse();
  mapping_->watch(image_.first(sizeof header_));
  if (const ElfSection* note = section(".note.gnu.build-id")) mapping_->watch(stored(*note));
}

ElfFile::ElfFile(std::string name, ByteView contents)
    : path_(std::move(name)), copy_(contents.begin(), contents.end()), image_(copy_) {
  parse();
}

ElfFile::~ElfFile() {
  elf_end(libelf_);
}

bool ElfFile::is_intact() const {
  return !mapping_ || mapping_->is_intact();
}

MutableByteView ElfFile::slice(std::uint64_t offset, std::uint64_t size) const {
  if (offset > image_.size()) return {};
  return image_.subspan(offset, std::min(size, image_.size() - offset));
}

void ElfFile::parse() {
  header_ = load<Elf64_Ehdr>(image_);
  if (as_text(image_).starts_with("#!"))
    throw_bad_format(path_,
                     "file format not recognized.  It is a script: debug its interpreter, with --args.");
  if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0)
    throw_bad_format(path_, "file format not recognized");
  if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB)
    throw_bad_format(path_, "only 64-bit little-endian programs are supported");
  if (image_.size() < sizeof header_) throw_bad_format(path_, "file truncated");
  read_sections();
  if (std::any_of(sections_.begin(), sections_.end(), std::mem_fn(&ElfSection::is_compressed)))
    inflated_ = std::make_unique<InflatedImage>(*this);
  read_segments();
  check_extents();
  if (!is_relocatable() || header_.e_machine != EM_X86_64) return;
  for (const ElfSection& section : sections_)
    if (section.header.sh_type == SHT_RELA) relocate(section);
}

void ElfFile::read_sections() {
  if (header_.e_shoff == 0) return;
  const ByteView table = slice(header_.e_shoff, image_.size());
  const auto first = table_entry<Elf64_Shdr>(table, 0);
  const std::uint64_t count =
      std::min(header_.e_shnum != 0 ? header_.e_shnum : first.sh_size, table.size() / sizeof first);
  const auto names =
      table_entry<Elf64_Shdr>(table, header_.e_shstrndx == SHN_XINDEX ? first.sh_link : header_.e_shstrndx);
  for (std::size_t i = 0; i < count; ++i) {
    const auto header = table_entry<Elf64_Shdr>(table, i);
    sections_.push_back({string_at(slice(names.sh_offset, names.sh_size), header.sh_name), header, i});
  }
}

void ElfFile::read_segments() {
  const ByteView table = slice(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr));
  for (std::size_t i = 0; i < table.size() / sizeof(Elf64_Phdr); ++i) {
    const auto header = table_entry<Elf64_Phdr>(table, i);
    // The driver places a cubin section by section, and leaves its segments at 0.
    if (header.p_type != PT_LOAD || header_.e_machine == EM_CUDA) continue;
    segments_.push_back({{FileAddress{header.p_vaddr}, FileAddress{header.p_vaddr + header.p_memsz}},
                         slice(header.p_offset, header.p_filesz),
                         (header.p_flags & PF_X) != 0});
    segments_.back().is_cut = segments_.back().contents.size() < header.p_filesz;
  }
  const bool has_segments = !segments_.empty();
  for (const ElfSection& section : sections_) {
    if (!is_loaded(section)) continue;
    if (section.is_code()) code_.push_back(section.range());
    if (!has_segments) segments_.push_back({section.range(), contents(section), section.is_code()});
  }
  if (!code_.empty()) return;
  for (const Segment& segment : segments_)
    if (segment.is_code) code_.push_back(segment.range);
}

void ElfFile::check_extents() const {
  if (header_.e_shoff != 0 && sections_.size() < std::max<std::size_t>(header_.e_shnum, 1))
    return report_damage(fmt::format("\"{}\" is truncated: its table of sections is incomplete.", path_));
  for (const ElfSection& section : sections_) {
    const Elf64_Shdr& header = section.header;
    if (section.index == 0 || header.sh_type == SHT_NOBITS || stored(section).size() == header.sh_size)
      continue;
    return report_damage(
        fmt::format("\"{}\" is damaged: section {} reaches past the end of the file.", path_, section.name));
  }
}

void ElfFile::relocate(const ElfSection& relocations) {
  if (relocations.header.sh_info >= sections_.size() || relocations.header.sh_link >= sections_.size())
    return;
  const ElfSection& target = sections_[relocations.header.sh_info];
  if ((!target.name.starts_with(".debug_") && target.name != ".eh_frame") || target.is_compressed()) return;
  const MutableByteView bytes = slice(target.header.sh_offset, target.header.sh_size);
  const ByteView symbols = contents(sections_[relocations.header.sh_link]);
  const ByteView table = contents(relocations);
  for (std::size_t i = 0; i < table.size() / sizeof(Elf64_Rela); ++i) {
    const auto entry = table_entry<Elf64_Rela>(table, i);
    const auto symbol = table_entry<Elf64_Sym>(symbols, ELF64_R_SYM(entry.r_info));
    const std::uint64_t type = ELF64_R_TYPE(entry.r_info);
    const bool is_wide = type == R_X86_64_64 || type == R_X86_64_PC64;
    const bool is_relative = type == R_X86_64_PC32 || type == R_X86_64_PC64;
    if (!is_wide && !is_relative && type != R_X86_64_32 && type != R_X86_64_32S) continue;
    const std::size_t size = is_wide ? 8 : 4;
    const std::uint64_t value =
        raw(address_of(symbol)) + entry.r_addend - (is_relative ? target.header.sh_addr + entry.r_offset : 0);
    if (entry.r_offset <= bytes.size() && size <= bytes.size() - entry.r_offset)
      std::memcpy(bytes.data() + entry.r_offset, &value, size);
  }
}

FileAddress ElfFile::address_of(const Elf64_Sym& symbol) const {
  if (!is_relocatable() || symbol.st_shndx >= sections_.size()) return FileAddress{symbol.st_value};
  const ElfSection& section = sections_[symbol.st_shndx];
  return FileAddress{symbol.st_value +
                     ((section.header.sh_flags & SHF_ALLOC) != 0 ? section.header.sh_addr : 0)};
}

const ElfSection* ElfFile::section(std::string_view name) const {
  for (const ElfSection& section : sections_) {
    const bool matches =
        section.name == name || (section.name.starts_with(".z") && section.name.substr(2) == name.substr(1));
    if (matches && section.header.sh_type != SHT_NOBITS && section.header.sh_size != 0) return &section;
  }
  return nullptr;
}

bool ElfFile::is_loaded(const ElfSection& section) const {
  const Elf64_Shdr& header = section.header;
  const bool is_zeroed_tls = (header.sh_flags & SHF_TLS) != 0 && header.sh_type == SHT_NOBITS;
  return (header.sh_flags & SHF_ALLOC) != 0 && header.sh_size != 0 && header.sh_addr != 0 && !is_zeroed_tls;
}

const ElfSection* ElfFile::section_at(FileAddress address) const {
  for (const ElfSection& section : sections_)
    if (section.range().contains(address) && is_loaded(section)) return &section;
  return nullptr;
}

ByteView ElfFile::stored(const ElfSection& section) const {
  if (section.header.sh_type == SHT_NOBITS) return {};
  return slice(section.header.sh_offset, section.header.sh_size);
}

void ElfFile::release(ByteView part) const {
  // A copy, and the relocations that were applied to a file, cannot be read in again.
  if (!mapping_ || is_relocatable() || part.empty()) return;
  const std::size_t page = getpagesize();
  const std::size_t offset = part.data() - image_.data();
  madvise(image_.data() + offset / page * page, offset % page + part.size(), MADV_DONTNEED);
}

ByteView ElfFile::contents(const ElfSection& section) const {
  return inflated_ && InflatedImage::holds(section) ? inflated_->contents(section) : stored(section);
}

ByteView ElfFile::contents(std::string_view name) const {
  const ElfSection* found = section(name);
  return found ? contents(*found) : ByteView{};
}

const ElfFile::Segment* ElfFile::segment_at(FileAddress address) const {
  for (const Segment& segment : segments_)
    if (segment.range.contains(address)) return &segment;
  return nullptr;
}

bool ElfFile::contains(FileAddress address) const {
  return segment_at(address) != nullptr;
}

bool ElfFile::is_code(FileAddress address) const {
  return std::any_of(code_.begin(), code_.end(), [&](FileRange range) { return range.contains(address); });
}

std::size_t ElfFile::read(FileAddress address, MutableByteView bytes) const {
  // The padding between sections is not the program's, and address 0 of a PIE must stay unreadable.
  const Segment* segment = segment_at(address);
  if (!segment || (!sections_.empty() && !section_at(address)) || !is_intact()) return 0;
  const std::uint64_t offset = raw(address) - raw(segment->range.begin);
  const std::size_t size = std::min<std::uint64_t>(bytes.size(), raw(segment->range.end) - raw(address));
  const ByteView stored =
      segment->contents.subspan(std::min<std::uint64_t>(offset, segment->contents.size()));
  std::fill_n(bytes.begin(), size, 0);
  std::copy_n(stored.begin(), std::min(size, stored.size()), bytes.begin());
  return segment->is_cut ? std::min(size, stored.size()) : size;
}

ByteView ElfFile::build_id() const {
  ByteReader reader(contents(".note.gnu.build-id"));
  const auto note = reader.read<Elf64_Nhdr>();
  reader.take((std::uint64_t{note.n_namesz} + 3) / 4 * 4);
  return note.n_type == NT_GNU_BUILD_ID ? reader.take(note.n_descsz) : ByteView{};
}

Elf* ElfFile::libelf() const {
  if (!libelf_) {
    elf_version(EV_CURRENT);
    const MutableByteView image = inflated_ ? inflated_->for_libdw() : image_;
    libelf_ = elf_memory(reinterpret_cast<char*>(image.data()), image.size());
  }
  return libelf_;
}

ByteView libelf_section(Elf* elf, std::string_view name) {
  std::size_t names = 0;
  if (!elf || elf_getshdrstrndx(elf, &names) != 0) return {};
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    const char* found = header ? elf_strptr(elf, names, header->sh_name) : nullptr;
    if (found && name == found && (header->sh_flags & SHF_GROUP) == 0) return data_of(section);
  }
  return {};
}

}  // namespace lanedb
