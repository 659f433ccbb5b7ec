#include "stack/machine.h"

#include <gtest/gtest.h>

#include <random>

#include "stack/frame_id.h"
#include "symbols/type.h"

namespace lanedb {
namespace {

// Memory holds its own addresses, and register 1 alone is known.
class World final : public MachineEnvironment {
 public:
  Bytes read_memory(Address address, std::size_t size) const override {
    Bytes bytes = bytes_of(address.offset);
    bytes.resize(size);
    return bytes;
  }
  std::optional<Bytes> read_register(Register id) const override {
    return raw(id) == 1 ? std::optional(bytes_of(1.5)) : std::nullopt;
  }
  std::uint64_t bias() const override { return 0x1000; }
  std::optional<Address> frame_address(std::uint64_t offset) const override {
    return Address{Space::Private, offset};
  }
};

std::optional<std::int64_t> number(const LocationProgram& program) {
  const std::optional<MachineValue> value = compute(program, World());
  return value ? std::optional<std::int64_t>(value->word()) : std::nullopt;
}

Operation constant(std::int64_t value) {
  return {Op::Constant, static_cast<std::uint64_t>(value)};
}

TEST(Machine, FollowsDwarfsRulesForSigns) {
  EXPECT_EQ(number({constant(-7), constant(2), {Op::Divide}}), -3);
  EXPECT_EQ(number({constant(-1), constant(10), {Op::Modulo}}), 5);
  EXPECT_EQ(number({constant(-1), constant(0), {Op::Less}}), 1);
  EXPECT_EQ(number({constant(-8), constant(200), {Op::ShiftRightSigned}}), -1);
  EXPECT_EQ(number({constant(0xff), {.op = Op::Convert, .type = &integer_type(1, true)}, {Op::Convert}}), -1);
  EXPECT_EQ(number({constant(1), constant(2), constant(3), {Op::Rotate}, {Op::Drop}, {Op::Drop}}), 3);
}

TEST(Machine, ComputesWithFloats) {
  const Operation held{.op = Op::RegisterValue, .a = 1, .type = &builtin_type(BuiltinType::Double)};
  EXPECT_EQ(
      number({held, held, {Op::Add}, {Op::Negate}, {.op = Op::Convert, .type = &integer_type(8, true)}}), -3);
}

TEST(Machine, KeepsAnAddressInItsSpace) {
  EXPECT_EQ(compute({constant(4), {Op::FrameBase, 8}, {Op::Add}}, World()).value().address(),
            (Address{Space::Private, 12}));
  EXPECT_EQ(compute({{Op::FrameBase, 8}, {Op::Load, 8}}, World()).value().address(), generic_address(8));
  EXPECT_EQ(number({{Op::ModuleAddress, 0x234}, {Op::Load, 1}}), 0x34);
}

TEST(Machine, GivesNothingInsteadOfAGuess) {
  EXPECT_FALSE(number({{Op::RegisterValue, 2}}));
  EXPECT_FALSE(number({constant(1), constant(0), {Op::Divide}}));
  EXPECT_FALSE(number({constant(1), {Op::Add}}));
  EXPECT_FALSE(number({constant(1), constant(1), {Op::Unknown}}));
  EXPECT_FALSE(number({constant(1), {Op::Jump, 0}}));
  EXPECT_FALSE(run_machine({constant(1), {Op::Jump, 4}, {Op::Piece, 8}, constant(2)}, 0, 2, World()));
}

TEST(Machine, SurvivesRandomPrograms) {
  std::mt19937_64 random(1);
  const Type* types[] = {nullptr, &integer_type(16, true), &builtin_type(BuiltinType::Float),
                         &builtin_type(BuiltinType::LongDouble)};
  int answered = 0;
  for (int round = 0; round < 20000; ++round) {
    LocationProgram program{constant(static_cast<std::int64_t>(random())), constant(-1)};
    for (int i = 0; i < 3; ++i)
      program.push_back({static_cast<Op>(random() % (raw(Op::Unknown) + 1)), 3 + random() % 30, random(),
                         types[random() % 4]});
    answered += number(program) ? 1 : 0;
  }
  EXPECT_GT(answered, 1000);
}

TEST(FrameId, OrdersByStackAndThenByInlining) {
  EXPECT_TRUE((FrameId{90, 1}.is_inner_than({100, 1, 2})));
  EXPECT_TRUE((FrameId{100, 1, 1}.is_inner_than({100, 1})));
  EXPECT_FALSE((FrameId{100, 2}.is_inner_than({100, 1})));
}

}  // namespace
}  // namespace lanedb
