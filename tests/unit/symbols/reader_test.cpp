#include <dwarf.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "base/error.h"
#include "symbols/dwarf/call_frames.h"
#include "symbols/dwarf/expression.h"
#include "symbols/dwarf/line_program.h"
#include "symbols/elf/elf_file.h"
#include "symbols/listing.h"
#include "symbols/location_spec.h"

namespace lanedb {
namespace {

Bytes with_length(Bytes bytes) {
  const Bytes length = bytes_of(static_cast<std::uint32_t>(bytes.size()));
  bytes.insert(bytes.begin(), length.begin(), length.end());
  return bytes;
}

Bytes operator+(Bytes first, const Bytes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Bytes word(std::uint64_t value) {
  return bytes_of(value);
}

TEST(LineProgram, DropsDiscardedCodeThatOverlapsRealCode) {
  const Bytes header = with_length({1, 1, 0, 1, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 'a', 0, 0, 0, 0, 0});
  const auto sequence = [](std::uint64_t start, std::uint8_t line) {
    return Bytes{0, 9, DW_LNE_set_address} + word(start) +
           Bytes{DW_LNS_advance_line,
                 line,
                 DW_LNS_copy,
                 DW_LNS_advance_pc,
                 0x20,
                 DW_LNS_advance_line,
                 1,
                 DW_LNS_copy,
                 DW_LNS_advance_pc,
                 0x20,
                 0,
                 1,
                 DW_LNE_end_sequence};
  };
  const Bytes section = with_length(Bytes{2, 0} + header + sequence(0x10, 6) + sequence(0, 49));
  const dwarf::LineProgram program({section}, 0);
  const SourceFile file = make_source_file("a", "/x/../y");
  const std::vector<const SourceFile*> files{nullptr, &file};
  const LineTable table(program.rows(files, [](FileAddress address) { return raw(address) >= 0x10; }));
  EXPECT_EQ(file.path, "/y/a");
  EXPECT_EQ(table.find(FileAddress{0x28}).value().row->line, 7);
  EXPECT_EQ(table.find(FileAddress{0x48}).value().row->line, 8);
  EXPECT_FALSE(table.find(FileAddress{0x50}));
}

TEST(LineTable, GivesCodeWithoutALineToTheLineBefore) {
  const SourceFile file;
  const LineTable table({{FileAddress{0}, &file, 5},
                         {FileAddress{4}, &file, 0},
                         {FileAddress{8}, &file, 6},
                         {FileAddress{8}, &file, 9, 0, false},
                         {.address = FileAddress{12}, .is_end = true}});
  EXPECT_EQ(table.find(FileAddress{5}).value().range, (FileRange{FileAddress{0}, FileAddress{8}}));
  EXPECT_TRUE(table.find(FileAddress{5}).value().is_generated);
  EXPECT_EQ(table.find(FileAddress{8}).value().row->line, 6);
}

TEST(CallFrames, RememberAndRestoreTheirState) {
  const Bytes common =
      with_length({0xff, 0xff, 0xff, 0xff, 1, 0, 1, 0x78, 16, DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1});
  const Bytes rules{DW_CFA_advance_loc | 1,
                    DW_CFA_def_cfa_offset,
                    16,
                    DW_CFA_offset | 3,
                    2,
                    DW_CFA_advance_loc | 4,
                    DW_CFA_remember_state,
                    DW_CFA_def_cfa_offset,
                    8,
                    DW_CFA_restore | 3,
                    DW_CFA_advance_loc | 1,
                    DW_CFA_restore_state};
  const Bytes section = common + with_length(Bytes(4) + word(0x100) + word(0x10) + rules);
  const dwarf::CallFrames frames(dwarf::CallFrames::Format::DebugFrame, {section});
  EXPECT_EQ(frames.row_at(FileAddress{0x105}).value().cfa_offset, 8);
  EXPECT_FALSE(frames.row_at(FileAddress{0x105}).value().rules.contains(Register{3}));
  EXPECT_EQ(frames.row_at(FileAddress{0x106}).value().rules.at(Register{3}).offset, -16);
  EXPECT_FALSE(frames.row_at(FileAddress{0x110}));
}

TEST(Expression, JumpsBecomeIndexesAndDamageBecomesUnknown) {
  const auto lower = [](const Bytes& bytes) {
    return dwarf::lower_expression(bytes, dwarf::ExpressionContext());
  };
  const LocationProgram program =
      lower({DW_OP_lit1, DW_OP_bra, 2, 0, DW_OP_plus_uconst, 3, DW_OP_stack_value});
  EXPECT_EQ(program.at(program.at(1).a).op, Op::StackValue);
  // A cubin's register "%rd10".
  EXPECT_EQ(lower({DW_OP_regx, 0xb0, 0xe2, 0x90, 0x93, 0xd7, 0x04}).at(0).a, 0x2572643130U);
  for (const Bytes& damaged :
       {Bytes{DW_OP_skip, 9, 0}, Bytes{DW_OP_const4u, 1}, Bytes{0xff}, Bytes{DW_OP_addr} + word(0),
        Bytes{DW_OP_regx, 0x81, 0x80, 0x80, 0x80, 0x10}, Bytes{DW_OP_lit1, DW_OP_deref_size, 0}})
    EXPECT_EQ(lower(damaged).at(0).op, Op::Unknown);
}

TEST(Module, AnswersBeforeTheProgramRuns) {
  ModuleList modules;
  modules.load_executable(SAMPLE);
  const std::optional<Symbol> count = modules.find_symbol("_ZN4Root5countE");
  const std::optional<VariableRef> variable = find_variable(modules, "Diamond::count");
  ASSERT_TRUE(count && variable);
  EXPECT_EQ(variable->variable->location().otherwise.at(0).a, count->address);
  int value = 0;
  EXPECT_EQ(modules.read(count->address, mutable_view_of(value)), sizeof value);
  EXPECT_EQ(value, 21);
  EXPECT_EQ(modules.name_of(count->address + 1), "Root::count+1");
  EXPECT_TRUE(find_type(modules, "Root")->is_passed_by_reference());
  EXPECT_FALSE(find_type(modules, "Bits")->is_passed_by_reference());
  EXPECT_TRUE(find_global(modules, "no_such_name").empty());
  EXPECT_EQ(complete_name(modules, "outer::inner::on", CompletionKind::Expression),
            std::vector<std::string>{"outer::inner::only_inner"});
  EXPECT_THROW(modules.load_executable("/dev/null"), Error);
}

std::size_t visit(const Type& type, int depth) {
  std::size_t seen = type_name(type).size() + type.size() % 2 + type.alignment() % 2 +
                     (type.is_passed_by_reference() ? 1 : 0);
  if (depth == 0) return seen;
  for (const Member& member : type.resolved().members()) seen += visit(*member.type, depth - 1);
  return seen;
}

std::size_t visit(const Scope& scope) {
  std::size_t seen = scope.types().size() + scope.imports().size();
  for (const Variable* variable : scope.variables())
    seen += visit(*variable->type, 2) + variable->location().entries.size();
  for (const Scope* child : scope.children) seen += visit(*child);
  return seen;
}

// Asks every kind of question, and returns a measure of how much was answered.
std::size_t explore(Bytes image) {
  ModuleList modules;
  const Module& module =
      modules.add({.kind = ModuleKind::Executable, .contents = std::make_shared<Bytes>(std::move(image))});
  const auto all = [](std::string_view) { return true; };
  std::size_t seen = list_variables(modules, all).variables.size() + list_source_files(module).size();
  for (const ListedType& listed : list_types(modules, all)) seen += visit(*listed.type, 2);
  for (const FunctionRef& found : list_functions(modules, all).functions) {
    const CodePlace place = modules.describe(module.after_prologue(*found.function));
    seen += found.function->call_sites().size() + module.lines_of(*found.function).size() +
            (module.unwind_row(place.pc) ? 1 : 0);
    if (found.function->scope()) seen += visit(*found.function->scope());
    seen += find_global(modules, "alias::shadowed", {&module, place.scope}).empty() ? 0 : 1;
  }
  for (std::string_view text : {"names.cpp:20", "overloaded", "fprintf"})
    seen += resolve(parse_location_spec(text), module).locations.size();
  return seen;
}

TEST(Module, SurvivesDamage) {
  const ElfFile sample(SAMPLE);
  const Bytes whole(sample.image().begin(), sample.image().end());
  EXPECT_GT(explore(whole), 500U);
  EXPECT_EQ(explore(Bytes(whole.begin(), whole.begin() + 40)), 0U);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> areas{
      {0, sizeof(Elf64_Ehdr)}, {sample.header().e_shoff, whole.size() - sample.header().e_shoff}};
  for (const ElfSection& section : sample.sections())
    if (section.name.starts_with(".debug") || section.name.starts_with(".eh_frame") ||
        section.name.ends_with("tab"))
      areas.insert(areas.end(), section.name == ".debug_info" ? 6 : 1,
                   {section.header.sh_offset, section.header.sh_size});
  const char* rounds = std::getenv("LANEDB_DAMAGE_ROUNDS");
  std::mt19937 random(1);
  for (int round = rounds ? std::atoi(rounds) : 100; round > 0; --round) {
    Bytes image = whole;
    const auto [offset, size] = areas[random() % areas.size()];
    for (unsigned i = 1U << random() % 5; i > 0; --i)
      image[offset + random() % size] = static_cast<std::uint8_t>(random() % 3 == 0 ? 0xff : random());
    EXPECT_NO_THROW(explore(std::move(image))) << round;
  }
}

}  // namespace
}  // namespace lanedb
