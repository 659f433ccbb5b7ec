#include "device/builtins/builtins.h"

#include <gtest/gtest.h>
#include <spirv/unified1/OpenCL.std.h>

#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "device/builtins/half.h"
#include "device/builtins/printf.h"

namespace lanedb::builtins {
namespace {

constexpr Type float32{Kind::Float, 32};
constexpr Type int32{Kind::Integer, 32};
constexpr Type int64{Kind::Integer, 64};

TEST(Half, EveryValueSurvivesARoundTripInEveryMode) {
  for (unsigned bits = 0; bits < 0x10000; ++bits) {
    const float value = half_to_float(bits);
    if (std::isnan(value)) continue;
    for (const Rounding mode : {Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down})
      ASSERT_EQ(to_half(value, mode), bits);
  }
}

TEST(Half, ValuesBetweenNeighboursRoundAsAsked) {
  for (unsigned low = 0; low < 0x7bff; ++low) {
    const double middle = (double{half_to_float(low)} + half_to_float(low + 1)) / 2;
    ASSERT_EQ(to_half(middle), low + low % 2);
    ASSERT_EQ(to_half(std::nextafter(middle, 1e9)), low + 1);
    ASSERT_EQ(to_half(middle, Rounding::TowardZero), low);
    ASSERT_EQ(to_half(middle, Rounding::Up), low + 1);
    ASSERT_EQ(to_half(-middle, Rounding::Down), 0x8000 + low + 1);
  }
  EXPECT_EQ(to_half(1e-300, Rounding::Up), 1);
  EXPECT_EQ(to_half(1e300, Rounding::Down), 0x7bff);
}

TEST(Builtins, EveryComputingInstructionResolves) {
  const Type types[] = {float32, int32, int64, {Kind::Float, 32, 4}, {Kind::Integer, 32, 4}};
  for (std::uint32_t instruction = 0; instruction <= OpenCLLIB::UMad_hi; ++instruction) {
    const std::string_view name = name_of(instruction);
    bool resolves = false;
    for (const Type result : types)
      for (const Type first : types)
        for (const Type last : types)
          for (const std::vector<Type>& operands : {std::vector{first}, {first, last}, {first, first, last}})
            resolves |= resolve(instruction, result, operands).has_value();
    EXPECT_EQ(resolves, !name.empty() && !name.starts_with('v') && !name.starts_with("pr")) << name;
  }
}

TEST(Builtins, RefusesTypesThatDoNotFit) {
  EXPECT_FALSE(resolve(OpenCLLIB::Sqrt, int32, std::vector{int32}));
  EXPECT_FALSE(resolve(OpenCLLIB::Pow, float32, std::vector{float32}));
  EXPECT_FALSE(resolve(OpenCLLIB::Fabs, {Kind::Float, 32, 4}, std::vector{Type{Kind::Float, 32, 2}}));
}

TEST(Builtins, FindsMathByMangledName) {
  EXPECT_TRUE(resolve_symbol("_Z5ldexpfx", float32, std::vector{float32, int64}));
  EXPECT_TRUE(resolve_symbol("_Z5isnanf", int32, std::vector{float32}));
  EXPECT_FALSE(resolve_symbol("_Z4sinef", float32, std::vector{float32}));
  EXPECT_FALSE(resolve_symbol("_Z", float32, std::vector{float32}));
}

TEST(Builtins, WritesOnlyActiveLanesInBothPlanes) {
  const std::uint32_t minus_two[] = {~1U, ~1U, ~0U, ~0U};
  const std::uint32_t large[] = {0, 0, 1U << 30, 1U << 30};
  std::uint32_t result[] = {7, 7, 7, 7};
  const Function function = resolve(OpenCLLIB::SMul_hi, int64, std::vector{int64, int64}).value();
  function({.result = result, .arguments = {minus_two, large}, .width = 2, .mask = 0b10});
  EXPECT_EQ(std::vector(result, result + 4), (std::vector{7U, ~0U, 7U, ~0U}));
}

std::string printed(std::string_view format, const std::vector<PrintfArgument>& arguments,
                    std::size_t room = 64) {
  std::string text(room, 0);
  const StringReader strings{[](void*, std::uint64_t address) {
    return address == 1 ? std::optional<std::string_view>("text") : std::nullopt;
  }};
  const std::optional<std::size_t> length = format_printf(text, format, arguments, strings);
  return length ? text.substr(0, *length) : "refused";
}

TEST(Printf, FormatsScalarsAndVectors) {
  EXPECT_EQ(printed("%+05d|%hhu|%6.2s|", {{int32, {7}}, {int32, {0x1ff}}, {int64, {1}}}),
            "+0007|255|    te|");
  EXPECT_EQ(printed("%#v2hx %g", {{{Kind::Integer, 16, 2}, {10, 0xffff}},
                                  {float32, {std::bit_cast<std::uint32_t>(0.25F)}}}),
            "0xa,0xffff 0.25");
  EXPECT_EQ(printed("%9999d", {{int32, {1}}}, 4), "    ");
}

TEST(Printf, RefusesWhatItCannotPrint) {
  EXPECT_EQ(printed("%d", {}), "refused");
  EXPECT_EQ(printed("%n", {{int64, {1}}}), "refused");
  EXPECT_EQ(printed("%s", {{int64, {2}}}), "refused");
  EXPECT_EQ(printed("%v4d", {{int32, {2}}}), "refused");
}

}  // namespace
}  // namespace lanedb::builtins
