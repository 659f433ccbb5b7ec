#include "backends/core/modules.h"

#include <algorithm>

#include "backends/core/build.h"
#include "backends/core/placement.h"
#include "backends/linux/link_maps.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "symbols/build_time.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/debuginfod.h"
#include "symbols/module.h"

namespace lanedb::core {
namespace {

using native::ElfView;
using Match = Build::Match;

constexpr std::size_t kMostNamedLibraries = 5;
constexpr std::size_t kMostDynamicEntries = 4096;

struct Choice {
  std::string path;  // empty if no file will do
  Match match = Match::Missing;
  std::string rejected;  // the first that is another build
};

class Finder {
 public:
  Finder(const Contents& contents, StoredProcess& process, Memory& memory)
      : contents_(contents), process_(process), memory_(memory) {}

  Modules find(const std::string& program) && {
    placed_ = place_files(process_.files, memory_, program);
    add_executable(program);
    for (Placed* library : list_libraries()) add_library(*library);
    if (auto vdso = native::read_vdso(auxiliary(AT_SYSINFO_EHDR), memory_)) add(std::move(*vdso));
    for (const std::uint64_t descriptor : jit_descriptors_) add_jit_objects(descriptor);
    for (const Placed& file : placed_)
      if (!file.is_module) add_data_file(file);
    warn_of_libraries();
    return std::move(modules_);
  }

 private:
  std::uint64_t auxiliary(std::uint64_t key) const {
    const auto found = contents_.auxiliary.find(key);
    return found == contents_.auxiliary.end() ? 0 : found->second;
  }

  void warn(std::string message) { process_.warnings.push_back(std::move(message)); }

  Placed* placed_at(std::uint64_t address) {
    const auto found = std::partition_point(placed_.begin(), placed_.end(), [&](const Placed& file) {
      return file.mappings.back().range.end <= address;
    });
    return found != placed_.end() && found->start() <= address && found->kind != Placed::Kind::Data ? &*found
                                                                                                    : nullptr;
  }

  ModuleId add(ModuleImage image) {
    image.id = native::new_module_id();
    return modules_.images.emplace_back(std::move(image)).id;
  }

  Choice choose(const Placed& file, const Build& build, std::vector<std::string> paths) const {
    for (const std::string& name : {file.name, file.path()}) {
      if (!name.starts_with('/')) continue;
      const std::vector<std::string> places = places_of_core_library(name);
      paths.insert(paths.end(), places.begin(), places.end());
    }
    Choice choice;
    const auto accepts = [&](const std::string& path) {
      choice.match = build.compare(path);
      if (file.kind == Placed::Kind::Misfit) choice.match = std::min(choice.match, Match::Different);
      if (choice.match == Match::Different && choice.rejected.empty()) choice.rejected = path;
      if (choice.match >= Match::Plausible) choice.path = path;
      return !choice.path.empty();
    };
    if (std::any_of(paths.begin(), paths.end(), accepts)) return choice;
    if (const auto downloaded = debuginfod().executable(build.id(), file.path())) accepts(*downloaded);
    return choice;
  }

  // Without a file it is listed all the same, for the user to see.
  void add_file_module(Placed& file, ModuleKind kind, const Choice& choice) {
    file.is_module = true;
    if (choice.path.empty()) {
      const std::string name = file.name.starts_with('/') ? file.name : file.path();
      add({{}, kind, placeholder_path(name, !choice.rejected.empty()), {}, file.start()});
      return;
    }
    const native::MappedFile mapped(choice.path);
    const std::uint64_t bias = file.start() - (ElfView(mapped.bytes()).extent(0).begin & -native::kCorePage);
    modules_.link_maps[use_file(choice.path, kind, bias)] = file.link_map;
    if (choice.match != Match::Plausible) return;
    // Only our own files say when they were written, and copying one changes its date.
    if (modification_time(choice.path) <= process_.written) {
      const ModuleImage& image = modules_.images.back();
      if (!contents_.is_own && std::ranges::count(unchecked_, base_name(choice.path)) == 0 &&
          Module(image).has_debug_info())
        unchecked_.emplace_back(base_name(choice.path));
      return;
    }
    warn(kind == ModuleKind::Executable ? "exec file is newer than core file."
                                        : fmt::format("{} is newer than the core file.", choice.path));
  }

