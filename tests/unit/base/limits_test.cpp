#include <gtest/gtest.h>

#include <thread>

#include "base/error.h"
#include "base/recursion.h"
#include "base/regex_size.h"

namespace lanedb {
namespace {

TEST(RegexSize, AllowsWhatPeopleWrite) {
  for (const char* pattern : {"^std::(vector|map)<.+>::[a-z_]{1,64}$", "([0-9]+,){1,100}",
                              "[[:alpha:]{]{9}[]+]+", "a\\{9\\}", "{", "[^", "[[:"})
    EXPECT_NO_THROW(check_regex_size(pattern, true)) << pattern;
  EXPECT_NO_THROW(check_regex_size("operator++(a{1000}{1000})", false));
}

TEST(RegexSize, RefusesWhatWouldExhaustTheLibrary) {
  for (const std::string& pattern : {std::string(101, '('), "a" + std::string(40, '+'),
                                     std::string("(a{200}[)]){200}"), std::string("a{200}*{,200}")})
    EXPECT_THROW(check_regex_size(pattern, true), Error) << pattern;
  EXPECT_THROW(check_regex_size("\\(a\\{200\\}\\)\\{200\\}", false), Error);
}

void recurse(std::size_t& depth) {
  check_stack("It");
  if (++depth != 0) recurse(depth);
  ++depth;
}

TEST(Recursion, IsStoppedOnAnyThread) {
  std::size_t depth = 0;
  std::thread([&] { EXPECT_THROW(recurse(depth), Error); }).join();
  EXPECT_GT(depth, 1000U);
}

}  // namespace
}  // namespace lanedb
