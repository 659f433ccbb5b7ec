#include "backends/linux/test_code.h"

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <map>

#include "backends/linux/assembler.h"
#include "base/error.h"

namespace lanedb::native {
namespace {

using predicate::Code;
using predicate::Index;
using predicate::Node;

// The frame, below the red zone. All nodes are computed in rax, with rcx, rdx, xmm0 and xmm1 to help.
constexpr std::int32_t kSavedFlags = 24, kSavedMxcsr = 32, kSavedXmm = 48, kScratch = TestCode::kSavedSize,
                       kFirstSlot = 96;
constexpr std::uint32_t kRedZone = 128;
// So that a guard page cannot be skipped.
constexpr std::uint32_t kLargestFrame = 4096;
constexpr std::size_t kLongestCode = 1 << 15;
constexpr std::uint32_t kMxcsrFlags = 0x3f, kDefaultMxcsr = 0x1f80;
constexpr std::uint64_t kSignFlag = 0x80, kOverflowFlag = 0x800, kLahfFlags = 0xd5;

constexpr std::int32_t saved(Gpr id) {
  return 8 * static_cast<std::int32_t>(id);
}

std::optional<Gpr> general_register(std::uint64_t dwarf) {
  constexpr std::array<std::uint8_t, 8> kFirstEight = {0, 2, 1, 3, 6, 7, 5, 4};
  if (dwarf > 15) return std::nullopt;
  return Gpr(dwarf < 8 ? kFirstEight.at(dwarf) : dwarf);
}

bool fits_32_bits(std::uint64_t number) {
  return static_cast<std::int64_t>(number) == static_cast<std::int32_t>(number);
}

bool computes_floats(const Node& node) {
  return (node.code >= Code::SignedToFloat && node.code <= Code::FloatToFloat) ||
         (node.code >= Code::FloatAdd && node.code <= Code::FloatLessEqual);
}

[[noreturn]] void refuse(std::string_view why) {
  throw Error(ErrorKind::Unsupported, "{}", why);
}

class Compiler : Assembler {
 public:
  Compiler(const Test& test, std::uint32_t frame_size) : test_(test) {
    result_.frame_size = frame_size;
    for (const Test::Clause& clause : test.clauses)
      result_.uses_floats |= std::any_of(clause.predicate.begin(), clause.predicate.end(), computes_floats);
  }

  TestCode run() {
    emit({0xcc, 0xcc});
    enter();
    if (test_.keeps_arguments) keep_arguments();
    for (const Test::Clause& clause : test_.clauses)
      test(clause, test_.counter && &clause == &test_.clauses.back());
    leave();
    result_.bytes = bytes();
    return result_;
  }

  std::uint32_t frame_needed() const { return (kRedZone + kFirstSlot + 8 * most_slots_ + 15) & ~15U; }

 private:
  void report_if(Condition condition) { jump_back(condition, 0); }

  void enter() {
    memory({0x8d}, Gpr::Rsp, Gpr::Rsp, -static_cast<std::int32_t>(result_.frame_size));
    for (const Gpr id : {Gpr::Rax, Gpr::Rcx, Gpr::Rdx}) store(id, Gpr::Rsp, saved(id));
    if (result_.uses_floats) {
      for (const int n : {0, 1}) memory({0x0f, 0x11}, Gpr(n), Gpr::Rsp, kSavedXmm + 16 * n, false);
      memory({0x0f, 0xae}, Gpr(3), Gpr::Rsp, kSavedMxcsr, false);  // stmxcsr
    }
    result_.registers_saved = size();
    emit({0x9f, 0x0f, 0x90, 0xc0});  // lahf; seto al: many times faster than pushf and popf
    store(Gpr::Rax, Gpr::Rsp, kSavedFlags);
    result_.flags_saved = size();
    if (!result_.uses_floats) return;
    // The program may flush denormals, round otherwise, or trap on exceptions.
    load(Gpr::Rax, Gpr::Rsp, kSavedMxcsr, 4);
    emit({0x83, 0xe0, static_cast<std::uint8_t>(~kMxcsrFlags), 0x3d});  // and eax, imm8; cmp eax, imm32
    emit32(kDefaultMxcsr);
    const Label is_default = jump(Condition::Equal);
    move(Gpr::Rax, kDefaultMxcsr);
    store(Gpr::Rax, Gpr::Rsp, kScratch);
    memory({0x0f, 0xae}, Gpr(2), Gpr::Rsp, kScratch, false);  // ldmxcsr
    bind(is_default);
  }

