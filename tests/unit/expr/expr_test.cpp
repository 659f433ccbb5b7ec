// Expressions that need no program.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "base/error.h"
#include "base/input_limits.h"
#include "expr/expression.h"
#include "symbols/module_list.h"
#include "values/convert.h"
#include "values/floats.h"
#include "values/parts.h"

namespace lanedb {
namespace {

class PythonDialect : public Extension {
 public:
  std::optional<Dialect> dialect(const LookupContext& /*place*/) const override { return Dialect::Python; }
};

class Expressions : public testing::Test, public EvalContext {
 protected:
  Viewpoint viewpoint() override { return {modules_, nullptr}; }
  const Frame* frame() override { return nullptr; }
  ValueStore& store() override { return store_; }
  std::span<const Extension* const> extensions() override { return extensions_; }

  // The value, or the error.
  std::string print(std::string_view text) {
    try {
      return format_value(evaluate(text, *this));
    } catch (const Error& error) {
      return error.what();
    }
  }

  template <typename Left, typename Right>
  void expect_native_arithmetic(std::string_view left_type, std::string_view right_type);

  ModuleList modules_;
  ValueStore store_;
  std::vector<const Extension*> extensions_;
  std::mt19937_64 random_{7};
};

template <typename Left, typename Right>
void Expressions::expect_native_arithmetic(std::string_view left_type, std::string_view right_type) {
  using Common = decltype(Left() + Right());
  using Bits = std::make_unsigned_t<Common>;
  for (int round = 0; round < 40; ++round) {
    const std::uint64_t x = random_() >> random_() % 64, y = -(random_() >> random_() % 64);
    const auto a = static_cast<Common>(static_cast<Left>(x)), b = static_cast<Common>(static_cast<Right>(y));
    const auto expect = [&](std::string_view op, Common wanted) {
      const std::string text = fmt::format("({}) {} {} ({}) {}", left_type, x, op, right_type, y);
      EXPECT_EQ(print(text), std::to_string(wanted)) << text;
    };
    expect("+", static_cast<Common>(static_cast<Bits>(a) + static_cast<Bits>(b)));
    expect("*", static_cast<Common>(static_cast<Bits>(a) * static_cast<Bits>(b)));
    expect("^", a ^ b);
    expect("<", a < b);
    if (b == 0 || b == static_cast<Common>(-1)) continue;
    expect("/", a / b);
    expect("%", a % b);
  }
}

TEST_F(Expressions, ComputeAsTheCompilerDoes) {
  expect_native_arithmetic<signed char, unsigned short>("signed char", "unsigned short");
  expect_native_arithmetic<int, unsigned>("int", "unsigned");
  expect_native_arithmetic<unsigned, long>("unsigned", "long");
  expect_native_arithmetic<long, unsigned long>("long", "unsigned long");
  expect_native_arithmetic<short, int>("short", "int");
}

TEST_F(Expressions, HandleTheWidestNumbers) {
  EXPECT_EQ(print("(unsigned __int128) -1"), "340282366920938463463374607431768211455");
  EXPECT_EQ(print("((__int128) 1 << 127) / -1"), "-170141183460469231731687303715884105728");
  EXPECT_EQ(print("(-2147483647 - 1) / -1"), "-2147483648");
  EXPECT_EQ(print("1 << 32"), "left shift count >= width of type");
  EXPECT_EQ(print("16777216.0f + 1"), "16777216");
  EXPECT_EQ(print("(_Float16) 2048 + (_Float16) 1"), "2048");
  EXPECT_EQ(print("(1 + 2i) * (3 - 1i)"), "5 + 5i");
}

TEST(Floats, EveryHalfSurvivesTheRoundTrip) {
  for (const FloatFormat format : {FloatFormat::Half, FloatFormat::BFloat16}) {
    for (unsigned bits = 0; bits <= 0xffff; ++bits) {
      const Bytes bytes = bytes_of(static_cast<std::uint16_t>(bits));
      const Real number = decode_real(format, bytes);
      if (std::isnan(static_cast<double>(number))) continue;
      ASSERT_EQ(encode_real(format, number), bytes) << bits;
    }
  }
  EXPECT_EQ(format_real(FloatFormat::Half, encode_real(FloatFormat::Half, 65520)), "inf");
  EXPECT_EQ(format_real(FloatFormat::Half, encode_real(FloatFormat::Half, 65519)), "65504");
}

TEST_F(Expressions, CompareListsByTheirElements) {
  store_.set_variable("id", make_dim3({0, 1, 2}));
  EXPECT_EQ(print("$id == {0,1,2}"), "1");
  EXPECT_EQ(print("$id != {0,1,3}"), "1");
  EXPECT_EQ(print("$id == {0,1}"), "Cannot compare arrays of 3 and 2 elements.");
}

TEST_F(Expressions, PickAndAssignVectorElements) {
  const Value numbers[] = {make_int(1), make_int(2), make_int(3), make_int(4)};
  const Type& element = builtin_type(BuiltinType::Int);
  store_.set_variable("v", make_array(element, numbers).as(vector_of(element, 4)));
  EXPECT_EQ(print("$v.wzyx"), "{4, 3, 2, 1}");
  EXPECT_EQ(print("$v.hi.s1"), "4");
  EXPECT_EQ(print("$v.odd = $v.even * 10, $v"), "{1, 10, 3, 30}");
  EXPECT_EQ(print("$v > 5"), "{0, -1, 0, -1}");
  EXPECT_EQ(print("$v.s4"), "Invalid OpenCL vector component accessor s4");
}

TEST_F(Expressions, UndoAssignmentsWhenTheyFail) {
  print("$kept = 1");
  EXPECT_EQ(print("$kept = 2, $kept++, 1 / 0"), "Division by zero");
  EXPECT_EQ(print("$kept"), "1");
  Expression::parse("$kept = 5", *this).type(*this);
  EXPECT_EQ(print("$kept"), "1");
}

TEST_F(Expressions, FollowPythonsPrecedenceInItsDialect) {
  const PythonDialect python;
  extensions_ = {&python};
  EXPECT_EQ(print("not 1 == 2 and True"), "true");
  EXPECT_EQ(print("5 & 1 == 1"), "true");
  EXPECT_EQ(print("3 > 2 > 1"), "true");
  EXPECT_EQ(print("-7 // 2"), "-4");
  EXPECT_EQ(print("-2 ** 4"), "-16");
  EXPECT_EQ(print("'a'"), "\"a\"");
}

TEST_F(Expressions, KeepKnownPartsOfAPartlyLostValue) {
  const Type& number = builtin_type(BuiltinType::Int);
  const Type& pair = make_struct("pair", 8, {{"x", &number, 0}, {"y", &number, 4}});
  store_.set_variable(
      "p", Value::of(pair, Value::Contents{{3, 0, 0, 0, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 0xff, 0, 0}}, {}));
  EXPECT_EQ(print("$p"), "{x = 3, y = <optimized out>}");
  EXPECT_EQ(print("$p.x + 1"), "4");
  EXPECT_EQ(print("$p.y + 1"), "value has been optimized out");
}

struct ShallowExpressions {
  ~ShallowExpressions() { input_limits.max_expression_depth = usual; }
  unsigned usual = input_limits.max_expression_depth.exchange(100);
};

TEST_F(Expressions, RefuseToNestWithoutEnd) {
  const ShallowExpressions limit;
  for (const std::string_view piece : {"(", "-", "{", "1+", "(int)", "1?1:", "sizeof ", "$a=", "a::"}) {
    std::string text;
    for (int i = 0; i < 2000; ++i) text += piece;
    EXPECT_EQ(print(text + "1"), "Expression is nested more than 100 deep (max-expression-depth).") << piece;
  }
}

std::string repeated(std::string_view piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

TEST_F(Expressions, CountTheLevelsOfALeftOperand) {
  const ShallowExpressions limit;
  EXPECT_EQ(print(repeated("(", 99) + "1" + repeated(")", 99)), "1");
  EXPECT_EQ(print("1" + repeated("+1", 99)), "100");
  for (const std::string_view piece : {"+1", "[0]", "++", "->a"})
    EXPECT_EQ(print("((1" + repeated(repeated(piece, 40) + ")", 2) + repeated(piece, 40)),
              "Expression is nested more than 100 deep (max-expression-depth).")
        << piece;
}

TEST_F(Expressions, GiveUpWhereTheParserWouldGoBackWithoutEnd) {
  EXPECT_EQ(print(repeated("typeof(", 40) + "1" + repeated(")(1)", 40)), "Expression is too complex.");
}

TEST_F(Expressions, GiveAValueOrOneLineForRandomText) {
  const std::vector<std::string_view> pieces = split_expressions(
      "1, 0, 2.5, 3i, 'a', \"ab\", $, $$2, $x, $x, $pc, name, int, char, void, double, unsigned, const, "
      "struct, sizeof, +, -, *, &, /, %, "
      "==, <, >>, !, ~, =, +=, ++, ?, :, ::, @, ., ->, .*, {1}, (1), [1], [], (), (int), (char *), (void), "
      "(int[2]), (int[]), "
      "(int &), (_Complex), {int}, {1.5,2}, nullptr, $_strlen(\"\"), typeof(1), 99999999999");
  int values = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text;
    for (std::size_t count = random_() % 6 + 1; count > 0; --count)
      text += std::string(pieces[random_() % pieces.size()]) + " ";
    try {
      const Expression expression = Expression::parse(text, *this);
      describe_type(expression.type(*this));
      format_value(expression.evaluate(*this));
      ++values;
    } catch (const Error& error) {
      ASSERT_EQ(std::string_view(error.what()).find('\n'), std::string_view::npos) << text;
    }
  }
  EXPECT_GT(values, 500);
}

TEST(SplitExpressions, KeepsBracketsQuotesAndTemplatesWhole) {
  const std::vector<std::string_view> wanted = {"f(a, b)",        "\",\"", "m[1, 2]",
                                                "Box<int, 2>::n", "a < b", "c > d"};
  EXPECT_EQ(split_expressions("f(a, b), \",\", m[1, 2], Box<int, 2>::n, a < b, c > d"), wanted);
}

}  // namespace
}  // namespace lanedb
