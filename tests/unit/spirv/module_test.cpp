#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "spirv/types.h"

namespace lanedb::spirv {
namespace {

class Words {
 public:
  Words& add(Opcode opcode, std::vector<Word> operands) {
    words.push_back(static_cast<Word>(operands.size() + 1) << 16 | static_cast<Word>(opcode));
    words.insert(words.end(), operands.begin(), operands.end());
    return *this;
  }
  Module read() const {
    return Module({reinterpret_cast<const std::uint8_t*>(words.data()), 4 * words.size()});
  }

  std::vector<Word> words = {spv::MagicNumber, 0x10400, 0, 40, 0};
};

// struct { char; float3; long[2]; } as 7, the same packed as 8, and an empty function 11 named "k".
Words sample() {
  Words module;
  module.add(Opcode::OpEntryPoint, {6, 11, 'k'})
      .add(Opcode::OpName, {11, 'k'})
      .add(Opcode::OpDecorate, {8, static_cast<Word>(spv::Decoration::CPacked)})
      .add(Opcode::OpTypeInt, {1, 8, 0})
      .add(Opcode::OpTypeInt, {2, 64, 0})
      .add(Opcode::OpTypeFloat, {3, 32})
      .add(Opcode::OpTypeVector, {4, 3, 3})
      .add(Opcode::OpConstant, {2, 5, 2, 0})
      .add(Opcode::OpTypeArray, {6, 2, 5})
      .add(Opcode::OpTypeStruct, {7, 1, 4, 6})
      .add(Opcode::OpTypeStruct, {8, 1, 4, 6})
      .add(Opcode::OpTypeVoid, {9})
      .add(Opcode::OpTypeFunction, {10, 9})
      .add(Opcode::OpFunction, {9, 11, 0, 10})
      .add(Opcode::OpLabel, {12})
      .add(Opcode::OpReturn, {})
      .add(Opcode::OpFunctionEnd, {});
  return module;
}

std::vector<std::uint64_t> offsets(const Type& type) {
  std::vector<std::uint64_t> found;
  for (const Type::Member& scalar : type.scalars()) found.push_back(scalar.offset);
  return found;
}

TEST(Module, FindsEntryPointsNamesAndFunctions) {
  const Module module = sample().read();
  ASSERT_EQ(module.entry_points().size(), 1U);
  EXPECT_EQ(module.entry_points()[0].name, "k");
  EXPECT_EQ(module.name(11), "k");
  EXPECT_EQ(module.constant(5), 2U);
  EXPECT_EQ(module.function_at(module.definition(12).offset()), module.function(11));
  EXPECT_EQ(module.function(12), nullptr);
}

TEST(Module, ReadsTheOtherByteOrder) {
  Words swapped = sample();
  for (Word& word : swapped.words) word = __builtin_bswap32(word);
  EXPECT_EQ(swapped.read().name(11), "k");
}

TEST(Module, ToleratesAnUnknownOpcode) {
  EXPECT_EQ(sample().add(Opcode{9999}, {1, 2}).read().functions().size(), 1U);
  EXPECT_EQ(opcode_name(Opcode{9999}), "opcode 9999");
  EXPECT_EQ(opcode_name(Opcode::OpIAdd), "OpIAdd");
}

TEST(Types, FollowOpenClsLayout) {
  const Module module = sample().read();
  Types types(module);
  EXPECT_EQ(types.get(7).size, 48U);
  EXPECT_EQ(offsets(types.get(7)), (std::vector<std::uint64_t>{0, 16, 20, 24, 32, 40}));
  EXPECT_EQ(types.get(8).size, 33U);
  EXPECT_EQ(offsets(types.get(8)), (std::vector<std::uint64_t>{0, 1, 5, 9, 17, 25}));
}

TEST(Types, RefuseOneThatContainsItself) {
  const Module module = sample().add(Opcode::OpTypeStruct, {20, 20}).read();
  EXPECT_THROW(Types(module).get(20), Error);
}

TEST(Module, DamageGivesOnlyErrors) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    Words damaged = sample();
    damaged.words[random() % damaged.words.size()] ^= 1U << random() % 20;
    if (round % 4 == 0) damaged.words.resize(random() % damaged.words.size());
    try {
      const Module module = damaged.read();
      Types types(module);
      for (const Id id : {7, 8}) types.get(id).scalars();
      module.parameters(11);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace lanedb::spirv