  void leave() {
    result_.way_out = size();
    if (result_.uses_floats) {
      memory({0x0f, 0xae}, Gpr(2), Gpr::Rsp, kSavedMxcsr, false);
      for (const int n : {0, 1}) memory({0x0f, 0x10}, Gpr(n), Gpr::Rsp, kSavedXmm + 16 * n, false);
    }
    load(Gpr::Rax, Gpr::Rsp, kSavedFlags);
    emit({0x04, 0x7f, 0x9e});  // add al, 127; sahf
    for (const Gpr id : {Gpr::Rax, Gpr::Rcx, Gpr::Rdx}) load(id, Gpr::Rsp, saved(id));
    memory({0x8d}, Gpr::Rsp, Gpr::Rsp, static_cast<std::int32_t>(result_.frame_size));
  }

  void test(const Test::Clause& clause, bool is_counted) {
    std::vector<Label> misses;
    if (clause.thread_pointer) {
      load_thread_pointer();
      move(Gpr::Rcx, *clause.thread_pointer);
      operate(0x39, Gpr::Rax, Gpr::Rcx);
      misses.push_back(jump(Condition::NotEqual));
    }
    if (!clause.predicate.empty()) {
      begin_predicate(clause.predicate);
      compute(static_cast<Index>(nodes_.size() - 1));
      operate(0x85, Gpr::Rax, Gpr::Rax);
      misses.push_back(jump(Condition::Equal));
    }
    if (is_counted) {
      move(Gpr::Rax, *test_.counter);
      emit({0xf0, 0x48, 0xff, 0x08});  // lock dec qword [rax]
      result_.after_count = size();
    }
    report_if(is_counted ? Condition::Sign : Condition::Always);
    for (const Label miss : misses) bind(miss);
  }

  // The ABI keeps it in the first word of the block that it points to.
  void load_thread_pointer() { emit({0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0}); }

  // Into rdx. A thread that has none is left to the debugger.
  void find_kept_record() {
    static_assert(sizeof(KeptRecord) == 1 << 6);
    load_thread_pointer();
    move(Gpr::Rdx, kKeptHashFactor);
    emit({0x48, 0x0f, 0xaf, 0xd0, 0x48, 0xc1, 0xea, 64 - kKeptIndexBits, 0x48, 0xc1, 0xe2,
          6});  // imul; shr; shl
    move(Gpr::Rcx, test_.kept_table);
    operate(0x01, Gpr::Rdx, Gpr::Rcx);
    memory({0x3b}, Gpr::Rax, Gpr::Rdx, 0);
    report_if(Condition::NotEqual);
  }

  void find_thread_number() {
    load_thread_pointer();
    operate(0x89, Gpr::Rdx, Gpr::Rax);
    std::vector<Label> found;
    for (const auto& [id, pointer] : test_.threads) {
      move(Gpr::Rax, raw(id));
      move(Gpr::Rcx, pointer);
      operate(0x39, Gpr::Rdx, Gpr::Rcx);
      found.push_back(jump(Condition::Equal));
    }
    report_if(Condition::Always);
    for (const Label each : found) bind(each);
  }

  static std::int32_t kept_offset(std::uint64_t index) {
    return static_cast<std::int32_t>(offsetof(KeptRecord, registers) + 8 * index);
  }

  void keep_arguments() {
    find_kept_record();
    for (std::size_t i = 0; i < x86::kKeptRegisters.size(); ++i) {
      read_whole(Gpr::Rax, raw(x86::kKeptRegisters.at(i)));
      store(Gpr::Rax, Gpr::Rdx, kept_offset(i));
    }
  }

  // The PC or a general register, as the program has it.
  void read_whole(Gpr into, std::uint64_t number) {
    const std::optional<Gpr> id = general_register(number);
    if (!id) return move(into, test_.pc);
    if (*id <= Gpr::Rdx) return load(into, Gpr::Rsp, saved(*id));
    if (*id == Gpr::Rsp) return memory({0x8d}, into, Gpr::Rsp, static_cast<std::int32_t>(result_.frame_size));
    operate(0x89, into, *id);
  }

