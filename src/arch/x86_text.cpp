// Instructions as GDB spells them. Zydis's own formatter differs from that in nearly every line.
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "arch/x86_decoding.h"
#include "base/text.h"

namespace lanedb::x86 {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string signed_hex(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return value < 0 ? fmt::format("-{:#x}", 0 - bits) : fmt::format("{:#x}", bits);
}

std::string size_letter(unsigned bits) {
  return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

std::string size_keyword(unsigned bits) {
  constexpr std::pair<unsigned, const char*> kKeywords[] = {
      {8, "BYTE"},   {16, "WORD"},     {32, "DWORD"},    {48, "FWORD"},   {64, "QWORD"},
      {80, "TBYTE"}, {128, "XMMWORD"}, {256, "YMMWORD"}, {512, "ZMMWORD"}};
  for (const auto& [size, keyword] : kKeywords)
    if (size == bits) return keyword;
  return "";
}

// "jz" is "je", "setnbe" is "seta".
std::string with_usual_condition(std::string name) {
  constexpr std::pair<std::string_view, const char*> kConditions[] = {
      {"z", "e"}, {"nz", "ne"}, {"nb", "ae"}, {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"}};
  for (const std::string_view stem : {"j", "set", "cmov"})
    for (const auto& [rare, usual] : kConditions)
      if (name.starts_with(stem) && std::string_view(name).substr(stem.size()) == rare)
        return std::string(stem) + usual;
  return name;
}

class Formatter {
 public:
  Formatter(const Decoded& decoded, DisassemblyFlavor flavor, const AddressNamer& namer)
      : decoded_(decoded),
        instruction_(decoded.instruction),
        is_att_(flavor == DisassemblyFlavor::Att),
        namer_(namer),
        name_(with_usual_condition(ZydisMnemonicGetString(instruction_.mnemonic))) {
    choose_operands();
    fold_predicate();
  }

  std::string text() const {
    std::vector<std::string> parts;
    for (const ZydisDecodedOperand* each : operands_) parts.push_back(operand(*each));
    if (!parts.empty()) parts.front() += masking();
    add_rounding(parts);
    if (is_att_ && name_ != "enter") std::reverse(parts.begin(), parts.end());
    const std::string head = prefixes() + (is_att_ ? att_name() : name_);
    if (parts.empty()) return head;
    std::string line = fmt::format("{:<6} {}", head, join(parts, ","));
    if (const ZydisDecodedOperand* in = memory_operand(); in && in->mem.base == ZYDIS_REGISTER_RIP)
      line += "        # " + address(decoded_.next() + static_cast<std::uint64_t>(in->mem.disp.value));
    return line;
  }

 private:
  bool has(ZydisInstructionAttributes attribute) const { return (instruction_.attributes & attribute) != 0; }
  bool is_string() const { return instruction_.meta.category == ZYDIS_CATEGORY_STRINGOP; }
  bool is_x87() const { return instruction_.opcode_map == 0 && (instruction_.opcode & 0xf8) == 0xd8; }
  bool is_branch() const { return name_ == "call" || name_ == "jmp"; }
  bool is_shift() const { return is_one_of(name_, {"shl", "shr", "sar", "rol", "ror", "rcl", "rcr"}); }

  void choose_operands() {
    const std::size_t count = is_string() ? 2 : instruction_.operand_count_visible;
    for (const ZydisDecodedOperand& each : std::span(decoded_.operands, count))
      if (each.encoding != ZYDIS_OPERAND_ENCODING_MASK) operands_.push_back(&each);
    if (is_string()) {
      name_.pop_back();
      if (name_ == "scas" && operands_[0]->type == ZYDIS_OPERAND_TYPE_MEMORY)
        std::swap(operands_[0], operands_[1]);
    }
    if (name_ == "nop" && operands_.size() > 1) operands_.resize(1);
    if (name_ == "xchg" && operands_[0]->type == ZYDIS_OPERAND_TYPE_REGISTER &&
        operands_[1]->type == ZYDIS_OPERAND_TYPE_MEMORY)
      std::swap(operands_[0], operands_[1]);
    if (is_att_ && is_shift() && instruction_.raw.imm[0].size == 0 &&
        operands_.back()->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
      operands_.pop_back();
    if (name_ == "mov" && (instruction_.raw.imm[0].size == 64 || instruction_.raw.disp.size == 64))
      name_ = "movabs";
  }

  // "cmpsd $1" is "cmpltsd".
  void fold_predicate() {
    constexpr const char* kPredicates[] = {
        "eq",    "lt",     "le",     "unord",    "neq",    "nlt",    "nle",    "ord",
        "eq_uq", "nge",    "ngt",    "false",    "neq_oq", "ge",     "gt",     "true",
        "eq_os", "lt_oq",  "le_oq",  "unord_s",  "neq_us", "nlt_uq", "nle_uq", "ord_s",
        "eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",  "gt_oq",  "true_us"};
    const bool is_integer = is_one_of(
        name_, {"vpcmpb", "vpcmpw", "vpcmpd", "vpcmpq", "vpcmpub", "vpcmpuw", "vpcmpud", "vpcmpuq"});
    const bool is_float =
        is_one_of(name_, {"cmpss", "cmpsd", "cmpps", "cmppd", "vcmpss", "vcmpsd", "vcmpps", "vcmppd"});
    if (!is_integer && !is_float) return;
    const std::uint64_t predicate = operands_.back()->imm.value.u;
    if (predicate >= (is_float && name_[0] == 'v' ? 32U : 8U) || (is_integer && predicate % 4 == 3)) return;
    name_.insert(name_.find("cmp") + 3, kPredicates[predicate]);
    operands_.pop_back();
  }

  const ZydisDecodedOperand* memory_operand() const {
    for (const ZydisDecodedOperand* each : operands_)
      if (each->type == ZYDIS_OPERAND_TYPE_MEMORY) return each;
    return nullptr;
  }

  std::string prefixes() const {
    std::string text;
    int size_overrides = 0;
    for (const auto& prefix : std::span(instruction_.raw.prefixes, instruction_.raw.prefix_count)) {
      if (name_ == "nop" && prefix.value == 0x66 && ++size_overrides > 1) text += "data16 ";
      if (name_ == "nop" && prefix.value == 0x2e) text += "cs ";
      if (name_ == "ret" && prefix.value == 0xf3) text += "repz ";
      if (name_ == "call" && prefix.value == 0x67) text += "addr32 ";
    }
    if (has(ZYDIS_ATTRIB_HAS_LOCK)) text += "lock ";
    if (has(ZYDIS_ATTRIB_HAS_REP)) text += "rep ";
    if (has(ZYDIS_ATTRIB_HAS_REPE)) text += "repz ";
    if (has(ZYDIS_ATTRIB_HAS_REPNE)) text += "repnz ";
    if (has(ZYDIS_ATTRIB_HAS_NOTRACK)) text += "notrack ";
    if (has(ZYDIS_ATTRIB_HAS_BND)) text += "bnd ";
    return text;
  }

  std::string att_name() const {
    constexpr std::pair<std::string_view, const char*> kConversions[] = {{"cbw", "cbtw"},  {"cwde", "cwtl"},
                                                                         {"cdqe", "cltq"}, {"cwd", "cwtd"},
                                                                         {"cdq", "cltd"},  {"cqo", "cqto"}};
    for (const auto& [intel, att] : kConversions)
      if (name_ == intel) return att;
    if (is_one_of(name_, {"movzx", "movsx", "movsxd"}))
      return name_.substr(0, 4) + size_letter(operands_[1]->size) + size_letter(operands_[0]->size);
    return is_x87() ? att_x87_name() : name_ + att_suffix();
  }

  std::string att_x87_name() const {
    if (const ZydisDecodedOperand* in = memory_operand()) {
      if (name_.starts_with("fi")) return name_ + (in->size == 16 ? "s" : in->size == 32 ? "l" : "ll");
      return name_ + (in->size == 32 ? "s" : in->size == 64 ? "l" : in->size == 80 ? "t" : "");
    }
    // AT&T syntax swaps the plain and the reversed forms where the result does not go to the top of the
    // stack.
    if (instruction_.opcode == 0xd8 || !(name_.starts_with("fsub") || name_.starts_with("fdiv")))
      return name_;
    std::string swapped = name_;
    return name_.size() > 4 && name_[4] == 'r' ? swapped.erase(4, 1) : swapped.insert(4, "r");
  }

  // Only where no register operand tells the size.
  std::string att_suffix() const {
    const ZydisDecodedOperand* in = memory_operand();
    if (!in) return "";
    if (is_shift() || name_ == "crc32" || contains(name_, "cvtsi2") || contains(name_, "cvtusi2"))
      return size_letter(in->size);
    if (is_one_of(name_, {"vcvtpd2ps", "vcvtpd2dq", "vcvttpd2dq"}) && operands_[0]->size == 128)
      return in->size == 128 ? "x" : in->size == 256 ? "y" : "";
    const bool has_register = std::any_of(operands_.begin(), operands_.end(), [](const auto* each) {
      return each->type == ZYDIS_OPERAND_TYPE_REGISTER;
    });
    const bool has_sizes = is_one_of(
        name_, {"mov", "add", "adc",  "sub", "sbb",  "and", "or", "xor", "cmp", "test", "inc",  "dec", "neg",
                "not", "mul", "imul", "div", "idiv", "nop", "bt", "bts", "btr", "btc",  "movs", "cmps"});
    return has_sizes && !has_register ? size_letter(in->size) : "";
  }

  std::string address(std::uint64_t value) const {
    const std::string name = namer_ ? namer_(value) : "";
    return fmt::format("{:#x}{}{}", value, name.empty() ? "" : " ", name);
  }

  std::string register_name(ZydisRegister id) const {
    return fmt::format("{}{}", is_att_ ? "%" : "", ZydisRegisterGetString(id));
  }

  std::string operand(const ZydisDecodedOperand& each) const {
    if (each.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return immediate(each);
    const std::string star = is_att_ && is_branch() ? "*" : "";
    if (each.type == ZYDIS_OPERAND_TYPE_MEMORY)
      return star + (is_att_ ? att_memory(each) : intel_memory(each));
    if (each.reg.value < ZYDIS_REGISTER_ST0 || each.reg.value > ZYDIS_REGISTER_ST7)
      return star + register_name(each.reg.value);
    const std::string top = is_att_ ? "%st" : "st";
    if (each.encoding == ZYDIS_OPERAND_ENCODING_NONE) return top;
    return fmt::format("{}({})", top, each.reg.value - ZYDIS_REGISTER_ST0);
  }

  std::string immediate(const ZydisDecodedOperand& each) const {
    if (each.imm.is_relative) return address(decoded_.next() + each.imm.value.u);
    if (instruction_.raw.imm[0].size == 0) return std::to_string(each.imm.value.u);
    const unsigned bits = each.imm.is_signed ? instruction_.operand_width : each.size;
    const std::uint64_t mask = bits >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << bits) - 1;
    return fmt::format("{}{:#x}", is_att_ ? "$" : "", each.imm.value.u & mask);
  }

  static bool is_absolute(const ZydisDecodedOperandMem& in) {
    return in.base == ZYDIS_REGISTER_NONE && in.index == ZYDIS_REGISTER_NONE;
  }

  std::string segment(const ZydisDecodedOperandMem& in) const {
    const bool is_shown = in.segment == ZYDIS_REGISTER_FS || in.segment == ZYDIS_REGISTER_GS || is_string() ||
                          (!is_att_ && is_absolute(in));
    return is_shown && in.segment != ZYDIS_REGISTER_NONE ? register_name(in.segment) + ":" : "";
  }

  unsigned broadcast_count(const ZydisDecodedOperand& each) const {
    const auto& broadcast = instruction_.avx.broadcast;
    if (broadcast.is_static || broadcast.mode == ZYDIS_BROADCAST_MODE_INVALID || each.size == 0) return 0;
    return instruction_.avx.vector_length / each.size;
  }

  std::string att_memory(const ZydisDecodedOperand& each) const {
    const ZydisDecodedOperandMem& in = each.mem;
    std::string text = segment(in);
    if (is_absolute(in)) return text + fmt::format("{:#x}", static_cast<std::uint64_t>(in.disp.value));
    if (in.disp.has_displacement) text += signed_hex(in.disp.value);
    text += "(";
    if (in.base != ZYDIS_REGISTER_NONE) text += register_name(in.base);
    if (in.index != ZYDIS_REGISTER_NONE) text += fmt::format(",{},{}", register_name(in.index), in.scale);
    text += ")";
    if (const unsigned count = broadcast_count(each)) text += fmt::format("{{1to{}}}", count);
    return text;
  }

  std::string intel_memory(const ZydisDecodedOperand& each) const {
    const ZydisDecodedOperandMem& in = each.mem;
    const auto displacement = static_cast<std::uint64_t>(in.disp.value);
    std::string text = name_ == "lea" || name_ == "movabs" ? "" : size_keyword(each.size);
    if (!text.empty()) text += broadcast_count(each) != 0 ? " BCST " : " PTR ";
    text += segment(in);
    if (is_absolute(in)) return text + fmt::format("{:#x}", displacement);
    std::vector<std::string> terms;
    if (in.base != ZYDIS_REGISTER_NONE) terms.push_back(register_name(in.base));
    if (in.index != ZYDIS_REGISTER_NONE)
      terms.push_back(fmt::format("{}*{}", register_name(in.index), in.scale));
    text += "[" + join(terms, "+");
    if (in.disp.value < 0 && in.base != ZYDIS_REGISTER_RIP)
      text += signed_hex(in.disp.value);
    else if (in.disp.has_displacement)
      text += fmt::format("+{:#x}", displacement);
    return text + "]";
  }

  std::string masking() const {
    const auto& mask = instruction_.avx.mask;
    if (mask.reg == ZYDIS_REGISTER_NONE || mask.reg == ZYDIS_REGISTER_K0) return "";
    return fmt::format("{{{}}}{}", register_name(mask.reg), instruction_.raw.evex.z ? "{z}" : "");
  }

  void add_rounding(std::vector<std::string>& parts) const {
    constexpr const char* kModes[] = {"{sae}", "{rn-sae}", "{rd-sae}", "{ru-sae}", "{rz-sae}"};
    const ZydisRoundingMode mode = instruction_.avx.rounding.mode;
    if (parts.empty() || (mode == ZYDIS_ROUNDING_MODE_INVALID && !instruction_.avx.has_sae)) return;
    const auto end = parts.end() - (operands_.back()->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? 1 : 0);
    if (is_att_)
      parts.insert(end, kModes[mode]);
    else
      *(end - 1) += kModes[mode];
  }

  const Decoded& decoded_;
  const ZydisDecodedInstruction& instruction_;
  bool is_att_;
  const AddressNamer& namer_;
  std::string name_;
  std::vector<const ZydisDecodedOperand*> operands_;
};

}  // namespace

std::string format(const Decoded& decoded, DisassemblyFlavor flavor, const AddressNamer& namer) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  if (instruction.mnemonic == ZYDIS_MNEMONIC_NOP && instruction.opcode == 0x90 && instruction.length == 2)
    return flavor == DisassemblyFlavor::Att ? "xchg   %ax,%ax" : "xchg   ax,ax";
  return Formatter(decoded, flavor, namer).text();
}

}  // namespace lanedb::x86
