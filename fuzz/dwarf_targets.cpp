// The parts of DWARF that libdw does not read for us.
#include <dwarf.h>

#include "fuzz/symbol_walk.h"
#include "fuzz/target.h"
#include "symbols/dwarf/call_frames.h"
#include "symbols/dwarf/expression.h"
#include "symbols/dwarf/line_program.h"
#include "symbols/elf/byte_reader.h"
#include "symbols/elf/elf_file.h"
#include "symbols/module.h"

namespace lanedb::fuzz {
namespace {

constexpr const char* kPrograms[] = {"gcc-optimised", "clang-optimised"};

std::string section_of(std::string_view program, std::string_view name) {
  return std::string(as_text(ElfFile(sample_path(program)).contents(name)));
}

std::vector<std::string> sections_named(std::string_view name) {
  return {section_of(kPrograms[0], name), section_of(kPrograms[1], name)};
}

class EveryBaseType final : public dwarf::ExpressionContext {
 public:
  const Type* base_type(std::uint64_t offset) const override {
    return offset <= raw(BuiltinType::Nullptr) ? &builtin_type(static_cast<BuiltinType>(offset)) : nullptr;
  }
};

void run_expression(const std::string& input) {
  run_location(dwarf::lower_expression(bytes_in(input), EveryBaseType()));
}

// Each operation, on each kind of operand.
std::vector<std::string> expression_seeds() {
  std::vector<std::string> seeds;
  for (const BuiltinType type : {BuiltinType::Void, BuiltinType::Int128, BuiltinType::Double}) {
    for (int code = DW_OP_addr; code <= DW_OP_reinterpret; ++code) {
      if (code > DW_OP_lit0 && code < DW_OP_breg31) continue;
      const auto kind = static_cast<std::uint8_t>(type);
      const Bytes seed = {DW_OP_lit3,
                          DW_OP_regval_type,
                          2,
                          kind,
                          DW_OP_regval_type,
                          19,
                          kind,
                          static_cast<std::uint8_t>(code)};
      seeds.emplace_back(as_text(seed));
    }
  }
  return seeds;
}

void run_line_program(const std::string& input) {
  const dwarf::LineProgram program({bytes_in(input), bytes_in(input), bytes_in(input)}, 0);
  const SourceFile file;
  const std::vector<const SourceFile*> files(program.files().size(), &file);
  const LineTable table(program.rows(files, [](FileAddress address) { return raw(address) != 0; }));
  if (table.rows().empty()) return;
  table.find(table.rows()[table.rows().size() / 2].address);
  table.rows_in({table.rows().front().address, table.rows().back().address});
}

// The input is .eh_frame_hdr and then .eh_frame, each where the first sample has it.
void run_call_frames(const std::string& input) {
  using Format = dwarf::CallFrames::Format;
  static const ElfFile file(sample_path(kPrograms[0]));
  const Elf64_Shdr& index = file.section(".eh_frame_hdr")->header;
  const Elf64_Shdr& code = file.section(".text")->header;
  const std::size_t split = std::min<std::size_t>(index.sh_size, input.size());
  const dwarf::PlacedBytes table = {bytes_in(input).first(split), index.sh_addr};
  const dwarf::PlacedBytes section = {bytes_in(input).subspan(split),
                                      file.section(".eh_frame")->header.sh_addr};
  for (const dwarf::CallFrames& frames :
       {dwarf::CallFrames(Format::EhFrame, section, table), dwarf::CallFrames(Format::EhFrame, section),
        dwarf::CallFrames(Format::DebugFrame, section)}) {
    for (std::uint64_t offset = 0; offset < code.sh_size; offset += code.sh_size / 7) {
      const std::optional<UnwindRow> row = frames.row_at(FileAddress{code.sh_addr + offset});
      if (!row) continue;
      run_location(row->cfa_program);
      for (const auto& [id, rule] : row->rules) run_location(rule.program);
    }
  }
}

std::vector<std::string> call_frame_seeds() {
  return {section_of(kPrograms[0], ".eh_frame_hdr") + section_of(kPrograms[0], ".eh_frame")};
}

// Lists need their units, so the input takes the place of a sample's section. Its first byte picks the
// sample.
void run_location_lists(const std::string& input) {
  static const std::string programs[] = {sample(kPrograms[0]), sample(kPrograms[1])};
  if (input.empty()) return;
  const bool is_old = input[0] % 2 != 0;
  const ByteView program = bytes_in(programs[is_old]);
  const Elf64_Shdr lists =
      ElfFile("sample", program).section(is_old ? ".debug_loc" : ".debug_loclists")->header;
  const auto image = std::make_shared<Bytes>(program.begin(), program.end());
  input.copy(reinterpret_cast<char*>(image->data() + lists.sh_offset), lists.sh_size, 1);
  const Module module({ModuleId{1}, ModuleKind::Jit, "sample", image});
  read_all(*module.debug_info());
}

std::vector<std::string> location_list_seeds() {
  return {"0" + section_of(kPrograms[0], ".debug_loclists"), "1" + section_of(kPrograms[1], ".debug_loc")};
}

}  // namespace

void add_dwarf_targets(FuzzTargets& targets) {
  targets.push_back({"dwarf-expression", Shape::Bytes, run_expression, expression_seeds});
  targets.push_back(
      {"line-program", Shape::Bytes, run_line_program, [] { return sections_named(".debug_line"); }});
  targets.push_back({"call-frames", Shape::Bytes, run_call_frames, call_frame_seeds});
  targets.push_back({"location-lists", Shape::Bytes, run_location_lists, location_list_seeds});
}

}  // namespace lanedb::fuzz