  void read_register(const Node& node) {
    const std::uint64_t xmm = node.number - raw(x86::xmm(0)), kept = node.number - x86::kFirstKept;
    if (node.offset + node.size > (xmm < 16 ? 16 : 8))
      refuse("it reads part of a register that is not there");
    if (xmm < 16) {
      if (result_.uses_floats && xmm < 2)
        return load(Gpr::Rax, Gpr::Rsp, kSavedXmm + 16 * static_cast<std::int32_t>(xmm) + node.offset,
                    node.size);
      memory({0x0f, 0x11}, Gpr(xmm), Gpr::Rsp, kScratch, false);
      return load(Gpr::Rax, Gpr::Rsp, kScratch + node.offset, node.size);
    }
    if (kept < x86::kKeptRegisters.size()) {
      find_kept_record();
      return load(Gpr::Rax, Gpr::Rdx, kept_offset(kept) + node.offset, node.size);
    }
    if (node.number == raw(x86::kFsBase))
      load_thread_pointer();
    else if (node.number == raw(x86::kThreadNumber))
      find_thread_number();
    else if (node.number <= raw(x86::kRip))
      read_whole(Gpr::Rax, node.number);
    else
      refuse("it reads a register that compiled conditions do not cover");
    if (node.offset != 0) emit({0x48, 0xc1, 0xe8, static_cast<std::uint8_t>(8 * node.offset)});  // shr
    extend(node.size, false);
  }

  void begin_predicate(predicate::PredicateView nodes) {
    if (!is_valid(nodes)) refuse("it is malformed");
    nodes_ = nodes;
    uses_.assign(nodes.size(), 0);
    for (const Node& node : nodes) {
      const std::array operands = {node.a, node.b, node.c};
      for (int i = 0; i < operand_count(node.code); ++i) ++uses_[operands.at(i)];
    }
    slots_.clear();
    is_stored_.reset();
  }

  std::int32_t slot_of(Index index) {
    const std::uint32_t number = slots_.try_emplace(index, slots_.size()).first->second;
    most_slots_ = std::max(most_slots_, number + 1);
    return kFirstSlot + 8 * static_cast<std::int32_t>(number);
  }

  bool is_general(const Node& node) const {
    return node.code == Code::Register && node.size == 8 && node.offset == 0 && general_register(node.number);
  }

  // Whether fetch() can have it without touching another register.
  bool is_at_hand(Index index) const {
    return is_stored_[index] || nodes_[index].code == Code::Constant || is_general(nodes_[index]);
  }

  void fetch(Gpr into, Index index) {
    const Node& node = nodes_[index];
    if (node.code == Code::Constant) return move(into, node.number);
    if (is_general(node)) return read_whole(into, node.number);
    load(into, Gpr::Rsp, slot_of(index));
  }

  void keep(Index index) {
    if (is_at_hand(index)) return;
    store(Gpr::Rax, Gpr::Rsp, slot_of(index));
    is_stored_[index] = true;
  }

  void compute(Index index) {
    if (is_at_hand(index)) return fetch(Gpr::Rax, index);
    if (size() > kLongestCode) refuse("it is too long");
    const Node& node = nodes_[index];
    if (node.code == Code::Select) {
      choose(node);
    } else if (node.code == Code::Load) {
      read_memory(node);
    } else if (operand_count(node.code) == 2) {
      compute_operands(node);
      node.code < Code::FloatAdd ? combine_integers(node.code) : combine_floats(node);
    } else if (operand_count(node.code) == 1) {
      compute(node.a);
      convert(node);
    } else if (node.code == Code::Register) {
      read_register(node);
    } else {
      report_if(Condition::Always);
    }
    if (uses_[index] > 1) keep(index);
  }

  // Into rax and rcx.
  void compute_operands(const Node& node) {
    if (!is_at_hand(node.b)) {
      compute(node.b);
      keep(node.b);
    }
    compute(node.a);
    fetch(Gpr::Rcx, node.b);
  }

  void choose(const Node& node) {
    compute(node.a);
    operate(0x85, Gpr::Rax, Gpr::Rax);
    if (nodes_[node.c].code == Code::Fail) {
      report_if(Condition::Equal);
      return compute(node.b);
    }
    const Label otherwise = jump(Condition::Equal);
    const auto before = is_stored_;
    compute(node.b);
    const auto in_first = std::exchange(is_stored_, before);
    const Label done = jump(Condition::Always);
    bind(otherwise);
    compute(node.c);
    bind(done);
    is_stored_ &= in_first;
  }

