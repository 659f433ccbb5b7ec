#include "symbols/cubin/cubin.h"

#include <random>
#include <set>

#include "base/error.h"
#include "symbols/cubin/cxx_source.h"
#include "tests/unit/cuda/compiled.h"

namespace lanedb::cubin {
namespace {

using namespace std::string_view_literals;

// The encodings are from nvdisasm's listings.
Sass sass(Pc pc, std::uint64_t low, std::uint64_t high, int generation = 90) {
  return {pc, view_of(std::array{low, high}), generation};
}

TEST(Sass, FindsWhereBranchesGoInBothEncodings) {
  EXPECT_EQ(sass(0x30, 0x0000000000040947, 0x003fde0003800000).target(), 0x50U);
  EXPECT_TRUE(sass(0x30, 0x0000000000040947, 0x003fde0003800000).is_conditional());
  EXPECT_FALSE(sass(0x550, 0x0000000000007947, 0x003fde0003800000).is_conditional());
  EXPECT_EQ(sass(0x1a0, 0xfffffffc00947944, 0x003fde0003c3ffff).target(), 0U);
  EXPECT_EQ(sass(0x30, 0x0000001000000947, 0x003fde0003800000, 75).target(), 0x50U);
  EXPECT_EQ(sass(0x1a0, 0xfffffe5000007944, 0x003fde0003c3ffff, 75).target(), 0U);
}

TEST(Sass, KnowsWhatIsWritten) {
  EXPECT_FALSE(sass(0, 0x0000000400047202, 0x003fde0000000f00).may_write(4));  // MOV R4, R4
  const Sass wide = sass(0, 0x0000800001127983, 0x00321e0000100a00);           // LDL.64 R18, [R1+0x80]
  EXPECT_TRUE(wide.may_write(18) && wide.may_write(19));
  EXPECT_FALSE(wide.may_write(17) || wide.may_write(20));
  const Sass::Access store =
      sass(0, 0x0000000304007985, 0x0033de000c101904).access().value();  // ST.E [R4.64], R3
  EXPECT_EQ(std::tuple(store.base, store.offset, store.size, store.is_store), std::tuple(4U, 0L, 4U, true));
}

TEST(Ptx, DerivesOnlyWhatIsAssignedOnceFromIndices) {
  const PtxFunction ptx(
      ".visible .entry k(\0.param .u32 k_param_0\0)\0{\0ld.param.u32 %r9, [k_param_0];\0mov.u32 %r1, "
      "%tid.y;\0"
      "mad.lo.s32 %r2, %r1, 3, -20;\0cvt.s64.s32 %rd1, %r2;\0mov.u32 %r3, %r1;\0add.s32 %r3, %r3, 1;\0"
      "@%p1 mov.u32 %r4, 1;\0add.s32 %r5, %r1, %r9;\0mov.u32 %r6, 1;\0mov.b64 {%r6, %r7}, %rd1;\0}\0"sv,
      "k");
  EXPECT_EQ(ptx.formula_of("%rd1").value().evaluate({Dim3{0, 5, 0}}), static_cast<std::uint64_t>(-5));
  for (const char* name : {"%r3", "%r4", "%r5", "%r6", "%r9"}) EXPECT_FALSE(ptx.formula_of(name)) << name;
  EXPECT_TRUE(ptx.holds_kernel_parameter("%r9"));
}

class Variables : public CompiledKernels {
 protected:
  LocationProgram place_of(std::string_view name, Pc pc) const {
    for (const Scope* scope = module_->describe(pc).scope; scope; scope = scope->parent)
      for (const Variable* variable : scope->variables())
        if (variable->name == name) return variable->location().at(FileAddress{pc});
    throw std::out_of_range("no such variable");
  }

