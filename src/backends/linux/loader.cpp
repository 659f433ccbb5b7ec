#include "backends/linux/loader.h"

#include <link.h>

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace lanedb::native {
namespace {

// The name by which the debugger can open what the program calls `name`.
std::string locate(pid_t task, std::string name) {
  constexpr std::string_view kSelf = "/proc/self/";
  if (name.starts_with(kSelf)) return proc_path(task, name.substr(kSelf.size()));
  if (!name.starts_with('/'))
    name = read_link(proc_path(task, "cwd")) + "/" + name.substr(name.starts_with("./") ? 2 : 0);
  const std::string as_it_sees = proc_path(task, "root") + name;
  return is_same_file(name, as_it_sees) || access(as_it_sees.c_str(), R_OK) != 0 ? name : as_it_sees;
}

// Whether the file is the one that was loaded: it may have been replaced, or its relative name may have come
// to mean another. Its headers and notes, which hold the build id, are in memory unchanged.
bool is_loaded_from(ByteView file, std::uint64_t bias, const Memory& memory) {
  const ElfView elf(file);
  for (const Elf64_Phdr& segment : elf.segments()) {
    const bool holds_headers = segment.p_type == PT_LOAD && segment.p_offset == 0;
    if (!holds_headers && segment.p_type != PT_NOTE) continue;
    const std::uint64_t size =
        holds_headers ? sizeof(Elf64_Ehdr) + elf.segments().size_bytes() : segment.p_filesz;
    if (segment.p_offset > file.size() || size > file.size() - segment.p_offset) return false;
    const Bytes loaded = memory.read_some(bias + segment.p_vaddr, size);
    if (!std::equal(loaded.begin(), loaded.end(), file.data() + segment.p_offset)) return false;
  }
  return elf.is_valid();
}

// The file that is mapped at an address. Only a privileged debugger can open one that has been deleted.
std::string mapped_file(pid_t task, std::uint64_t address) {
  for (const Mapping& mapping : list_mappings(task)) {
    if (!mapping.range.contains(address)) continue;
    if (!mapping.path.ends_with(" (deleted)")) return mapping.path;
    const std::string link =
        proc_path(task, fmt::format("map_files/{:x}-{:x}", mapping.range.begin, mapping.range.end));
    return access(link.c_str(), R_OK) == 0 ? link : mapping.path;
  }
  return "";
}

std::optional<Pc> find_system_call(const ElfView& elf, ByteView file, std::uint64_t bias) {
  constexpr std::uint8_t kOpcode[] = {0x0f, 0x05};
  for (const Elf64_Phdr& segment : elf.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 || segment.p_offset > file.size())
      continue;
    const ByteView code =
        file.subspan(segment.p_offset, std::min(segment.p_filesz, file.size() - segment.p_offset));
    const auto found = std::search(code.begin(), code.end(), std::begin(kOpcode), std::end(kOpcode));
    if (found != code.end()) return bias + segment.p_vaddr + static_cast<Pc>(found - code.begin());
  }
  return std::nullopt;
}

}  // namespace

Loader::Loader(pid_t task, Memory& memory, const std::string& program) {
  LoaderChanges unreported;
  add_executable(task, memory, program, unreported);
  scan_libraries(task, memory, unreported);
}

std::vector<ModuleImage> Loader::modules() const {
  std::vector<ModuleImage> images;
  for (const auto& [id, module] : modules_) images.push_back(module.image);
  return images;
}

Loader::Module& Loader::add(Module module, LoaderChanges& changes) {
  const ModuleId id = module.image.id = new_module_id();
  changes.loaded.push_back(module.image);
  if (module.is_permanent) permanent_.push_back(module.ranges[0]);
  return modules_[id] = std::move(module);
}

