#include "symbols/elf/inflated_image.h"

#include <fmt/core.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "base/parallel.h"
#include "symbols/damage.h"
#include "symbols/elf/byte_reader.h"

namespace lanedb {
namespace {

constexpr Elf64_Word kZstd = 2;
// A header that claims more is damaged.
constexpr std::uint64_t kHighestRatio = 4096;
constexpr std::uint64_t kAlignment = 16;

// libdw is never asked for what these hold.
bool is_left_by_libdw(std::string_view name) {
  constexpr std::string_view kEndings[] = {"_aranges", "_frame", "_loc",     "_loclists", "_macinfo",
                                           "_macro",   "_names", "pubnames", "pubtypes"};
  return std::any_of(std::begin(kEndings), std::end(kEndings),
                     [&](std::string_view ending) { return name.ends_with(ending); });
}

bool inflate(ByteView from, MutableByteView to) {
  libdeflate_decompressor* inflater = libdeflate_alloc_decompressor();
  const bool is_sound = inflater && libdeflate_zlib_decompress(inflater, from.data(), from.size(), to.data(),
                                                               to.size(), nullptr) == LIBDEFLATE_SUCCESS;
  libdeflate_free_decompressor(inflater);
  return is_sound;
}

}  // namespace

InflatedImage::InflatedImage(const ElfFile& file) : file_(file) {
  std::uint64_t size = sizeof(Elf64_Ehdr) + file.sections().size() * sizeof(Elf64_Shdr);
  for (const ElfSection& section : file.sections()) {
    Part& part = parts_.emplace_back(holds(section) ? describe(section) : Part{});
    part.offset = size;
    size += (part.size + kAlignment - 1) / kAlignment * kAlignment;
  }
  void* start =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return;
  image_ = {static_cast<std::uint8_t*>(start), size};
  // Faults on small pages take as long as the inflating itself, but a huge one is wasted on a small file.
  if (size > std::uint64_t{32} << 20) madvise(start, size, MADV_HUGEPAGE);
}

InflatedImage::~InflatedImage() {
  if (!image_.empty()) munmap(image_.data(), image_.size());
}

bool InflatedImage::holds(const ElfSection& section) {
  return section.is_compressed() || section.name.starts_with(".debug_") || section.name == ".shstrtab" ||
         section.name == ".gnu_debugaltlink";
}

InflatedImage::Part InflatedImage::describe(const ElfSection& section) const {
  ByteReader reader(file_.stored(section));
  Part part{.size = reader.remaining()};
  if ((section.header.sh_flags & SHF_COMPRESSED) != 0) {
    const auto header = reader.read<Elf64_Chdr>();
    part.method = header.ch_type == ELFCOMPRESS_ZLIB ? Method::Zlib
                  : header.ch_type == kZstd          ? Method::Zstd
                                                     : Method::Unknown;
    part.size = header.ch_size;
  } else if (section.is_compressed()) {
    part.method = as_text(reader.take(4)) == "ZLIB" ? Method::Zlib : Method::Unknown;
    part.size = __builtin_bswap64(reader.read<std::uint64_t>());
  }
  part.stored = reader.take(reader.remaining());
  return part.method == Method::Unknown || part.size / kHighestRatio >= part.stored.size() ? Part{} : part;
}

void InflatedImage::fill(Part& part) {
  if (part.is_sound) return;
  const MutableByteView place = image_.subspan(part.offset, part.size);
  if (part.method == Method::Copy) std::copy(part.stored.begin(), part.stored.end(), place.begin());
  part.is_sound = part.method == Method::Zlib ? inflate(part.stored, place)
                  : part.method == Method::Zstd
                      ? ZSTD_decompress(place.data(), place.size(), part.stored.data(), part.stored.size()) ==
                            place.size()
                      : true;
  // libdw must not read half of it. A damaged header may claim gigabytes, which are best left untouched.
  const auto is_used = [](std::uint8_t byte) { return byte != 0; };
  if (!*part.is_sound) std::replace_if(place.begin(), place.end(), is_used, 0);
  file_.release(part.stored);
}

ByteView InflatedImage::contents(const ElfSection& section) {
  if (image_.empty()) return {};
  Part& part = parts_[section.index];
  fill(part);
  if (!*part.is_sound || (part.size == 0 && section.is_compressed()))
    report_damage(
        fmt::format("\"{}\" is damaged: section {} cannot be decompressed.", file_.path(), section.name));
  return *part.is_sound ? image_.subspan(part.offset, part.size) : ByteView{};
}

void InflatedImage::write_headers() {
  Elf64_Ehdr header = file_.header();
  header.e_phoff = header.e_phnum = 0;
  header.e_shoff = sizeof header;
  std::memcpy(image_.data(), &header, sizeof header);
  for (const ElfSection& section : file_.sections()) {
    Elf64_Shdr entry = section.header;
    if (section.index != 0) {
      if (parts_[section.index].size == 0) entry.sh_type = SHT_NOBITS;
      entry.sh_flags &= ~Elf64_Xword{SHF_COMPRESSED};
      entry.sh_offset = parts_[section.index].offset;
      entry.sh_size = parts_[section.index].size;
      entry.sh_addralign = 1;
    }
    std::memcpy(image_.data() + header.e_shoff + section.index * sizeof entry, &entry, sizeof entry);
  }
}

MutableByteView InflatedImage::for_libdw() {
  if (image_.empty()) return {};
  write_headers();
  std::vector<Part*> waiting;
  for (const ElfSection& section : file_.sections())
    if (parts_[section.index].size != 0 && !is_left_by_libdw(section.name))
      waiting.push_back(&parts_[section.index]);
  std::sort(waiting.begin(), waiting.end(), [](const Part* a, const Part* b) { return a->size > b->size; });
  parallel_for(waiting.size(), [&](std::size_t number) { fill(*waiting[number]); });
  return image_;
}

}  // namespace lanedb
