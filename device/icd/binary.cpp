#include "device/icd/binary.h"

#include "spirv/module.h"

namespace lanedb::icd {
namespace {

constexpr std::uint64_t signature = 0x01'62'64'65'6e'61'6c'7f;  // 0x7f, "lanedb", then the version

void put(Bytes& out, std::uint64_t number) {
  const Bytes bytes = bytes_of(number);
  out.insert(out.end(), bytes.begin(), bytes.end());
}

void put(Bytes& out, ByteView block) {
  put(out, block.size());
  out.insert(out.end(), block.begin(), block.end());
}

ByteView take(ByteView& in, std::uint64_t size) {
  require(size <= in.size(), CL_INVALID_BINARY);
  const ByteView taken = in.first(size);
  in = in.subspan(size);
  return taken;
}

std::uint64_t take_number(ByteView& in) {
  return load<std::uint64_t>(take(in, sizeof(std::uint64_t)));
}

Bytes take_block(ByteView& in) {
  const ByteView block = take(in, take_number(in));
  return {block.begin(), block.end()};
}

}  // namespace

Bytes Binary::save() const {
  Bytes out;
  if (type == CL_PROGRAM_BINARY_TYPE_NONE) return out;
  put(out, signature);
  put(out, type);
  put(out, modules.size());
  for (const engine::ModuleSource& module : modules) {
    put(out, module.image);
    put(out, module.constants.size());
    for (const auto& [id, value] : module.constants) {
      put(out, id);
      put(out, value);
    }
  }
  return out;
}

Binary Binary::restore(ByteView bytes) {
  if (spirv::Module::has_magic(bytes))
    return {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, {{Bytes(bytes.begin(), bytes.end()), {}}}};
  require(take_number(bytes) == signature, CL_INVALID_BINARY);
  Binary binary{static_cast<cl_program_binary_type>(take_number(bytes)), {}};
  for (std::uint64_t modules = take_number(bytes); modules > 0; --modules) {
    engine::ModuleSource& module = binary.modules.emplace_back();
    module.image = take_block(bytes);
    for (std::uint64_t constants = take_number(bytes); constants > 0; --constants) {
      const auto id = static_cast<std::uint32_t>(take_number(bytes));
      module.constants[id] = take_block(bytes);
    }
  }
  return binary;
}

}  // namespace lanedb::icd
