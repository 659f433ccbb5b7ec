#include "symbols/dwarf/expression.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>

#include "symbols/elf/byte_reader.h"

namespace lanedb::dwarf {
namespace {

std::optional<Op> without_operands(std::uint8_t code) {
  static constexpr std::pair<std::uint8_t, Op> kOperations[] = {
      {DW_OP_plus, Op::Add},
      {DW_OP_minus, Op::Subtract},
      {DW_OP_mul, Op::Multiply},
      {DW_OP_div, Op::Divide},
      {DW_OP_mod, Op::Modulo},
      {DW_OP_and, Op::And},
      {DW_OP_or, Op::Or},
      {DW_OP_xor, Op::Xor},
      {DW_OP_shl, Op::ShiftLeft},
      {DW_OP_shr, Op::ShiftRight},
      {DW_OP_shra, Op::ShiftRightSigned},
      {DW_OP_eq, Op::Equal},
      {DW_OP_ne, Op::NotEqual},
      {DW_OP_lt, Op::Less},
      {DW_OP_le, Op::LessEqual},
      {DW_OP_gt, Op::Greater},
      {DW_OP_ge, Op::GreaterEqual},
      {DW_OP_abs, Op::Abs},
      {DW_OP_neg, Op::Negate},
      {DW_OP_not, Op::Not},
      {DW_OP_dup, Op::Pick},
      {DW_OP_drop, Op::Drop},
      {DW_OP_swap, Op::Swap},
      {DW_OP_rot, Op::Rotate},
      {DW_OP_call_frame_cfa, Op::Cfa},
      {DW_OP_stack_value, Op::StackValue},
  };
  for (const auto& [known, op] : kOperations)
    if (known == code) return op;
  return std::nullopt;
}

// In a cubin, a register's number is its name, such as "%rd100". It is replaced before it is used.
bool is_ptx_name(std::uint64_t number) {
  while (number > 0xff) number >>= 8;
  return number == '%';
}

// Cut to fit, it would name another register or other bits, and so give a wrong value.
bool has_impossible_operand(const Operation& operation) {
  const Op op = operation.op;
  if (op == Op::Piece) return (operation.a | operation.b) >> 48 != 0;
  if (op == Op::Load) return operation.a == 0;
  return (op == Op::InRegister || op == Op::RegisterValue || op == Op::EntryValue) &&
         operation.a >> 32 != 0 && !is_ptx_name(operation.a);
}

class Lowering {
 public:
  Lowering(ByteView bytes, const ExpressionContext& context) : reader_(bytes), context_(context) {}

  LocationProgram run() {
    // For each DWARF operation, where it starts and the index of the first of ours that it became.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> starts;
    while (!reader_.at_end()) {
      starts.emplace_back(reader_.position(), program_.size());
      if (!lower(reader_.byte()) || reader_.failed()) return {Operation{}};
    }
    starts.emplace_back(reader_.position(), program_.size());
    for (Operation& operation : program_) {
      // A linker writes 0 or -1 for what it has discarded.
      if (operation.op == Op::ModuleAddress && operation.a + 1 <= 1) operation.op = Op::Unknown;
      if (has_impossible_operand(operation)) return {Operation{}};
      if (operation.op != Op::Jump && operation.op != Op::JumpIf) continue;
      const auto target =
          std::lower_bound(starts.begin(), starts.end(), std::pair(operation.a, std::uint64_t{0}));
      if (target == starts.end() || target->first != operation.a) return {Operation{}};
      operation.a = target->second;
    }
    return std::move(program_);
  }

 private:
  bool emit(Op op, std::uint64_t a = 0, std::uint64_t b = 0) {
    program_.push_back({op, a, b});
    return true;
  }

  bool with_bytes(ByteView bytes) {
    program_.back().bytes.assign(bytes.begin(), bytes.end());
    return true;
  }

  bool with_type() {
    const std::uint64_t offset = reader_.uleb();
    program_.back().type = offset != 0 ? context_.base_type(offset) : nullptr;
    return offset == 0 || program_.back().type;
  }

  template <typename T>
  bool constant() {
    return emit(Op::Constant, static_cast<std::uint64_t>(reader_.read<T>()));
  }

  bool jump(Op op) {
    const auto distance = reader_.read<std::int16_t>();
    return emit(op, reader_.position() + distance);
  }

  bool entry_value() {
    ByteReader inner(reader_.take(reader_.uleb()));
    const std::uint8_t code = inner.byte();
    if (code >= DW_OP_reg0 && code <= DW_OP_reg31) return emit(Op::EntryValue, code - DW_OP_reg0);
    if (code == DW_OP_regx) return emit(Op::EntryValue, inner.uleb());
    if (code == DW_OP_regval_type || code == DW_OP_GNU_regval_type) {
      emit(Op::EntryValue, inner.uleb());
      program_.back().type = context_.base_type(inner.uleb());
      return program_.back().type != nullptr;
    }
    if (code < DW_OP_breg0 || code > DW_OP_breg31 || inner.sleb() != 0) return emit(Op::Unknown);
    const std::uint8_t access = inner.byte();
    const bool is_load = access == DW_OP_deref || access == DW_OP_deref_size;
    return is_load ? emit(Op::EntryValue, code - DW_OP_breg0, 1) : emit(Op::Unknown);
  }