  void read_memory(const Node& node) {
    if (node.space != Space::Generic) return report_if(Condition::Always);
    const Node& base = nodes_[node.a];
    const Gpr id = is_general(base) ? *general_register(base.number) : Gpr::Rax;
    const std::uint64_t direct = node.number + (id == Gpr::Rsp ? result_.frame_size : 0);
    if (id > Gpr::Rdx && fits_32_bits(direct))
      return load(Gpr::Rax, id, static_cast<std::int32_t>(direct), node.size);
    compute(node.a);
    if (fits_32_bits(node.number))
      return load(Gpr::Rax, Gpr::Rax, static_cast<std::int32_t>(node.number), node.size);
    move(Gpr::Rcx, node.number);
    operate(0x01, Gpr::Rax, Gpr::Rcx);
    load(Gpr::Rax, Gpr::Rax, 0, node.size);
  }

  // OPCODE xmm0, xmm`other`, on one float of `size` bytes.
  void scalar(std::uint8_t opcode, unsigned size, std::uint8_t other = 0) {
    emit({scalar_prefix(size), 0x0f, opcode, static_cast<std::uint8_t>(0xc0 + other)});
  }
  static std::uint8_t scalar_prefix(unsigned size) { return size == 4 ? 0xf3 : 0xf2; }
  void to_xmm0() { emit({0x66, 0x48, 0x0f, 0x6e, 0xc0}); }
  void from_xmm0(unsigned size) {
    emit({0x66, 0x48, 0x0f, 0x7e, 0xc0});
    extend(size, false);
  }
  void signed_to_xmm0(unsigned size) {
    emit({0x0f, 0x57, 0xc0, scalar_prefix(size), 0x48, 0x0f, 0x2a, 0xc0});
  }

  void unsigned_to_xmm0(unsigned size) {
    operate(0x85, Gpr::Rax, Gpr::Rax);
    const Label is_large = jump(Condition::Sign);
    signed_to_xmm0(size);
    const Label done = jump(Condition::Always);
    bind(is_large);
    // Halved, with the lost bit kept for the rounding, and doubled again.
    emit({0x89, 0xc1, 0x83, 0xe1, 0x01, 0x48, 0xd1, 0xe8, 0x48, 0x09, 0xc8});
    signed_to_xmm0(size);
    scalar(0x58, size);
    bind(done);
  }

  void convert(const Node& node) {
    if (node.code <= Code::ZeroExtend) return extend(node.size, node.code == Code::SignExtend);
    if (node.code == Code::FloatToSigned) {
      to_xmm0();
      // What does not fit gives the lowest number, which is the only one that overflows here.
      emit({scalar_prefix(node.size), 0x48, 0x0f, 0x2c, 0xc0, 0x48, 0x83, 0xf8, 0x01});
      return report_if(Condition::Overflow);
    }
    if (node.code == Code::FloatToFloat) {
      to_xmm0();
      scalar(0x5a, 12 - node.size);
    } else {
      node.code == Code::SignedToFloat ? signed_to_xmm0(node.size) : unsigned_to_xmm0(node.size);
    }
    from_xmm0(node.size);
  }

  void divide(Code code) {
    operate(0x85, Gpr::Rcx, Gpr::Rcx);
    report_if(Condition::Equal);
    emit({0x48, 0x89, 0xc2, 0x48, 0x09, 0xca, 0x48, 0xc1, 0xea, 32});  // rdx = (rax | rcx) >> 32
    const Label is_wide = jump(Condition::NotEqual);
    emit({0xf7, 0xf1});  // div ecx, which is several times faster on many processors
    std::vector<Label> done = {jump(Condition::Always)};
    bind(is_wide);
    if (code == Code::DivideSigned || code == Code::RemainderSigned) {
      emit({0x48, 0x83, 0xf9, 0xff});  // cmp rcx, -1
      const Label is_ordinary = jump(Condition::NotEqual);
      emit({0x48, 0xf7, 0xd8, 0x31, 0xd2});  // neg rax; xor edx, edx
      done.push_back(jump(Condition::Always));
      bind(is_ordinary);
      emit({0x48, 0x99, 0x48, 0xf7, 0xf9});  // cqo; idiv rcx
    } else {
      emit({0x31, 0xd2, 0x48, 0xf7, 0xf1});  // xor edx, edx; div rcx
    }
    for (const Label each : done) bind(each);
    if (code >= Code::RemainderSigned) operate(0x89, Gpr::Rax, Gpr::Rdx);
  }

