#include "symbols/module.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <unordered_map>

#include "symbols/build_time.h"
#include "symbols/damage.h"
#include "symbols/elf/byte_reader.h"
#include "symbols/names.h"
#include "symbols/object_file.h"

namespace lanedb {
namespace {

// The length of "[endbr64] push %rbp; mov %rsp,%rbp" at `entry`; 0 if the code begins otherwise.
std::size_t frame_setup_size(const Module& module, Pc entry) {
  std::array<std::uint8_t, 8> bytes{};
  module.read(entry, bytes);
  const std::string_view code = as_text(bytes);
  const std::size_t start = code.starts_with("\xf3\x0f\x1e\xfa") ? 4 : 0;
  const std::string_view rest = code.substr(start);
  return rest.starts_with("\x55\x48\x89\xe5") || rest.starts_with("\x55\x48\x8b\xec") ? start + 4 : 0;
}

Section to_section(const Module& module, const ElfSection& section) {
  return {section.name, module.loaded_at(section.range()), section.is_code(),
          (section.header.sh_flags & SHF_WRITE) != 0};
}

std::unordered_map<const Module*, std::int64_t>& build_times() {
  static auto& times = *new std::unordered_map<const Module*, std::int64_t>;
  return times;
}

}  // namespace

std::int64_t modification_time(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec
                                          : 0;
}

std::int64_t build_time(const Module& module) {
  return build_times().at(&module);
}

bool has_been_rebuilt(const Module& module) {
  const std::int64_t now = module.image().contents ? 0 : modification_time(module.path());
  return now != 0 && now != build_time(module);
}

std::string Symbol::name() const {
  const std::string demangled = demangle(linkage_name);
  if (kind == SymbolKind::PltStub) return demangled + "@plt";
  // As in GDB, a described function has no return type in its name, and C++'s main has its parameters.
  const bool has_result =
      demangled != linkage_name && split_function_name(demangled).qualified.data() != demangled.data();
  const bool may_differ = kind == SymbolKind::Function && (has_result || linkage_name == "main");
  const Function* function = may_differ && module ? module->function_at(address) : nullptr;
  return function && module->loaded_at(function->entry) == address ? function->signature() : demangled;
}

std::optional<Pc> CodePlace::function_entry() const {
  if (function) return module->loaded_at(function->entry);
  return symbol ? std::optional(symbol->address) : std::nullopt;
}

Module::Module(ModuleImage image) : image_(std::move(image)) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  build_times()[this] = image_.contents ? now.count() : modification_time(image_.path);
  // By the time of the first question, a build may have put another file in its place.
  if (!image_.contents) file_ = ObjectFile::open(image_);
}

Module::~Module() {
  build_times().erase(this);
}

const ObjectFile& Module::file() const {
  // Some linkers write over the old program, which they can do only while it is not running.
  if (kind() == ModuleKind::Executable && file_ && file_->elf() && !file_->elf()->is_intact()) {
    report_damage(fmt::format("`{}' has changed; re-reading symbols.", path()));
    build_times()[this] = modification_time(path());
    file_ = nullptr;
  }
  if (!file_) file_ = ObjectFile::open(image_);
  if (kind() == ModuleKind::Executable) file_->download_debug_info(image_);
  return file_->latest();
}

std::string Module::problem() const {
  return file().problem();
}

bool Module::contains(std::uint64_t address) const {
  return file().contains(file_address(address));
}

std::vector<Section> Module::sections() const {
  const ElfFile* elf = file().elf();
  if (!elf) return {{".text", loaded_at(file().device_program().code), true, false}};
  std::vector<Section> all;
  for (const ElfSection& section : elf->sections())
    if (elf->is_loaded(section)) all.push_back(to_section(*this, section));
  return all;
}

std::optional<Section> Module::section_at(std::uint64_t address) const {
  if (!file().elf()) return contains(address) ? std::optional(sections().front()) : std::nullopt;
  const ElfSection* section = file().elf()->section_at(file_address(address));
  return section ? std::optional(to_section(*this, *section)) : std::nullopt;
}

std::optional<PcRange> Module::text() const {
  std::optional<PcRange> code;
  for (const Section& section : sections()) {
    if (!section.is_code || section.range.begin == section.range.end) continue;
    if (section.name == ".text") return section.range;
    code = code ? PcRange{std::min(code->begin, section.range.begin), std::max(code->end, section.range.end)}
                : section.range;
  }
  return code;
}

std::optional<Pc> Module::entry_point() const {
  const ElfFile* elf = file().elf();
  if (!elf || elf->header().e_entry == 0) return std::nullopt;
  return loaded_at(FileAddress{elf->header().e_entry});
}

