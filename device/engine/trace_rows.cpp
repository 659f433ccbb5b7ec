#include "device/engine/trace_rows.h"

namespace lanedb::engine::trace {
namespace {

using namespace x86;

template <unsigned size>
alignas(32) constexpr std::array<std::uint32_t, abi::max_width> lane_offsets = [] {
  std::array<std::uint32_t, abi::max_width> offsets{};
  for (unsigned lane = 0; lane < offsets.size(); ++lane) offsets[lane] = lane * size;
  return offsets;
}();

constexpr Register window_register = rcx;
constexpr Register row_register = rdx;  // a call's third argument

constexpr Memory in_window(std::size_t offset) {
  return {window_register, static_cast<std::int64_t>(offset)};
}

}  // namespace

RowAccess::RowAccess(const Operands& operands, Assembler& line, const Op& op, const Meaning& meaning)
    : operands_(operands),
      planes_(operands.planes()),
      line_(line),
      op_(op),
      form_(meaning.form),
      size_(meaning.size),
      low_(operands.input(op.a)),
      high_(operands.input(op.a, 1)) {}

bool RowAccess::is_likely() const {
  return (form_ == Form::Load || !op_.pattern.is_uniform) && size_ >= 4 && !op_.pattern.is_other &&
         high_.fact != Fact::of(abi::private_space >> 32);
}

void RowAccess::check_pattern(const std::uint8_t* otherwise) {
  const Vector first = planes_.apply(vpbroadcastd, planes_.read(low_, 0));
  line_.move(rdx, size_ == 4 ? &lane_offsets<4> : &lane_offsets<8>);
  planes_.test_active([&](unsigned chunk) {
    const Vector offsets = planes_.apply(vpsubd, planes_.read(low_, chunk), first);
    if (op_.pattern.is_uniform) return offsets;
    return planes_.apply(vpxor, offsets, planes_.load(vmovdqa_load, {rdx, std::int64_t{32} * chunk}));
  });
  line_.jump_if(Condition::NotEqual, otherwise);
}

void RowAccess::find_in(const Window* window, const std::uint8_t* otherwise) {
  const Plane origin = operands_.input(op_.origin);
  line_.move(window_register, window);
  planes_.test_active([&](unsigned chunk) {
    const auto difference = [&](const Plane& plane, std::size_t field) {
      const Vector found = planes_.read(plane, chunk);
      return planes_.apply(vpxor, found, planes_.load(vpbroadcastd, in_window(field)));
    };
    const Vector of_origins = difference(origin, offsetof(Window, origin));
    return planes_.apply(vpor, of_origins, difference(high_, offsetof(Window, high)));
  });
  line_.jump_if(Condition::NotEqual, otherwise);

  planes_.take_first_lane(row_register, planes_.read(low_, 0));
  line_.load(qword, rax, in_machine(offsetof(Machine, launch)));
  line_.apply(Arithmetic::Compare, qword, rax, in_window(offsetof(Window, launch)));
  line_.jump_if(Condition::NotEqual, otherwise);
  line_.apply(Arithmetic::Subtract, dword, row_register, in_window(offsetof(Window, lowest)));
  line_.apply(Arithmetic::Compare, dword, row_register, in_window(offsetof(Window, span)));
  line_.jump_if(Condition::Above, otherwise);
  line_.apply(Arithmetic::Add, qword, row_register, in_window(offsetof(Window, start)));
  if (!op_.pattern.is_local) return;
  line_.load(qword, rax, in_thread(offsetof(Thread, group)));
  line_.apply(Arithmetic::Add, qword, row_register, Memory{rax, offsetof(Group, local_memory)});
}

void RowAccess::carry_out() {
  if (form_ == Form::Load) return load();
  line_.move(rdi, machine_register);
  line_.move(rsi, &op_);
  line_.move(rax, reinterpret_cast<const void*>(row_writer(size_, operands_.width(), op_.pattern.is_local)));
  line_.call(rax);
}

void RowAccess::load() {
  const Plane low = operands_.output(op_.result);
  const Plane high = size_ == 8 ? operands_.output(op_.result, 1) : low;
  for (unsigned chunk = 0; chunk < planes_.chunks(); ++chunk) {
    const Memory eight{row_register, std::int64_t{8} * size_ * chunk};
    if (op_.pattern.is_uniform) {
      planes_.write(low, chunk, planes_.load(vpbroadcastd, {row_register, 0}));
      if (size_ == 8) planes_.write(high, chunk, planes_.load(vpbroadcastd, {row_register, 4}));
    } else if (size_ == 4) {
      planes_.write(low, chunk, planes_.load(vmovdqu_load, eight));
    } else {
      const Vector first = planes_.load(vmovdqu_load, eight);
      const Vector second = planes_.load(vmovdqu_load, eight + 32);
      planes_.write(low, chunk, planes_.swap_middle_quarters(planes_.apply(vshufps, first, second, 0x88)));
      planes_.write(high, chunk, planes_.swap_middle_quarters(planes_.apply(vshufps, first, second, 0xdd)));
    }
  }
  if (!op_.pattern.is_local && !op_.only_peeks) add_to_read_sum(low, high);
}

// As Chunks::add_to.
void RowAccess::add_to_read_sum(const Plane& low, const Plane& high) {
  const Memory place = in_machine(offsetof(Machine, read_sum) + offsetof(ReadSum, lanes));
  Vector sums = planes_.load(vmovdqa_load, place);
  for (unsigned plane = 0; plane < size_ / 4; ++plane)
    for (unsigned chunk = 0; chunk < planes_.chunks(); ++chunk) {
      const Vector upper = planes_.shift(Shift::Left, sums, ReadSum::rotation);
      const Vector turned =
          planes_.apply(vpor, upper, planes_.shift(Shift::Right, sums, 32 - ReadSum::rotation));
      sums = planes_.apply(vpaddd, turned, planes_.read(plane == 0 ? low : high, chunk));
    }
  planes_.store(place, sums);
}

}  // namespace lanedb::engine::trace