  ModuleId use_file(const std::string& path, ModuleKind kind, std::uint64_t bias) {
    const native::MappedFile mapped(path);
    const ElfView elf(mapped.bytes());
    for (const Elf64_Phdr& segment : elf.segments()) {
      const Pc begin = bias + segment.p_vaddr;
      // Relocated data is often read-only by now, so only the file tells what may have been written.
      if (segment.p_type == PT_LOAD && (contents_.is_own || (segment.p_flags & PF_W) == 0))
        memory_.add_file({begin, begin + segment.p_filesz}, path, segment.p_offset, true);
    }
    if (kind == ModuleKind::Executable) {
      modules_.storage.learn_from_executable(elf);
      if (!elf.find_segment(PT_INTERP)) rendezvous_ = native::RendezvousPlace::in(elf, bias);
    }
    modules_.storage.learn_from_library(elf, bias);
    if (const auto descriptor = native::find_jit_descriptor(elf, bias))
      jit_descriptors_.push_back(*descriptor);
    return add({{}, kind, path, {}, bias});
  }

  void add_executable(const std::string& program) {
    modules_.executable = program;
    Placed* file = placed_at(auxiliary(AT_ENTRY));
    if (file == nullptr) return add_unlisted_executable(program);
    const Build build(memory_, file->start());
    const Choice choice =
        choose(*file, build, program.empty() ? std::vector<std::string>{} : std::vector{program});
    if (program.empty()) modules_.executable = choice.path;
    if (!choice.rejected.empty() && (choice.path.empty() || choice.rejected == program))
      warn(fmt::format(
          "core file may not match specified executable file. {} is a different build, so {}.",
          choice.rejected,
          choice.path.empty() ? "it is not used" : fmt::format("{} is used instead", choice.path)));
    else if (choice.path.empty())
      warn(fmt::format("Can't open file {}, the core file's program. Name it with \"file\".", file->path()));
    if (!choice.path.empty() && !build.is_elf()) unchecked_.emplace_back(base_name(choice.path));
    add_file_module(*file, ModuleKind::Executable, choice);
    find_rendezvous(*file);
  }

  // The kernel leaves out a list of files that has grown too long.
  void add_unlisted_executable(const std::string& program) {
    if (program.empty()) return warn("the core file does not name its program. Name it with \"file\".");
    const native::MappedFile mapped(program);
    const ElfView elf(mapped.bytes());
    const std::uint64_t start =
        auxiliary(AT_ENTRY) - elf.entry() + (elf.extent(0).begin & -native::kCorePage);
    const Build build(memory_, start);
    if (build.id().empty() || build.compare(program) != Match::Same)
      return warn(fmt::format("core file may not match specified executable file. {} is not used.", program));
    Placed& file = unlisted(start, program);
    add_file_module(file, ModuleKind::Executable, {program, Match::Same});
    find_rendezvous(file);
  }

  Placed& unlisted(std::uint64_t start, const std::string& path) {
    const CoreMapping& mapping =
        made_up_mappings_.emplace(start, CoreMapping{{start, start + 1}, 0, path}).first->second;
    return unlisted_.emplace(start, Placed{{&mapping, 1}}).first->second;
  }

  // Through the program's DT_DEBUG, which needs none of the files.
  void find_rendezvous(const Placed& program) {
    const Bytes page = memory_.read_some(program.start(), native::kCorePage);
    const ElfView elf(page);
    const Elf64_Phdr* dynamic = elf.find_segment(PT_DYNAMIC);
    if (dynamic == nullptr) return;
    const std::uint64_t table =
        program.start() - (elf.extent(0).begin & -native::kCorePage) + dynamic->p_vaddr;
    for (std::size_t index = 0; index < kMostDynamicEntries; ++index) {
      const auto entry = memory_.get<Elf64_Dyn>(table + index * sizeof(Elf64_Dyn));
      if (!entry || entry->d_tag == DT_NULL) return;
      if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr != 0) rendezvous_ = {entry->d_un.d_ptr};
    }
  }