std::size_t Module::read(std::uint64_t address, MutableByteView bytes) const {
  return file().elf() ? file().elf()->read(file_address(address), bytes) : 0;
}

Symbol Module::loaded(const FileSymbol& symbol) const {
  const std::uint64_t address =
      symbol.kind == SymbolKind::ThreadLocal ? raw(symbol.address) : loaded_at(symbol.address);
  return {this, symbol.name, address, symbol.size, symbol.kind, symbol.is_global};
}

std::optional<Symbol> Module::symbol_at(std::uint64_t address) const {
  const std::optional<FileSymbol> symbol = file().symbol_at(file_address(address));
  return symbol ? std::optional(loaded(*symbol)) : std::nullopt;
}

std::optional<Symbol> Module::find_symbol(std::string_view linkage_name) const {
  const std::optional<FileSymbol> symbol = file().find_symbol(linkage_name);
  return symbol ? std::optional(loaded(*symbol)) : std::nullopt;
}

std::vector<Symbol> Module::symbols_containing(std::string_view part) const {
  std::vector<Symbol> all;
  for (const FileSymbol& symbol : file().symbols_containing(part)) all.push_back(loaded(symbol));
  return all;
}

bool Module::has_debug_info() const {
  return debug_info() != nullptr;
}

const DebugInfo* Module::debug_info() const {
  return file().debug_info();
}

const Unit* Module::unit_at(Pc pc) const {
  // A library is worth a download once an address in it matters.
  if (!debug_info()) file_->download_debug_info(image_);
  const DebugInfo* info = debug_info();
  return info ? info->unit_at(file_address(pc)) : nullptr;
}

CodePlace Module::describe(Pc pc) const {
  const Function* function = function_at(pc);
  CodePlace place{pc, this, symbol_at(pc), function, nullptr, line_at(pc)};
  if (place.function && place.function->scope())
    place.scope = &place.function->scope()->innermost_at(file_address(pc));
  return place;
}

const Function* Module::function_at(Pc pc) const {
  const Unit* unit = unit_at(pc);
  return unit ? unit->function_at(file_address(pc)) : nullptr;
}

std::optional<LineInfo> Module::line_at(Pc pc) const {
  const Unit* unit = unit_at(pc);
  const auto match = unit ? unit->lines().find(file_address(pc)) : std::nullopt;
  if (!match) return std::nullopt;
  const LineRow& row = *match->row;
  return LineInfo{row.file,         row.line,           row.column, loaded_at(match->range),
                  row.is_statement, match->is_generated};
}

std::vector<LineInfo> Module::lines_of(const Function& function) const {
  std::vector<LineInfo> all;
  std::vector<FileRange> ranges = function.ranges;
  std::sort(ranges.begin(), ranges.end(), [](FileRange a, FileRange b) { return a.begin < b.begin; });
  for (const FileRange range : ranges) {
    const std::size_t first = all.size();
    for (const LineRow& row : function.unit->lines().rows_in(range)) {
      if (row.is_end || row.line == 0 || !row.file) continue;
      if (all.size() > first) all.back().range.end = loaded_at(row.address);
      all.push_back(
          {row.file, row.line, row.column, loaded_at(FileRange{row.address, range.end}), row.is_statement});
    }
  }
  return all;
}

Pc Module::after_prologue(const Function& function) const {
  const Pc entry = loaded_at(function.entry);
  const auto body = std::find_if(function.ranges.begin(), function.ranges.end(),
                                 [&](FileRange range) { return range.contains(function.entry); });
  if (body == function.ranges.end() || function.unit->info().language == Language::Assembly) return entry;
  const std::span<const LineRow> rows = function.unit->lines().rows_in({function.entry, body->end});
  for (const LineRow& row : rows)
    if (row.is_prologue_end) return loaded_at(row.address);
  // Optimised code has no prologue to speak of, and its variables are described from the first instruction.
  if (function.unit->is_optimized()) return entry;
  const Pc set_up = entry + std::max<std::size_t>(frame_setup_size(*this, entry), 1);
  for (const LineRow& row : rows)
    if (loaded_at(row.address) >= set_up && row.line != 0 && row.is_statement) return loaded_at(row.address);
  return entry + frame_setup_size(*this, entry);
}

Pc Module::after_prologue(Pc entry) const {
  const Function* function = function_at(entry);
  if (function) return loaded_at(function->entry) == entry ? after_prologue(*function) : entry;
  return entry + frame_setup_size(*this, entry);
}

std::optional<UnwindRow> Module::unwind_row(Pc pc) const {
  return file().unwind_row(file_address(pc));
}

}  // namespace lanedb