void Loader::add_executable(pid_t task, Memory& memory, const std::string& program, LoaderChanges& changes) {
  const std::string link = proc_path(task, "exe");
  const MappedFile file(link);
  const ElfView elf(file.bytes());
  executable_ = is_same_file(program, link) ? program : read_link(link);
  if (!is_same_file(executable_, link)) executable_ = link;
  if (!elf.is_valid()) return;

  auto auxiliary = read_auxiliary_vector(task);
  entry_ = auxiliary[AT_ENTRY];
  const std::uint64_t bias = entry_ - elf.entry();
  const Module& module = add(
      {{.kind = ModuleKind::Executable, .path = executable_, .bias = bias}, {elf.extent(bias)}, 0, 0, true},
      changes);
  storage_.learn_from_executable(elf);
  find_jit_hook(elf, module.image, memory, changes);

  if (const Elf64_Phdr* interpreter = elf.find_segment(PT_INTERP)) {
    const std::uint64_t base = auxiliary[AT_BASE];
    const std::string name(elf.string_at(interpreter->p_offset));
    add_library({{.path = name, .bias = base}, {{base, base + 1}}, 0, 0, true}, task, memory, changes);
  } else {
    // A static program has its own copy of the loader, for dlopen.
    find_loader_hook(elf, bias, memory);
    storage_.learn_from_library(elf, bias);
  }
  add_vdso(auxiliary[AT_SYSINFO_EHDR], memory, changes);
  if (!system_call_) system_call_ = find_system_call(elf, file.bytes(), bias);
}

void Loader::add_vdso(std::uint64_t address, const Memory& memory, LoaderChanges& changes) {
  const std::optional<ModuleImage> image = read_vdso(address, memory);
  if (!image) return;
  const ElfView elf(*image->contents);
  add({*image, {elf.extent(image->bias)}, 0, 0, true}, changes);
  // The user is least likely to put a breakpoint on this one.
  if (const auto found = find_system_call(elf, *image->contents, image->bias)) system_call_ = found;
}

// `module` comes with a range that holds just one of its addresses.
void Loader::add_library(Module module, pid_t task, Memory& memory, LoaderChanges& changes) {
  ModuleImage& image = module.image;
  image.path = locate(task, image.path);
  std::optional<MappedFile> file(image.path);
  if (!is_loaded_from(file->bytes(), image.bias, memory)) {
    image.path = mapped_file(task, module.ranges[0].begin);
    file.emplace(image.path);
  }
  const ElfView elf(file->bytes());
  if (elf.is_valid()) module.ranges = {elf.extent(image.bias)};
  if (module.is_permanent) {
    find_loader_hook(elf, image.bias, memory);
    system_call_ = find_system_call(elf, file->bytes(), image.bias);
  }
  storage_.learn_from_library(elf, image.bias);
  find_jit_hook(elf, add(std::move(module), changes).image, memory, changes);
}

void Loader::find_loader_hook(const ElfView& elf, std::uint64_t bias, Memory& memory) {
  const auto hook = elf.find_symbol("_dl_debug_state");
  if (!hook) return;
  rendezvous_ = RendezvousPlace::in(elf, bias);
  if (rendezvous_.address != 0 && memory.hold_trap(bias + *hook)) loader_hook_ = bias + *hook;
}

// Reading all of the lists at each dlopen would make loading take the square of the number of libraries.
void Loader::scan_libraries(pid_t task, Memory& memory, LoaderChanges& changes) {
  const std::vector<Rendezvous> lists = rendezvous_.read(memory);
  const auto any_is = [&](int state) {
    return std::any_of(lists.begin(), lists.end(),
                       [&](const Rendezvous& list) { return list.state == state; });
  };
  const bool was_adding = std::exchange(is_adding_, any_is(r_debug::RT_ADD));
  if (any_is(r_debug::RT_DELETE) || (!was_adding && !is_adding_)) list_tails_.clear();
  if (lists.empty() || is_adding_ || any_is(r_debug::RT_DELETE)) return;

  const bool is_whole = list_tails_.empty();
  std::optional<LinkMaps> maps = read_link_maps(lists, list_tails_, memory);
  if (!maps) return list_tails_.clear();
  if (is_whole) {
    std::map<std::uint64_t, LinkMap> unknown(maps->begin(), maps->end());
    std::vector<ModuleId> gone;
    for (const auto& [id, module] : modules_) {
      if (module.link_map == 0) continue;
      const auto map = unknown.find(module.link_map);
      if (map != unknown.end() && map->second.bias == module.image.bias &&
          map->second.name == module.name_address)
        unknown.erase(map);
      else
        gone.push_back(id);
    }
    for (const ModuleId id : gone) remove(id, memory, changes);
    std::erase_if(*maps, [&](const auto& map) { return !unknown.contains(map.first); });
  }
  for (const auto& [address, map] : *maps) {
    if (map.dynamic == 0 || is_in_permanent_module(map.dynamic)) continue;
    const ModuleImage image{.path = memory.read_string(map.name), .bias = map.bias};
    add_library({image, {{map.dynamic, map.dynamic + 1}}, address, map.name}, task, memory, changes);
  }
}