  // The loader's list gives their order and names, but the program may have overwritten it.
  std::vector<Placed*> list_libraries() {
    std::vector<Placed*> libraries;
    std::vector<std::uint64_t> tails;
    const std::optional<native::LinkMaps> maps = read_link_maps(rendezvous_.read(memory_), tails, memory_);
    for (const auto& [address, map] : maps.value_or(native::LinkMaps())) {
      check_interrupt();
      const std::string name = memory_.read_string(map.name);
      Placed* file =
          placed_.empty() && name.starts_with('/') ? &unlisted(map.bias, name) : placed_at(map.dynamic);
      if (file == nullptr || std::exchange(file->is_module, true)) continue;
      file->link_map = address;
      file->name = name;
      libraries.push_back(file);
    }
    for (Placed& file : placed_)
      if (!file.is_module && looks_loaded(file)) libraries.push_back(&file);
    return libraries;
  }

  static bool looks_loaded(const Placed& file) {
    return file.kind == Placed::Kind::Misfit ? contains(base_name(file.path()), ".so")
                                             : file.kind == Placed::Kind::Loaded;
  }

  void add_library(Placed& file) {
    check_interrupt();
    const Build build(memory_, file.start());
    const Choice choice = choose(file, build, {});
    if (choice.path.empty() && choice.rejected.empty()) missing_.push_back(file.path());
    if (choice.path.empty() && !choice.rejected.empty()) different_.push_back(choice.rejected);
    if (!choice.path.empty() && !build.is_elf()) unchecked_.emplace_back(base_name(choice.path));
    add_file_module(file, ModuleKind::Library, choice);
  }

  void add_jit_objects(std::uint64_t descriptor) {
    for (const std::uint64_t entry : native::list_jit_entries(descriptor, memory_)) {
      check_interrupt();
      if (auto image = native::read_jit_object(entry, memory_)) add(std::move(*image));
    }
  }

  void add_data_file(const Placed& file) {
    for (const CoreMapping& mapping : file.mappings)
      if (!mapping.path.ends_with(native::kDeleted))
        memory_.add_file(mapping.range, places_of_core_library(mapping.path).front(), mapping.offset, false);
  }

  static std::string some_of(std::vector<std::string> paths) {
    const std::size_t count = paths.size();
    if (count <= kMostNamedLibraries) return join(paths, ", ");
    paths.resize(kMostNamedLibraries - 1);
    return fmt::format("{} and {} more", join(paths, ", "), count - paths.size());
  }

  void warn_of_libraries() {
    constexpr char kAdvice[] = "Do you need \"set solib-search-path\" or \"set sysroot\"?";
    if (!missing_.empty())
      warn(fmt::format("Could not load shared library symbols for {}.\n{}", some_of(missing_), kAdvice));
    if (!different_.empty())
      warn(fmt::format("the core file does not match the build of {}, which {} not used.\n{}",
                       some_of(different_), different_.size() == 1 ? "is" : "are", kAdvice));
    if (!unchecked_.empty())
      warn(
          fmt::format("the core file does not say which build it had of {}. Values may be wrong if that has "
                      "been rebuilt.",
                      some_of(unchecked_)));
  }

  const Contents& contents_;
  StoredProcess& process_;
  Memory& memory_;
  std::vector<Placed> placed_;
  std::map<std::uint64_t, CoreMapping> made_up_mappings_;
  std::map<std::uint64_t, Placed> unlisted_;
  native::RendezvousPlace rendezvous_;
  std::vector<std::uint64_t> jit_descriptors_;
  std::vector<std::string> missing_, different_, unchecked_;
  Modules modules_;
};

}  // namespace

Modules find_modules(const Contents& contents, StoredProcess& process, Memory& memory,
                     const std::string& program) {
  return Finder(contents, process, memory).find(program);
}

}  // namespace lanedb::core
