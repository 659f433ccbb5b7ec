#include <gtest/gtest.h>

#include <random>

#include "runtimes/numba/mangling.h"
#include "runtimes/numba/numba_type.h"
#include "runtimes/numba/python_source.h"
#include "runtimes/numba/python_text.h"

namespace lanedb::numba {
namespace {

constexpr std::string_view kRecords =
    "unaligned array(Record(a[type=nestedarray(int16, (2, 3));offset=0],d e[type=[unichr x "
    "2];offset=13];21;False), 1d, C)";

TEST(NumbaType, IsLaidOutAsLlvmDoes) {
  const NumbaType* tuple =
      parse_numba_type("Tuple(bool, complex64, UniTuple(int8 x 3), OptionalType(float64))");
  ASSERT_TRUE(tuple);
  EXPECT_EQ(tuple->fields[1].offset, 4U);
  EXPECT_EQ(tuple->fields[3].offset, 16U);
  EXPECT_EQ(tuple->size(), 32U);
  const NumbaType* records = parse_numba_type(kRecords);
  ASSERT_TRUE(records);
  EXPECT_EQ(records->item().field("d e")->offset, 13U);
  EXPECT_EQ(parse_numba_type("DictType[unicode_type,array(int8, 1d, A)]<iv={'a': 1}>")->items[1]->rank, 1U);
}

std::string nested(std::string name, int depth, std::string_view before, std::string_view after) {
  for (int i = 0; i < depth; ++i) name = std::string(before).append(name).append(after);
  return name;
}

TEST(NumbaType, RefusesASizeThatWouldOverflow) {
  EXPECT_EQ(parse_numba_type(nested("int8", 3, "UniTuple(", " x 1000)"))->size(), 1'000'000'000U);
  EXPECT_FALSE(parse_numba_type(nested("int64", 8, "UniTuple(", " x 512)")));
}

TEST(NumbaType, DoesNotBlameTheInnerNamesOfOneThatIsTooDeep) {
  EXPECT_FALSE(parse_numba_type(nested("UniTuple(int64 x 17)", 32, "OptionalType(", ")")));
  EXPECT_EQ(parse_numba_type("array(int8, 17d, C)")->rank, 17U);
}

TEST(NumbaType, RefusesWhatItCannotTrust) {
  for (const std::string_view name :
       {"", "int7", "array(int8, 999d, C)", "Record(a[type=int64;offset=4];8;True)", "iter(list(int64))",
        "Tuple(mystery)"})
    EXPECT_FALSE(parse_numba_type(name)) << name;
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string name(kRecords);
    name[random() % name.size()] = "()[]<>,;x09 -"[random() % 13];
    name.erase(random() % name.size(), random() % 3);
    const NumbaType* type = parse_numba_type(name);
    EXPECT_TRUE(!type || type->type) << name;
  }
}

TEST(PythonText, WritesScalars) {
  EXPECT_EQ(float_repr(1e16, 8), "1e+16");
  EXPECT_EQ(float_repr(0.1F, 4), "0.1");
  EXPECT_EQ(float_repr(0.0999755859375, 2), "0.1");
  EXPECT_EQ(complex_repr(-0.0, 1, 8), "(-0+1j)");
  EXPECT_EQ(date_text(11016, "D"), "2000-02-29");
  EXPECT_EQ(date_text(-1, "ms"), "1969-12-31T23:59:59.999");
}

TEST(Mangling, FindsNamesAndParameters) {
  constexpr std::string_view kName =
      "_ZN8__main__1f12_3clocals_3e1gB2v1B3abcEb5ArrayIdLi1E1C7mutable7alignedEv";
  EXPECT_EQ(name_parts(kName), (std::vector<std::string>{"__main__", "f", "<locals>", "g"}));
  EXPECT_EQ(parameter_codes(kName),
            (std::vector<std::string_view>{"b", "5ArrayIdLi1E1C7mutable7alignedE", "v"}));
  EXPECT_TRUE(name_parts("_ZN2ns1fB5cxx11Ev").empty());
}

TEST(PythonSource, IsNotMisledByStringsOrBrackets) {
  const PythonSource source(
      "@njit(\n  debug=True)\r\ndef f(a):\n    '''\ndef not_one():\n'''\n    for k in nb.prange(3):  # for j "
      "in\n"
      "        x = (a +\n1)\n\nf(1)\n");
  ASSERT_TRUE(source.definition_at(5));
  EXPECT_EQ(source.definition_at(5)->first_line, 1);
  EXPECT_EQ(source.definition_at(5)->last_line, 9);
  EXPECT_EQ(source.parallel_loop_around(9).value().index, "k");
  EXPECT_FALSE(source.mentions("j", 1, 11));
  EXPECT_FALSE(source.definition_at(11));
}

}  // namespace
}  // namespace lanedb::numba