bool Loader::is_in_permanent_module(std::uint64_t address) const {
  return std::any_of(permanent_.begin(), permanent_.end(),
                     [&](PcRange range) { return range.contains(address); });
}

void Loader::remove(ModuleId id, Memory& memory, LoaderChanges& changes) {
  const Module module = std::move(modules_.extract(id).mapped());
  for (const PcRange range : module.ranges) {
    // A library is unmapped by now. A JIT compiler may go on using the memory.
    if (module.image.kind == ModuleKind::Jit)
      memory.remove_traps(range);
    else
      memory.forget_traps(range);
    changes.vacated.push_back(range);
  }
  changes.unloaded.push_back(id);
  const auto owned = std::find_if(jit_hooks_.begin(), jit_hooks_.end(),
                                  [&](const auto& each) { return each.second.owner == id; });
  if (owned == jit_hooks_.end()) return;
  const JitHook hook = std::move(jit_hooks_.extract(owned).mapped());
  for (const auto& [entry, object] : hook.objects) remove(object, memory, changes);
}

void Loader::find_jit_hook(const ElfView& elf, const ModuleImage& owner, Memory& memory,
                           LoaderChanges& changes) {
  const auto descriptor = find_jit_descriptor(elf, owner.bias);
  const auto function = descriptor ? elf.find_symbol("__jit_debug_register_code") : std::nullopt;
  if (!function || !memory.hold_trap(owner.bias + *function)) return;
  JitHook& hook = jit_hooks_[owner.bias + *function] = {owner.id, *descriptor};
  for (const std::uint64_t entry : list_jit_entries(hook.descriptor, memory))
    add_jit_object(hook, entry, memory, changes);
}

void Loader::add_jit_object(JitHook& hook, std::uint64_t entry, Memory& memory, LoaderChanges& changes) {
  const std::optional<ModuleImage> image =
      hook.objects.contains(entry) ? std::nullopt : read_jit_object(entry, memory);
  if (!image) return;
  const ElfView elf(*image->contents);
  Module module{*image};
  for (const Elf64_Shdr& section : elf.sections())
    if ((section.sh_flags & SHF_EXECINSTR) != 0 && section.sh_addr != 0 &&
        section.sh_size <= ~section.sh_addr)
      module.ranges.push_back({section.sh_addr, section.sh_addr + section.sh_size});
  hook.objects[entry] = add(std::move(module), changes).image.id;
}

LoaderChanges Loader::run_hook(Pc pc, pid_t task, Memory& memory) {
  LoaderChanges changes;
  if (pc == loader_hook_) scan_libraries(task, memory, changes);
  const auto found = jit_hooks_.find(pc);
  if (found == jit_hooks_.end()) return changes;
  JitHook& hook = found->second;
  const JitDescriptor descriptor = memory.get<JitDescriptor>(hook.descriptor).value_or(JitDescriptor{});
  if (descriptor.action == JitDescriptor::kRegister)
    add_jit_object(hook, descriptor.relevant_entry, memory, changes);
  if (descriptor.action == JitDescriptor::kUnregister)
    if (const auto object = hook.objects.extract(descriptor.relevant_entry))
      remove(object.mapped(), memory, changes);
  return changes;
}

std::optional<std::uint64_t> Loader::thread_local_block(ModuleId module, std::uint64_t thread_pointer,
                                                        const Memory& memory) const {
  const auto found = modules_.find(module);
  if (found == modules_.end()) return std::nullopt;
  return storage_.block(found->second.image.kind, found->second.link_map, thread_pointer, memory);
}

}  // namespace lanedb::native
