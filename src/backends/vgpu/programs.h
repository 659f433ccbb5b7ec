#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/address.h"
#include "spirv/types.h"
#include "symbols/module_image.h"

namespace lanedb::vgpu {

// The registers r0, r1... of a function: one for each scalar that its instructions make, in their order.
struct RegisterFile {
  struct Content {
    spirv::Id id;
    std::uint32_t scalar;  // its place in that id's value
  };

  std::vector<Content> contents;
  std::map<spirv::Id, std::uint32_t> first_of;
};

// A SPIR-V module on the device. It is parsed when first needed.
class Program {
 public:
  explicit Program(ModuleImage image) : image_(std::move(image)) {}

  const ModuleImage& image() const { return image_; }
  Pc base() const { return image_.bias; }
  spirv::Offset offset_of(Pc pc) const { return static_cast<spirv::Offset>(pc - base()); }
  const spirv::Module& module();
  spirv::Types& types();
  // Throws if the PC is in no function.
  const spirv::Function& function_at(Pc pc);
  bool has_lines(const spirv::Function& function);
  // The executable instruction that precedes another in its function.
  std::optional<spirv::Offset> executed_before(spirv::Offset offset);
  const RegisterFile& registers(const spirv::Function& function);

 private:
  ModuleImage image_;
  std::optional<spirv::Module> module_;
  std::optional<spirv::Types> types_;
  std::map<spirv::Id, RegisterFile> register_files_;
};

// By their bases.
using Programs = std::map<Pc, std::unique_ptr<Program>>;

// Null if no module has this address.
Program* find_program(const Programs& programs, Pc pc);

}  // namespace lanedb::vgpu
