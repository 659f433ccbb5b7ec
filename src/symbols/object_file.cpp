#include "symbols/object_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "symbols/cubin/lines.h"
#include "symbols/damage.h"
#include "symbols/dwarf/dwarf_info.h"
#include "symbols/elf/byte_reader.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/debuginfod.h"
#include "symbols/spirv/reader.h"

namespace lanedb {
namespace {

dwarf::PlacedBytes placed(const ElfFile& file, std::string_view name) {
  const ElfSection* section = file.section(name);
  return section ? dwarf::PlacedBytes{file.contents(*section), section->header.sh_addr}
                 : dwarf::PlacedBytes{};
}

// Of several names for one address, the one with the lowest rank is shown.
auto rank(const FileSymbol& symbol) {
  return std::tuple(symbol.size == 0, !symbol.is_global, symbol.name.find_first_not_of('_'));
}

bool report_unless_intact(const ElfFile* file) {
  if (!file || file->is_intact()) return true;
  report_damage(
      fmt::format("\"{}\" has been overwritten; the symbols that were read from it are gone.", file->path()));
  return false;
}

}  // namespace

std::shared_ptr<const ObjectFile> ObjectFile::open(const ModuleImage& image) {
  struct stat status {};
  if (image.contents || stat(image.path.c_str(), &status) != 0) return std::make_shared<ObjectFile>(image);
  using Identity = std::tuple<dev_t, ino_t, off_t, time_t, long>;
  static auto& opened = *new std::map<Identity, std::shared_ptr<const ObjectFile>>;
  auto& file =
      opened[{status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec}];
  if (file && file->elf() && !file->elf()->is_intact()) keep_forever(std::exchange(file, nullptr));
  if (!file) file = std::make_shared<ObjectFile>(image);
  return file;
}

ObjectFile::ObjectFile(const ModuleImage& image) {
  try {
    if (image.kind == ModuleKind::Device && image.contents && !as_text(*image.contents).starts_with(ELFMAG)) {
      device_ = read_spirv_program(*image.contents);
      debug_info_.defer([this] {
        keep_forever(device_.debug_info);
        keep_forever(device_.storage);
        return device_.debug_info;
      });
    } else {
      open_elf(image);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    problem_ = error.what();
    if (image.kind != ModuleKind::Executable && !is_placeholder_path(image.path))
      report_damage("Could not read symbols: " + problem_);
  }
  by_address_.defer([this] { return sort_symbols(); });
}

void ObjectFile::download_debug_info(const ModuleImage& image) const {
  const unsigned generation = debuginfod().generation();
  if (generation == 0 || std::exchange(download_generation_, generation) == generation) return;
  if (!successor_ && elf_ && !image.contents && debug_info() == nullptr && download_debug_file(*elf_))
    successor_ = std::make_unique<ObjectFile>(image);
}

void ObjectFile::open_elf(const ModuleImage& image) {
  using dwarf::CallFrames;
  elf_ = image.contents ? std::make_shared<ElfFile>(image.path, *image.contents)
                        : std::make_shared<ElfFile>(image.path);
  debug_file_.defer([this] { return elf_->section(".debug_info") ? nullptr : find_debug_file(*elf_); });
  symbols_.defer([this] {
    return std::make_unique<SymbolTable>(*elf_, elf_->section(".symtab") ? nullptr : debug_file_().get());
  });
  debug_info_.defer([this] { return open_dwarf(); });
  eh_frame_.defer([this] {
    return CallFrames(CallFrames::Format::EhFrame, placed(*elf_, ".eh_frame"),
                      placed(*elf_, ".eh_frame_hdr"));
  });
  debug_frame_.defer([this] {
    const ElfFile& home = !elf_->section(".debug_frame") && debug_file_() ? *debug_file_() : *elf_;
    return CallFrames(CallFrames::Format::DebugFrame, placed(home, ".debug_frame"));
  });
}

std::shared_ptr<const DebugInfo> ObjectFile::open_dwarf() const {
  const std::shared_ptr<const ElfFile> home = debug_file_() ? debug_file_() : elf_;
  described_in_ = home;
  const ElfSection* entries = home->section(".debug_info");
  if (!entries) return cubin::read_bare_lines(home);
  dwarf::DwarfInfo::SymbolTest has_symbol;
  if (entries->is_compressed() && home->path().starts_with("/usr/lib/debug/"))
    has_symbol = [home](std::string_view name) { return SymbolTable(*home, nullptr).find(name).has_value(); };
  return std::make_shared<dwarf::DwarfInfo>(home, std::move(has_symbol));
}

bool ObjectFile::is_intact() const {
  return report_unless_intact(elf_.get());
}

const DebugInfo* ObjectFile::debug_info() const {
  const bool is_sound = is_intact() && (described_in_ == elf_ || report_unless_intact(described_in_.get()));
  return is_sound ? debug_info_().get() : nullptr;
}

bool ObjectFile::contains(FileAddress address) const {
  return elf_ ? elf_->contains(address) : device_.code.contains(address);
}

std::vector<FileSymbol> ObjectFile::symbols_containing(std::string_view part) const {
  if (elf_) return is_intact() ? symbols_()->containing(part) : std::vector<FileSymbol>{};
  std::vector<FileSymbol> found;
  std::copy_if(device_.symbols.begin(), device_.symbols.end(), std::back_inserter(found),
               [&](const FileSymbol& symbol) { return lanedb::contains(symbol.name, part); });
  return found;
}

std::optional<FileSymbol> ObjectFile::find_symbol(std::string_view name) const {
  if (elf_) return is_intact() ? symbols_()->find(name) : std::nullopt;
  for (const FileSymbol& symbol : device_.symbols)
    if (symbol.name == name) return symbol;
  return std::nullopt;
}

std::vector<SymbolTable::Placed> ObjectFile::sort_symbols() const {
  if (elf_) return symbols_()->by_address();
  std::vector<SymbolTable::Placed> all;
  for (const FileSymbol& symbol : device_.symbols)
    all.push_back({symbol.address, static_cast<std::uint32_t>(all.size())});
  std::stable_sort(all.begin(), all.end(), [](auto a, auto b) { return a.address < b.address; });
  return all;
}

std::optional<FileSymbol> ObjectFile::symbol_at(FileAddress address) const {
  if (!contains(address) || !is_intact()) return std::nullopt;
  const std::vector<SymbolTable::Placed>& all = by_address_();
  auto next = std::upper_bound(all.begin(), all.end(), address,
                               [](FileAddress a, SymbolTable::Placed symbol) { return a < symbol.address; });
  // A label without a size reaches to the next symbol, but yields to a sized symbol that it lies in.
  std::optional<FileSymbol> label;
  while (next != all.begin()) {
    std::optional<FileSymbol> best;
    for (const FileAddress place = (next - 1)->address;
         next != all.begin() && (next - 1)->address == place;) {
      const std::uint32_t number = (--next)->number;
      const auto symbol = elf_ ? symbols_()->numbered(number) : std::optional(device_.symbols[number]);
      if (symbol && (!best || rank(*symbol) <= rank(*best))) best = symbol;
    }
    if (!best) continue;
    if (raw(address) - raw(best->address) < best->size) return best;
    if (best->size != 0) break;
    if (!label) label = best;
  }
  return label && (!elf_ || elf_->section_at(label->address) == elf_->section_at(address)) ? label
                                                                                           : std::nullopt;
}

std::optional<UnwindRow> ObjectFile::unwind_row(FileAddress address) const {
  if (!elf_ || !is_intact()) return std::nullopt;
  std::optional<UnwindRow> row = eh_frame_()->row_at(address);
  return row ? row : debug_frame_()->row_at(address);
}

}  // namespace lanedb
