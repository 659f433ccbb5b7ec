#include "symbols/names.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "symbols/location_spec.h"
#include "symbols/type.h"

namespace lanedb {
namespace {

TEST(Names, SplitOnlyOutsideBrackets) {
  EXPECT_EQ(split_scopes("a::B<c::d, (1 > 2)>::operator<"),
            (std::vector<std::string_view>{"a", "B<c::d, (1 > 2)>", "operator<"}));
  EXPECT_EQ(last_component("f(x::y)::{lambda(int)#1}::operator()"), "operator()");
  EXPECT_EQ(last_component("A::operator std::string"), "operator std::string");
  EXPECT_EQ(identifier_of("operator< <int>"), "operator<");
  EXPECT_EQ(identifier_of("operator<<int>"), "operator<");
  EXPECT_EQ(index_key("A::operator =="), "operator==");
}

TEST(Names, LoseTheirResultAndParameters) {
  const auto parts = [](std::string_view text) {
    const FunctionName name = split_function_name(text);
    return fmt::format("{}|{}", name.qualified, name.parameters);
  };
  EXPECT_EQ(parts("unsigned long ns::f<int, char>(int) const &"), "ns::f<int, char>|(int) const &");
  EXPECT_EQ(parts("void (anonymous namespace)::g<int>()"), "(anonymous namespace)::g<int>|()");
  EXPECT_EQ(parts("A::f() const::{lambda()#1}::operator()() const"),
            "A::f() const::{lambda()#1}::operator()|() const");
  EXPECT_EQ(parts("operator new[](unsigned long)"), "operator new[]|(unsigned long)");
  EXPECT_EQ(parts("f(int) [clone .cold]"), "f|(int)");
}

TEST(Names, HaveOneSpelling) {
  EXPECT_EQ(standard_spelling("A<long unsigned int,const char *, B<short int>>"),
            "A<unsigned long, char const*, B<short> >");
  EXPECT_EQ(standard_spelling("F<void(const std::vector<int>&)>"), "F<void (std::vector<int> const&)>");
  EXPECT_EQ(canonical_name("array<unsigned, 3UL >"), canonical_name("array<unsigned int, 3>"));
  EXPECT_NE(canonical_name("A<const int*>"), canonical_name("A<int* const>"));
}

TEST(Names, MatchFromTheRight) {
  EXPECT_TRUE(function_name_matches("a::B<int>::f[abi:v2]", "B::f"));
  EXPECT_TRUE(function_name_matches("a::f[abi:v2][abi:x]", "f[abi:v2]"));
  EXPECT_TRUE(function_name_matches("(anonymous namespace)::f", "::f"));
  EXPECT_FALSE(function_name_matches("a::f[abi:v1]", "f[abi:v2]"));
  EXPECT_FALSE(function_name_matches("a::B<int>::f", "B<char>::f"));
  EXPECT_FALSE(function_name_matches("a::leaf", "f"));
  EXPECT_FALSE(function_name_matches("a::f", "f", true));
}

TEST(Types, AreSpelledAsDeclarators) {
  const Type& integer = builtin_type(BuiltinType::Int);
  const Type& text = pointer_to(qualified(builtin_type(BuiltinType::Char), {.is_const = true}));
  EXPECT_EQ(type_name(pointer_to(array_of(array_of(integer, 3), 2))), "int (*)[2][3]");
  EXPECT_EQ(declaration_of(array_of(qualified(text, {.is_const = true}), 2), "x"), "const char * const x[2]");
  EXPECT_EQ(type_name(pointer_to(function_returning(text, {&integer}, true))), "const char *(*)(int, ...)");
  EXPECT_EQ(type_name(pointer_to(integer, Space::Local)), "@slm int *");
  EXPECT_EQ(vector_of(integer, 3).size(), 16U);
  EXPECT_TRUE(same_type(pointer_to(typedef_of(integer, "number")), pointer_to(integer)));
  EXPECT_FALSE(same_type(builtin_type(BuiltinType::Long), builtin_type(BuiltinType::LongLong)));
}

std::string parsed(std::string_view text) {
  try {
    const LocationSpec spec = parse_location_spec(text);
    return fmt::format("{}|{}|{}|{}|{}", spec.file, spec.function, spec.line, spec.expression, text);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(LocationSpec, StopsAtKeywordsAndCommas) {
  EXPECT_EQ(parsed("a.c:12 if x > 1"), "a.c||12||if x > 1");
  EXPECT_EQ(parsed("\"my file.c\":f thread 2"), "my file.c|f|0||thread 2");
  EXPECT_EQ(parsed("A<int, 2>::operator<(int, char),\"x\""), "|A<int, 2>::operator<(int, char)|0||,\"x\"");
  EXPECT_EQ(parsed("f[abi:v2] workitem 1,2"), "|f[abi:v2]|0||workitem 1,2");
  EXPECT_EQ(parsed("A::operator bool if ok"), "|A::operator bool|0||if ok");
  EXPECT_EQ(parsed("*f + (1 < 2) if y"), "||0|f + (1 < 2)|if y");
  EXPECT_EQ(parsed("-source a.c -line 7"), "a.c||7||");
  EXPECT_EQ(parsed("-3"), "||-3||");
  EXPECT_EQ(parsed("<string>:4"), "<string>||4||");
  EXPECT_EQ(parsed("thread"), "|thread|0||");
}

TEST(LocationSpec, RefusesWhatIsMalformed) {
  EXPECT_EQ(parsed("a.c:"), "malformed linespec error: unexpected end of input");
  EXPECT_EQ(parsed("12 x"), "malformed linespec error: unexpected string, \"x\"");
  EXPECT_EQ(parsed("'f"), "unmatched quote");
  EXPECT_EQ(parsed("-what"), "invalid explicit location argument, \"-what\"");
  EXPECT_EQ(parsed("99999999999"), "Line number 99999999999 is out of range.");
}

}  // namespace
}  // namespace lanedb
