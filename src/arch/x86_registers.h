#pragma once

#include <vector>

#include "arch/architecture.h"

namespace lanedb::x86 {

// The System V ABI's DWARF numbers.
constexpr Register kRax{0}, kRdx{1}, kRcx{2}, kRbx{3}, kRsi{4}, kRdi{5}, kRbp{6}, kRsp{7};
constexpr Register kR8{8}, kR9{9}, kR10{10}, kR11{11}, kR12{12}, kR13{13}, kR14{14}, kR15{15};
constexpr Register kRip{16}, kEflags{49};
constexpr Register kEs{50}, kCs{51}, kSs{52}, kDs{53}, kFs{54}, kGs{55}, kFsBase{58}, kGsBase{59};
constexpr Register kMxcsr{64}, kFctrl{65}, kFstat{66};
constexpr Register xmm(unsigned n) {
  return Register{n < 16 ? 17 + n : 67 + (n - 16)};
}
constexpr Register st(unsigned n) {
  return Register{33 + n};
}
constexpr Register opmask(unsigned n) {
  return Register{118 + n};
}

// These have no DWARF number.
constexpr Register kOrigRax{256}, kFtag{257}, kFiseg{258}, kFioff{259}, kFoseg{260}, kFooff{261}, kFop{262};
constexpr Register ymm(unsigned n) {
  return Register{288 + n};
}
constexpr Register zmm(unsigned n) {
  return Register{320 + n};
}

std::vector<RegisterInfo> describe_registers();

}  // namespace lanedb::x86