  std::ptrdiff_t count(std::string_view name, Pc pc, Op op, std::optional<Space> space = {}) const {
    const LocationProgram program = place_of(name, pc);
    return std::count_if(program.begin(), program.end(), [&](const Operation& one) {
      return one.op == op && (!space || one.a == raw(*space));
    });
  }
};

TEST_F(Variables, AreInMachineRegistersAndSpaces) {
  EXPECT_EQ(count("i", line("ready"), Op::InRegister), 1);
  EXPECT_EQ(count("wide", line("ready"), Op::InRegister), 2);
  EXPECT_EQ(count("half", line("ready"), Op::InRegister), 0);
  EXPECT_EQ(count("tile", line("ready"), Op::InSpace, Space::Local), 1);
  EXPECT_EQ(count("out", line("ready"), Op::InSpace, Space::Parameter), 1);
  EXPECT_GT(count("v12", line("spilled"), Op::InSpace, Space::Private), 0);
}

// The compiler's list gives one of them the register of `larger` from the second arm on.
TEST_F(Variables, DoNotTakeTheRegisterOfWhatTheyAreCopiedToInOneArm) {
  std::set<std::uint64_t> registers;
  for (const char* name : {"low", "high", "larger"}) registers.insert(place_of(name, line("chosen")).at(0).a);
  EXPECT_EQ(registers.size(), 3U);
}

TEST_F(Variables, HaveTheNamesAndBasesOfTheSource) {
  const Unit& unit = *module_->debug_info()->units_naming("unit").at(0);
  const Variable& variable = *unit.variable(*unit.find("unit").at(0));
  EXPECT_EQ(variable.qualified_name, "shapes::unit");
  const Type& kind = *variable.type->bases()[0].type->members()[0].type;
  EXPECT_EQ(kind.name(), "shapes::Kind");
  EXPECT_EQ(kind.enumerators()[1].name, "kAngular");
}

TEST_F(Variables, TheGlobalIndexHasAFormula) {
  const Cubin cubin(std::make_shared<ElfFile>("cubin", *image_));
  const Derivation derived =
      cubin.derive(line("ready"), Register(place_of("i", line("ready")).at(0).a)).value();
  EXPECT_EQ(derived.formula.value().evaluate({Dim3{5}, Dim3{3}, Dim3{64}}), 197U);
  EXPECT_FALSE(cubin.derive(line("last"), Register(place_of("value", line("last")).at(0).a)));
  EXPECT_EQ(cubin.parameter_of(*cubin.function_at(line("ready")), 1).value().size, 12U);
}

TEST_F(Variables, DoNotKeepTheirOldValuesAfterAnAssignmentThatWasRemoved) {
  EXPECT_FALSE(place_of("kept", line("afterwards")).empty());
  EXPECT_EQ(count("branched", line("otherwise"), Op::InRegister), 1);
  EXPECT_EQ(count("other", line("afterwards"), Op::InRegister), 1);
  for (const char* name : {"plain", "branched"})
    EXPECT_TRUE(place_of(name, line("afterwards")).empty()) << name;
}

// Each is loaded as the back end and the front ends would.
TEST_F(Variables, TruncatedAndDamagedImagesGiveErrorsAtWorst) {
  const ElfFile file("cubin", *image_);
  std::mt19937 random(7);
  int readable = 0;
  for (int round = 0; round < 40; ++round) {
    auto image = std::make_shared<Bytes>(*image_);
    if (round % 8 == 0) image->resize(random() % image->size());
    for (const ElfSection& section : file.sections()) {
      const Elf64_Shdr& header = section.header;
      if (round % 8 == 0 || header.sh_size == 0 || header.sh_type == SHT_NOBITS || random() % 4 != 0)
        continue;
      for (int i = 0; i < 1 + round / 4; ++i)
        image->at(header.sh_offset + random() % header.sh_size) = random();
      if (random() % 4 == 0)
        image->at(file.header().e_shoff + section.index * sizeof header + random() % sizeof header) =
            random();
    }
    try {
      const Cubin cubin(std::make_shared<ElfFile>("cubin", *image));
      const Module module({ModuleId{2}, ModuleKind::Device, "damaged", image});
      for (const Code& function : cubin.functions()) {
        for (Pc pc = function.range.begin; pc < function.range.end; pc += 16 * kInstructionSize) {
          cubin.unwind_row(pc);
          for (const Scope* scope = module.describe(pc).scope; scope; scope = scope->parent)
            for (const Variable* variable : scope->variables())
              readable += variable->location().at(FileAddress{pc}).empty() ? 0 : 1;
        }
      }
    } catch (const Error& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
  EXPECT_GT(readable, 0);
}

TEST(CxxSource, FindsTheStatementsThatMayAssign) {
  const CxxSource source(R"(#define BUMP ++x
#define READ(y) total = x + y
__forceinline__ void twice(int& n) { n *= 2; }
void f(int x, int* p) {
  if (x == 1 || x <= 2) *p = x;  // x = 1
  x
    <<= 2;
  p->x = "x = 3";
  BUMP;
  READ(1);
  twice(x);
  asm("mov %0, 1;" : "=r"(x));
  if (*p) x = 7;
}
void g(int x) { x = 1; })");
  const CxxSource::Uses uses = source.uses_of("x", 4).value();
  std::vector<int> lines;
  lines.reserve(uses.assignments.size());
  for (const CxxSource::Statement& statement : uses.assignments) lines.push_back(statement.last_line);
  EXPECT_EQ(lines, (std::vector{7, 9, 11, 12, 13}));
  EXPECT_TRUE(uses.assignments.back().assigns_literal);
  EXPECT_EQ(uses.last_line, 14);
  EXPECT_TRUE(source.uses_of("p", 4).value().assignments.empty());
  EXPECT_FALSE(source.uses_of("x", 3));
}

TEST_F(Variables, DamagedMapsAndTextAreSurvived) {
  const ElfFile file("cubin", *image_);
  std::mt19937 random(4);
  for (int round = 0; round < 20; ++round) {
    Bytes image = *image_;
    for (const char* name :
         {".nv_debug_info_reg_sass", ".nv_debug_line_sass", ".nv_debug_ptx_txt", ".debug_frame"}) {
      const Elf64_Shdr& header = file.section(name)->header;
      for (int i = 0; i < round; ++i) image.at(header.sh_offset + random() % header.sh_size) = random();
    }
    const Cubin cubin(std::make_shared<ElfFile>("cubin", image));
    for (const Code& function : cubin.functions()) {
      cubin.unwind_row(function.range.begin + 64);
      if (cubin.flow_of(function)) cubin.traces(function, "%r1");
      cubin.derive(function.range.begin + 256, register_id(RegisterClass::General, 2));
      for (const Residence& residence : cubin.residences(function))
        EXPECT_LT(residence.range.begin, residence.range.end);
    }
  }
}

}  // namespace
}  // namespace lanedb::cubin