  bool lower(std::uint8_t code) {
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) return emit(Op::Constant, code - DW_OP_lit0);
    if (code >= DW_OP_reg0 && code <= DW_OP_reg31) return emit(Op::InRegister, code - DW_OP_reg0);
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
      return emit(Op::RegisterValue, code - DW_OP_breg0, reader_.sleb());
    switch (code) {
      case DW_OP_fbreg:
        return emit(Op::FrameBase, reader_.sleb());
      case DW_OP_addr:
        return emit(Op::ModuleAddress, reader_.number(8));
      case DW_OP_addrx:
      case DW_OP_GNU_addr_index:
        return emit(Op::ModuleAddress, context_.indexed_address(reader_.uleb()));
      case DW_OP_constx:
      case DW_OP_GNU_const_index:
        return emit(Op::Constant, context_.thread_local_offset(context_.indexed_address(reader_.uleb())));
      case DW_OP_const1u:
        return constant<std::uint8_t>();
      case DW_OP_const1s:
        return constant<std::int8_t>();
      case DW_OP_const2u:
        return constant<std::uint16_t>();
      case DW_OP_const2s:
        return constant<std::int16_t>();
      case DW_OP_const4u:
        return constant<std::uint32_t>();
      case DW_OP_const4s:
        return constant<std::int32_t>();
      case DW_OP_const8u:
      case DW_OP_const8s:
        return constant<std::uint64_t>();
      case DW_OP_constu:
        return emit(Op::Constant, reader_.uleb());
      case DW_OP_consts:
        return emit(Op::Constant, reader_.sleb());
      case DW_OP_plus_uconst:
        return emit(Op::Constant, reader_.uleb()) && emit(Op::Add);
      case DW_OP_regx:
        return emit(Op::InRegister, reader_.uleb());
      case DW_OP_bregx: {
        const std::uint64_t number = reader_.uleb();
        return emit(Op::RegisterValue, number, reader_.sleb());
      }
      case DW_OP_deref:
        return emit(Op::Load, 8);
      case DW_OP_deref_size:
        return emit(Op::Load, reader_.byte());
      case DW_OP_over:
        return emit(Op::Pick, 1);
      case DW_OP_pick:
        return emit(Op::Pick, reader_.byte());
      case DW_OP_skip:
        return jump(Op::Jump);
      case DW_OP_bra:
        return jump(Op::JumpIf);
      case DW_OP_piece:
        return emit(Op::Piece, std::min(reader_.uleb(), ~std::uint64_t{0} / 8) * 8);
      case DW_OP_bit_piece: {
        const std::uint64_t size = reader_.uleb();
        return emit(Op::Piece, size, reader_.uleb());
      }
      case DW_OP_implicit_value:
        return emit(Op::Literal) && with_bytes(reader_.take(reader_.uleb()));
      case DW_OP_nop:
      case DW_OP_GNU_uninit:
        return true;
      case DW_OP_form_tls_address:
      case DW_OP_GNU_push_tls_address:
        // Old compilers give the offset as if it were an address.
        if (!program_.empty() && program_.back().op == Op::ModuleAddress) program_.back().op = Op::Constant;
        return emit(Op::ThreadLocal);
      default:
        return lower_rare(code);
    }
  }

  bool lower_rare(std::uint8_t code) {
    switch (code) {
      case DW_OP_entry_value:
      case DW_OP_GNU_entry_value:
        return entry_value();
      case DW_OP_GNU_parameter_ref:
        return emit(Op::Parameter, context_.parameter_key(reader_.number(4)));
      case DW_OP_implicit_pointer:
      case DW_OP_GNU_implicit_pointer: {
        const std::uint64_t offset = reader_.number(context_.reference_size());
        emit(Op::ImplicitPointer, 0, reader_.sleb());
        program_.back().variable = context_.variable(offset);
        return true;
      }
      case DW_OP_const_type:
      case DW_OP_GNU_const_type:
        return emit(Op::Constant) && with_type() && with_bytes(reader_.take(reader_.byte()));
      case DW_OP_regval_type:
      case DW_OP_GNU_regval_type:
        return emit(Op::RegisterValue, reader_.uleb()) && with_type();
      case DW_OP_deref_type:
      case DW_OP_GNU_deref_type:
        return emit(Op::Load, reader_.byte()) && with_type();
      case DW_OP_convert:
      case DW_OP_GNU_convert:
        return emit(Op::Convert) && with_type();
      case DW_OP_reinterpret:
      case DW_OP_GNU_reinterpret:
        return emit(Op::Reinterpret) && with_type();
      default:
        const std::optional<Op> op = without_operands(code);
        return op && emit(*op);
    }
  }

  ByteReader reader_;
  const ExpressionContext& context_;
  LocationProgram program_;
};

}  // namespace

LocationProgram lower_expression(ByteView bytes, const ExpressionContext& context) {
  return Lowering(bytes, context).run();
}

}  // namespace lanedb::dwarf
