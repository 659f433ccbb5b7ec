#include <gtest/gtest.h>

#include "arch/architecture.h"
#include "arch/x86_abi.h"
#include "arch/x86_operation.h"
#include "arch/x86_registers.h"
#include "symbols/type.h"

namespace lanedb {
namespace {

const Architecture& host = x86_64_architecture();

struct Spelling {
  Bytes code;
  const char* att;
  const char* intel;
};

TEST(X86Text, IsGdbsInBothFlavors) {
  const AddressNamer namer = [](std::uint64_t address) { return address == 0x1010 ? "<f>" : ""; };
  const Spelling spellings[] = {
      {{0xc3}, "ret", "ret"},
      {{0x48, 0x89, 0xe5}, "mov    %rsp,%rbp", "mov    rbp,rsp"},
      {{0xc7, 0x45, 0xfc, 0xff, 0xff, 0xff, 0xff},
       "movl   $0xffffffff,-0x4(%rbp)",
       "mov    DWORD PTR [rbp-0x4],0xffffffff"},
      {{0xe8, 0x0b, 0, 0, 0}, "call   0x1010 <f>", "call   0x1010 <f>"},
      {{0x74, 0x00}, "je     0x1002", "je     0x1002"},
      {{0xff, 0x25, 0x0a, 0, 0, 0},
       "jmp    *0xa(%rip)        # 0x1010 <f>",
       "jmp    QWORD PTR [rip+0xa]        # 0x1010 <f>"},
      {{0x0f, 0xb6, 0x04, 0x8a}, "movzbl (%rdx,%rcx,4),%eax", "movzx  eax,BYTE PTR [rdx+rcx*4]"},
      {{0x64, 0x48, 0x8b, 0x04, 0x25, 0x28, 0, 0, 0}, "mov    %fs:0x28,%rax", "mov    rax,QWORD PTR fs:0x28"},
      {{0x48, 0x98}, "cltq", "cdqe"},
      {{0xf3, 0x48, 0xab}, "rep stos %rax,%es:(%rdi)", "rep stos QWORD PTR es:[rdi],rax"},
      {{0xde, 0xe9}, "fsubrp %st,%st(1)", "fsubp  st(1),st"},
      {{0xf2, 0x0f, 0xc2, 0xc1, 0x01}, "cmpltsd %xmm1,%xmm0", "cmpltsd xmm0,xmm1"},
      {{0x62, 0xf1, 0x7c, 0xc9, 0x58, 0xc1},
       "vaddps %zmm1,%zmm0,%zmm0{%k1}{z}",
       "vaddps zmm0{k1}{z},zmm0,zmm1"},
      {{0x06}, "(bad)", "(bad)"},
  };
  for (const Spelling& each : spellings) {
    EXPECT_EQ(host.disassemble(0x1000, each.code, DisassemblyFlavor::Att, namer), each.att);
    EXPECT_EQ(host.disassemble(0x1000, each.code, DisassemblyFlavor::Intel, namer), each.intel);
  }
}

TEST(X86Decoding, TellsKindsAndTargets) {
  const Instruction call = host.decode(0x1000, Bytes{0xe8, 0x0b, 0, 0, 0}).value();
  EXPECT_EQ(call.kind, InstructionKind::Call);
  EXPECT_EQ(call.size, 5U);
  EXPECT_EQ(call.target, 0x1010U);
  const Instruction stub = host.decode(0x1000, Bytes{0xff, 0x25, 0x0a, 0, 0, 0}).value();
  EXPECT_EQ(stub.kind, InstructionKind::Jump);
  EXPECT_EQ(stub.target, std::nullopt);
  EXPECT_EQ(stub.memory, 0x1010U);
  EXPECT_EQ(host.decode(0, Bytes{0x0f, 0x05})->kind, InstructionKind::SystemCall);
  EXPECT_FALSE(host.decode(0, Bytes{0xe8, 0x0b}));
}

TEST(X86Decoding, ConditionsAgreeWithThisProcessor) {
  for (const std::int64_t left : {INT64_MIN, std::int64_t{-1}, std::int64_t{0}, std::int64_t{3}, INT64_MAX}) {
    for (const std::int64_t right : {INT64_MIN, std::int64_t{-1}, std::int64_t{0}, std::int64_t{3}}) {
      std::uint64_t flags = 0;
      asm("lea -128(%%rsp), %%rsp; cmp %2, %1; pushf; pop %0; lea 128(%%rsp), %%rsp"
          : "=r"(flags)
          : "r"(left), "r"(right)
          : "cc");
      const auto takes = [&](std::uint8_t opcode) {
        return x86::holds(x86::decode_operation(0, Bytes{opcode, 0})->condition.value(), flags);
      };
      EXPECT_EQ(takes(0x72), static_cast<std::uint64_t>(left) < static_cast<std::uint64_t>(right));
      EXPECT_EQ(takes(0x77), static_cast<std::uint64_t>(left) > static_cast<std::uint64_t>(right));
      EXPECT_EQ(takes(0x75), left != right);
      EXPECT_EQ(takes(0x7c), left < right);
      EXPECT_EQ(takes(0x7f), left > right);
    }
  }
}

TEST(X86Registers, KnowPartsAndAliases) {
  const RegisterInfo* high = host.find_register("ah");
  EXPECT_EQ(high->id, x86::kRax);
  EXPECT_EQ(high->offset, 1U);
  EXPECT_EQ(host.find_register("sp")->size, 8U);
  EXPECT_EQ(host.find_register("pc")->name, "rip");
  EXPECT_EQ(host.find_register(x86::kRax)->name, "rax");
  EXPECT_EQ(host.find_register("r16"), nullptr);
}

TEST(X86Abi, AnAggregateGoesWhollyOnTheStackIfAnyPartMust) {
  const Type& word = builtin_type(BuiltinType::Long);
  const Type& pair = make_struct("pair", 16, {{"a", &word, 0}, {"b", &word, 8}});
  const std::vector<const Type*> arguments{&word, &word, &word, &word, &word, &pair, &word};
  const x86::CallLayout layout = x86::lay_out_call(word, arguments);
  EXPECT_EQ(layout.arguments[5].stack_offset, 0U);
  EXPECT_EQ(layout.arguments[6].pieces.at(0).id, x86::kR9);
  EXPECT_EQ(layout.stack_size, 16U);
}

TEST(X86Abi, AWideVectorTakesOneWideRegister) {
  const x86::ResultPlace place = x86::place_result(vector_of(builtin_type(BuiltinType::Float), 8));
  ASSERT_EQ(place.pieces.size(), 1U);
  EXPECT_EQ(place.pieces[0].id, x86::ymm(0));
  EXPECT_EQ(place.pieces[0].size, 32U);
}

}  // namespace
}  // namespace lanedb
