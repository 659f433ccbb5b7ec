#include "tests/unit/cuda/compiled.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "backends/linux/files.h"
#include "symbols/elf/elf_file.h"

namespace lanedb {
namespace {

constexpr char kSource[] = CUDA_PROGRAMS "/kernels.cu";
constexpr unsigned kAbsolute64 = 2;

Bytes relocate(Bytes image) {
  const ElfFile file("cubin", image);
  const auto put = [&](std::uint64_t offset, std::uint64_t value) {
    std::memcpy(&image.at(offset), &value, sizeof value);
  };
  const ElfSection& symbols = *file.section(".symtab");
  const auto base = [&](std::size_t section) -> std::uint64_t {
    return section < file.sections().size() && file.sections()[section].is_code()
               ? 0x7f0000000000 + (section << 20)
               : 0;
  };
  const auto address = [&](std::size_t number) {
    const auto symbol = table_entry<Elf64_Sym>(file.contents(symbols), number);
    return base(symbol.st_shndx) + symbol.st_value;
  };
  for (std::size_t i = 0; i < symbols.header.sh_size / sizeof(Elf64_Sym); ++i)
    put(symbols.header.sh_offset + i * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_value), address(i));
  for (const ElfSection& section : file.sections()) {
    put(file.header().e_shoff + section.index * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_addr),
        base(section.index));
    for (std::size_t i = 0;
         section.header.sh_type == SHT_RELA && i < section.header.sh_size / sizeof(Elf64_Rela); ++i) {
      const auto entry = table_entry<Elf64_Rela>(file.contents(section), i);
      if (ELF64_R_TYPE(entry.r_info) == kAbsolute64)
        put(file.sections()[section.header.sh_info].header.sh_offset + entry.r_offset,
            address(ELF64_R_SYM(entry.r_info)) + entry.r_addend);
    }
  }
  return image;
}

std::shared_ptr<const Bytes> compile() {
  const std::string path = testing::TempDir() + "lanedb_cubin_" + std::to_string(getpid());
  const std::string tools = "${LANEDB_TOOLS:-$HOME/.cache/lanedb-toolchains}/nvcc/bin";
  if (std::system(
          ("PATH=$PATH:" + tools + " nvcc -G -cubin -arch=sm_90 '" + kSource + "' -o " + path).c_str()) != 0)
    return nullptr;
  const std::string contents = native::read_file(path);
  unlink(path.c_str());
  return std::make_shared<Bytes>(relocate({contents.begin(), contents.end()}));
}

}  // namespace

void CompiledKernels::SetUp() {
  static const std::shared_ptr<const Bytes> image = compile();
  if (!image) GTEST_SKIP() << "needs nvcc: run scripts/toolchains";
  image_ = image;
  module_ = std::make_unique<Module>(ModuleImage{ModuleId{1}, ModuleKind::Device, "cubin", image});
}

Pc CompiledKernels::line(const std::string& marker) const {
  const std::string text = native::read_file(kSource);
  const std::string before = text.substr(0, text.find("// @" + marker + "\n"));
  const int number = static_cast<int>(std::count(before.begin(), before.end(), '\n')) + 1;
  return resolve({LocationSpec::Kind::Line, "kernels.cu", number}, *module_).locations.at(0).pc;
}

}  // namespace lanedb
