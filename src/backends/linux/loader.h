#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/linux/link_maps.h"
#include "backends/linux/memory.h"
#include "backends/linux/thread_storage.h"
#include "symbols/module_image.h"

namespace lanedb::native {

struct LoaderChanges {
  std::vector<ModuleImage> loaded;
  std::vector<ModuleId> unloaded;
  std::vector<PcRange> vacated;  // where the unloaded code was; its traps are gone
};

// Knows the modules of one run of one program, by trapping the functions that the dynamic loader and JIT
// compilers call for the purpose. Those hold their own locks at that moment, so no other thread need stop.
class Loader {
 public:
  // Finds what is loaded already. `program` is the name to give the executable, if it names that file. A
  // program that is not for x86-64 has no modules.
  Loader(pid_t task, Memory& memory, const std::string& program);

  const std::string& executable() const { return executable_; }
  Pc entry() const { return entry_; }
  // The address of some `syscall` instruction that stays mapped.
  std::optional<Pc> system_call_instruction() const { return system_call_; }
  std::vector<ModuleImage> modules() const;

  bool has_hook(Pc pc) const { return pc == loader_hook_ || jit_hooks_.contains(pc); }
  // For a task that stands at a hook.
  LoaderChanges run_hook(Pc pc, pid_t task, Memory& memory);

  std::optional<std::uint64_t> thread_local_block(ModuleId module, std::uint64_t thread_pointer,
                                                  const Memory& memory) const;

 private:
  struct Module {
    ModuleImage image;
    std::vector<PcRange> ranges;
    std::uint64_t link_map = 0;  // of a library
    std::uint64_t name_address = 0;
    bool is_permanent = false;
  };
  struct JitHook {
    ModuleId owner{};
    std::uint64_t descriptor = 0;
    std::map<std::uint64_t, ModuleId> objects;  // by the address of their entries
  };

  Module& add(Module module, LoaderChanges& changes);
  void add_executable(pid_t task, Memory& memory, const std::string& program, LoaderChanges& changes);
  void add_vdso(std::uint64_t address, const Memory& memory, LoaderChanges& changes);
  void add_library(Module module, pid_t task, Memory& memory, LoaderChanges& changes);
  void find_loader_hook(const ElfView& elf, std::uint64_t bias, Memory& memory);
  void scan_libraries(pid_t task, Memory& memory, LoaderChanges& changes);
  bool is_in_permanent_module(std::uint64_t address) const;
  void remove(ModuleId id, Memory& memory, LoaderChanges& changes);

  void find_jit_hook(const ElfView& elf, const ModuleImage& owner, Memory& memory, LoaderChanges& changes);
  void add_jit_object(JitHook& hook, std::uint64_t entry, Memory& memory, LoaderChanges& changes);

  std::map<ModuleId, Module> modules_;
  std::string executable_;
  Pc entry_ = 0;
  std::optional<Pc> system_call_;
  std::optional<Pc> loader_hook_;
  RendezvousPlace rendezvous_;
  bool is_adding_ = false;  // as the dynamic loader last said
  // The last link map of each namespace. Empty unless the lists have only grown since.
  std::vector<std::uint64_t> list_tails_;
  std::vector<PcRange> permanent_;
  std::map<Pc, JitHook> jit_hooks_;
  ThreadStorage storage_;
};

}  // namespace lanedb::native
