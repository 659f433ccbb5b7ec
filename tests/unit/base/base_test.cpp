#include <gtest/gtest.h>

#include "base/lanes.h"
#include "base/text.h"

namespace lanedb {
namespace {

TEST(Lanes, FormatsRangesAndTheSelectedLane) {
  EXPECT_EQ(format_lanes(LaneMask::only(4)), "4");
  EXPECT_EQ(format_lanes(LaneMask::first(8)), "[0-7]");
  EXPECT_EQ(format_lanes(LaneMask(0x55)), "[0 2 4 6]");
  EXPECT_EQ(format_lanes(LaneMask::first(8), 2), "[0-1 *2 3-7]");
  EXPECT_EQ(format_lanes(LaneMask::first(64), 0), "[*0 1-63]");
}

TEST(Text, ParsesOnlyWholeNumbers) {
  EXPECT_EQ(parse_integer("-12"), -12);
  EXPECT_EQ(parse_integer("0x1f"), 31);
  EXPECT_EQ(parse_integer("12x"), std::nullopt);
  EXPECT_EQ(parse_integer(""), std::nullopt);
}

TEST(Text, TakesWords) {
  std::string_view text = "  break\tmain if x ";
  EXPECT_EQ(take_word(text), "break");
  EXPECT_EQ(text, "main if x");
  EXPECT_EQ(trim(" \t"), "");
}

}  // namespace
}  // namespace lanedb
