#include "arch/x86_registers.h"

#include <fmt/core.h>

namespace lanedb::x86 {
namespace {

using enum RegisterKind;

struct GeneralRegister {
  Register id;
  const char* name;
  const char* low32;
  const char* low16;  // "sp" always means the whole stack pointer
  const char* low8;
  const char* high8 = nullptr;
};

constexpr GeneralRegister kGeneral[] = {
    {kRax, "rax", "eax", "ax", "al", "ah"}, {kRbx, "rbx", "ebx", "bx", "bl", "bh"},
    {kRcx, "rcx", "ecx", "cx", "cl", "ch"}, {kRdx, "rdx", "edx", "dx", "dl", "dh"},
    {kRsi, "rsi", "esi", "si", "sil"},      {kRdi, "rdi", "edi", "di", "dil"},
    {kRbp, "rbp", "ebp", "bp", "bpl"},      {kRsp, "rsp", "esp", nullptr, "spl"},
    {kR8, "r8", "r8d", "r8w", "r8l"},       {kR9, "r9", "r9d", "r9w", "r9l"},
    {kR10, "r10", "r10d", "r10w", "r10l"},  {kR11, "r11", "r11d", "r11w", "r11l"},
    {kR12, "r12", "r12d", "r12w", "r12l"},  {kR13, "r13", "r13d", "r13w", "r13l"},
    {kR14, "r14", "r14d", "r14w", "r14l"},  {kR15, "r15", "r15d", "r15w", "r15l"},
};

constexpr RegisterFlag kStatusFlags[] = {
    {"CF", 0},  {"PF", 2},  {"AF", 4},  {"ZF", 6},  {"SF", 7},  {"TF", 8},   {"IF", 9},   {"DF", 10},
    {"OF", 11}, {"NT", 14}, {"RF", 16}, {"VM", 17}, {"AC", 18}, {"VIF", 19}, {"VIP", 20}, {"ID", 21}};
constexpr RegisterFlag kMediaFlags[] = {{"IE", 0},  {"DE", 1},  {"ZE", 2},  {"OE", 3}, {"UE", 4},
                                        {"PE", 5},  {"DAZ", 6}, {"IM", 7},  {"DM", 8}, {"ZM", 9},
                                        {"OM", 10}, {"UM", 11}, {"PM", 12}, {"FZ", 15}};

using Named = std::pair<const char*, Register>;

void add_general(std::vector<RegisterInfo>& all) {
  for (const GeneralRegister& each : kGeneral)
    all.push_back({each.name, each.id, 8, each.id == kRsp || each.id == kRbp ? DataPointer : Integer});
  all.push_back({"rip", kRip, 8, CodePointer});
  all.push_back({"eflags", kEflags, 4, Flags});
  all.back().flags.assign(std::begin(kStatusFlags), std::end(kStatusFlags));
  for (const auto& [name, id] :
       {Named{"cs", kCs}, {"ss", kSs}, {"ds", kDs}, {"es", kEs}, {"fs", kFs}, {"gs", kGs}})
    all.push_back({name, id, 4});
  for (const auto& [name, id] : {Named{"fs_base", kFsBase}, {"gs_base", kGsBase}, {"orig_rax", kOrigRax}})
    all.push_back({name, id, 8, Integer, RegisterGroup::System});
}

void add_floating_point(std::vector<RegisterInfo>& all) {
  for (unsigned n = 0; n < 8; ++n)
    all.push_back({fmt::format("st{}", n), st(n), 10, Float, RegisterGroup::Float});
  for (const auto& [name, id] : {Named{"fctrl", kFctrl},
                                 {"fstat", kFstat},
                                 {"ftag", kFtag},
                                 {"fiseg", kFiseg},
                                 {"fioff", kFioff},
                                 {"foseg", kFoseg},
                                 {"fooff", kFooff},
                                 {"fop", kFop}})
    all.push_back({name, id, 4, Integer, RegisterGroup::Float});
  all.push_back({"mxcsr", kMxcsr, 4, Flags, RegisterGroup::Vector});
  all.back().flags.assign(std::begin(kMediaFlags), std::end(kMediaFlags));
}

void add_vectors(std::vector<RegisterInfo>& all) {
  constexpr RegisterGroup kGroup = RegisterGroup::Vector;
  for (unsigned n = 0; n < 32; ++n) all.push_back({fmt::format("xmm{}", n), xmm(n), 16, Vector, kGroup});
  for (unsigned n = 0; n < 32; ++n) all.push_back({fmt::format("ymm{}", n), ymm(n), 32, Vector, kGroup});
  for (unsigned n = 0; n < 8; ++n) all.push_back({fmt::format("k{}", n), opmask(n), 8, Unsigned, kGroup});
  for (unsigned n = 0; n < 32; ++n) all.push_back({fmt::format("zmm{}", n), zmm(n), 64, Vector, kGroup});
}

void add_parts(std::vector<RegisterInfo>& all) {
  for (const GeneralRegister& each : kGeneral) {
    const auto add = [&](const char* name, std::uint32_t size, std::uint32_t offset) {
      if (name) all.push_back({name, each.id, size, Integer, RegisterGroup::General, true, offset});
    };
    add(each.low32, 4, 0);
    add(each.low16, 2, 0);
    add(each.low8, 1, 0);
    add(each.high8, 1, 1);
  }
}

}  // namespace

std::vector<RegisterInfo> describe_registers() {
  std::vector<RegisterInfo> all;
  add_general(all);
  add_floating_point(all);
  add_vectors(all);
  add_parts(all);
  return all;
}

}  // namespace lanedb::x86
