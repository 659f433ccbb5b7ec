// The first threads of a launch are interpreted and the later ones run as traces. Here all compute the same.
#include <fmt/format.h>
#include <gtest/gtest.h>

// Vectors are passed only to functions that are always inlined.
#pragma GCC diagnostic ignored "-Wpsabi"

#include "device/engine/replay.h"
#include "device/engine/vectors.h"
#include "tests/unit/engine/assembly.h"

namespace lanedb::engine {
namespace {

constexpr unsigned period_in_threads = 2;

// Adds instructions to a kernel, and mixes each result into its output.
class Mixer {
 public:
  explicit Mixer(unsigned width) : width_(width) {
    text_ = fmt::format("%lane = OpUMod %u64 %wide_id %{}l\n", period_in_threads * width);
    total_ = "%0l";
  }

  std::string add(std::string_view type, std::string_view opcode, std::string_view operands) {
    std::string name = fmt::format("%v{}", count_++);
    text_ += fmt::format("{} = Op{} {} {}\n", name, opcode, type, operands);
    return name;
  }

  // Of all sizes, with either sign.
  std::string random(std::uint64_t seed, unsigned bits) {
    const std::string spread = add("%u64", "IMul", fmt::format("%lane %{}l", seed * 0x9e3779b97f4a7c15));
    const std::string count = add("%u64", "IMul", fmt::format("%lane %{}l", 2 * seed + 5));
    std::string wide =
        add("%u64", "ShiftRightArithmetic", spread + ' ' + add("%u64", "UMod", count + " %64l"));
    return bits == 64 ? wide : add("%u32", "UConvert", wide);
  }

  void mix(std::string_view type, std::string_view opcode, std::string_view operands) {
    std::string value = add(type, opcode, operands);
    if (type == "%bool") value = add("%u64", "Select", value + " %1l %2l");
    if (type == "%f64") value = add("%u64", "Bitcast", value);
    if (type == "%f32") value = add("%u32", "Bitcast", value);
    if (type.ends_with("32")) value = add("%u64", "UConvert", value);
    total_ = add("%u64", "IAdd", add("%u64", "IMul", total_ + " %1099511628211l") + ' ' + value);
  }

  void expect_all_threads_to_agree(unsigned group_size) {
    const std::string high = add("%u64", "ShiftRightLogical", total_ + " %32l");
    const std::string folded = add("%u64", "BitwiseXor", total_ + ' ' + high);
    const std::uint64_t period = std::uint64_t{period_in_threads} * width_;
    const Outcome outcome = run_kernel({.body = text_ + "%result = OpUConvert %u32 " + folded,
                                        .declarations = "%std = OpExtInstImport \"OpenCL.std\"",
                                        .width = width_,
                                        .items = 16 * period,
                                        .group_size = group_size});
    ASSERT_EQ(outcome.result.message, "");
    EXPECT_NE(outcome.out[1], outcome.out[2]);
    for (std::size_t item = period; item < outcome.out.size(); ++item)
      ASSERT_EQ(outcome.out[item], outcome.out[item % period]) << "work-item " << item;
  }

 private:
  unsigned width_;
  unsigned count_ = 0;
  std::string text_;
  std::string total_;
};

void mix_integers(Mixer& mixer, unsigned bits) {
  const std::string type = fmt::format("%u{}", bits);
  const std::string a = mixer.random(1, bits);
  std::vector<std::string> others = {mixer.random(2, bits), a};
  for (const std::uint64_t number : {0u, 1u, 2u, 3u, 7u, 31u, 32u, 33u, 64u, 1000u, 0x7fffffffu, 0xfffffffeu})
    others.push_back(fmt::format("%{}{}", number, bits == 64 ? "l" : ""));
  for (const std::string& b : others) {
    for (const char* opcode :
         {"IAdd", "ISub", "IMul", "UDiv", "SDiv", "UMod", "SRem", "BitwiseAnd", "BitwiseOr", "BitwiseXor",
          "ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic"})
      mixer.mix(type, opcode, a + ' ' + b);
    for (const char* opcode :
         {"IEqual", "INotEqual", "ULessThan", "SLessThan", "ULessThanEqual", "SLessThanEqual", "UGreaterThan",
          "SGreaterThan", "UGreaterThanEqual", "SGreaterThanEqual"})
      mixer.mix("%bool", opcode, a + ' ' + b);
  }
  for (const char* name : {"s_min", "u_min", "s_max", "u_max"})
    mixer.mix(type, "ExtInst", fmt::format("%std {} {} {}", name, a, others[0]));
  for (const char* narrow : {"%u8", "%u16"}) mixer.mix("%u64", "SConvert", mixer.add(narrow, "UConvert", a));
}

void mix_floats(Mixer& mixer, unsigned bits) {
  const std::string type = fmt::format("%f{}", bits);
  const auto random = [&](int seed) { return mixer.add(type, "ConvertSToF", mixer.random(seed, 32)); };
  const std::string a = random(3);
  const std::string both = a + ' ' + random(4);
  for (const char* opcode : {"FAdd", "FSub", "FMul", "FDiv"}) mixer.mix(type, opcode, both);
  for (const char* opcode : {"FOrdEqual", "FUnordNotEqual", "FOrdLessThan", "FOrdLessThanEqual",
                             "FOrdGreaterThan", "FOrdGreaterThanEqual"})
    for (const std::string& operands : {both, a + ' ' + a}) mixer.mix("%bool", opcode, operands);
  mixer.mix(type, "ExtInst", fmt::format("%std fma {} {}", both, random(5)));
  mixer.mix(type, "ExtInst", "%std sqrt " + mixer.add(type, "ExtInst", "%std fabs " + a));
}

TEST(Traces, ComputeWhatTheInterpreterDoes) {
  for (const unsigned width : simd_widths)
    for (const unsigned group_size : {width, width / 2}) {
      SCOPED_TRACE(fmt::format("{} of {} lanes", group_size, width));
      Mixer mixer(width);
      for (const unsigned bits : {32, 64}) {
        mix_integers(mixer, bits);
        mix_floats(mixer, bits);
      }
      mixer.expect_all_threads_to_agree(group_size);
    }
}

TEST(ReadSum, ChangesWithTheSignsOfAnyTwoNumbersOrOfAll) {
  const auto digest_with = [](std::uint32_t negative) {
    Machine machine{.width = 16};
    set_active(machine, 0xffff);
    std::array<Chunk, 2> plane{};
    for (unsigned lane = 0; lane < 16; ++lane)
      plane[lane / 8].lanes[lane % 8] = 0x3f800000 | (negative >> lane) << 31;
    Chunks(machine).add_to(machine.read_sum, as_chunks(plane.data()), 1);
    return digest(machine.read_sum);
  };
  EXPECT_NE(digest_with(0xffff), digest_with(0));
  for (unsigned first = 0; first < 16; ++first)
    for (unsigned second = 0; second <= first; ++second)
      EXPECT_NE(digest_with(1u << first | 1u << second), digest_with(0)) << first << ' ' << second;
}

}  // namespace
}  // namespace lanedb::engine