  void combine_integers(Code code) {
    const auto place = [code](Code first) { return static_cast<std::size_t>(raw(code) - raw(first)); };
    if (code >= Code::Equal) {
      constexpr std::array<std::uint8_t, 6> kSetIf = {0x94, 0x95, 0x9c, 0x92, 0x9e, 0x96};
      operate(0x39, Gpr::Rax, Gpr::Rcx);
      emit({0x0f, kSetIf.at(place(Code::Equal)), 0xc0});
      extend(1, false);
    } else if (code >= Code::ShiftLeft) {
      constexpr std::array<std::uint8_t, 3> kShifts = {0xe0, 0xf8, 0xe8};
      emit({0x48, 0xd3, kShifts.at(place(Code::ShiftLeft))});
    } else if (code >= Code::And) {
      constexpr std::array<std::uint8_t, 3> kBitwise = {0x21, 0x09, 0x31};
      operate(kBitwise.at(place(Code::And)), Gpr::Rax, Gpr::Rcx);
    } else if (code >= Code::DivideSigned) {
      divide(code);
    } else if (code == Code::Multiply) {
      emit({0x48, 0x0f, 0xaf, 0xc1});
    } else {
      operate(code == Code::Add ? 0x01 : 0x29, Gpr::Rax, Gpr::Rcx);
    }
  }

  void combine_floats(const Node& node) {
    to_xmm0();
    emit({0x66, 0x48, 0x0f, 0x6e, 0xc9});  // movq xmm1, rcx
    if (node.code < Code::FloatEqual) {
      constexpr std::array<std::uint8_t, 4> kArithmetic = {0x58, 0x5c, 0x59, 0x5e};
      scalar(kArithmetic.at(raw(node.code) - raw(Code::FloatAdd)), node.size, 1);
      return from_xmm0(node.size);
    }
    scalar(0xc2, node.size, 1);
    emit({static_cast<std::uint8_t>(raw(node.code) - raw(Code::FloatEqual))});
    from_xmm0(8);
    emit({0x83, 0xe0, 0x01});  // and eax, 1
  }

  const Test& test_;
  TestCode result_;
  predicate::PredicateView nodes_;
  std::vector<int> uses_;
  std::map<Index, std::uint32_t> slots_;
  std::bitset<predicate::kMaxNodes> is_stored_;  // on every way to here
  std::uint32_t most_slots_ = 0;
};

}  // namespace

TestCode compile(const Test& test) {
  Compiler trial(test, 0);
  trial.run();
  if (trial.frame_needed() > kLargestFrame) refuse("it is too long");
  return Compiler(test, trial.frame_needed()).run();
}

bool TestCode::unwind(std::uint32_t offset, Tracee& tracee, ByteView frame) const {
  if (offset == kEntry) return false;
  GeneralRegisters& registers = tracee.edit_registers();
  const bool is_settled =
      after_count && (offset == *after_count ? (registers.eflags & kSignFlag) == 0 : offset > *after_count);
  registers.rsp += frame_size;
  if (offset < kEntry) offset = flags_saved;
  if (offset < registers_saved) return false;

  const auto word = [&](std::int32_t at) {
    return load<std::uint64_t>(frame.subspan(static_cast<std::size_t>(at)));
  };
  registers.rax = word(saved(Gpr::Rax));
  registers.rcx = word(saved(Gpr::Rcx));
  registers.rdx = word(saved(Gpr::Rdx));
  if (offset < flags_saved) return false;
  const std::uint64_t flags = word(kSavedFlags);
  registers.eflags = (registers.eflags & ~(kLahfFlags | kOverflowFlag)) | (flags >> 8 & kLahfFlags) |
                     ((flags & 1) != 0 ? kOverflowFlag : 0);
  if (uses_floats) {
    Bytes area = tracee.extended_registers();
    for (const unsigned n : {0, 1}) write_extended(area, x86::xmm(n), frame.subspan(kSavedXmm + 16 * n, 16));
    write_extended(area, x86::kMxcsr, frame.subspan(kSavedMxcsr, 4));
    tracee.set_extended_registers(std::move(area));
  }
  return is_settled;
}

}  // namespace lanedb::native
