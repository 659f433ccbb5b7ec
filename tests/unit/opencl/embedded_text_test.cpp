#include "runtimes/opencl/embedded_text.h"

#include <gtest/gtest.h>

namespace lanedb::opencl {
namespace {

const std::string kKernel = "kernel void f(global int* a) {\n  a[0] = 1;\n}\n";

TEST(LineInProgram, CountsWhatTheProgramPutsBeforeAFile) {
  EXPECT_EQ(line_in_program(kKernel, 2, "#define N 1\n\n" + kKernel), 4);
  EXPECT_EQ(line_in_program(kKernel, 2, "kernel void f(global int* a) {\n  a[0] = 2;\n}\n"), std::nullopt);
}

TEST(LineInProgram, FindsATextThatAScriptHolds) {
  const std::string script = "import pyopencl\nsource = '''\n" + kKernel + "'''\nrun()\n";
  EXPECT_EQ(line_in_program(script, 4, "\n" + kKernel), 3);
  EXPECT_EQ(line_in_program(script, 1, "\n" + kKernel), std::nullopt);
  EXPECT_EQ(line_in_program(script, 7, "\n" + kKernel), std::nullopt);
}

TEST(LineInProgram, ReadsStringLiterals) {
  const char* host = R"host(char quote = '"';  // "not a string
const char* text[] = {"kernel void f(global int* a) {\n",
                      "  a[0] = 1;\n"  /* "nor this" */
                      "}\n"};
const char* name = "f";
)host";
  EXPECT_EQ(line_in_program(host, 3, kKernel), 2);
  EXPECT_EQ(line_in_program(host, 5, kKernel), std::nullopt);
  EXPECT_TRUE(is_in_kernel_string(host, 3));
  EXPECT_FALSE(is_in_kernel_string(host, 5));
  EXPECT_TRUE(is_in_kernel_string("auto text = R\"cl(\n" + kKernel + ")cl\";\n", 3));
}

TEST(LineInProgram, SurvivesUnfinishedText) {
  for (const char* file : {"", "\"", "\"\\", "R\"", "R\"x(", "/*", "'"})
    EXPECT_EQ(line_in_program(file, 1, kKernel), std::nullopt);
}

TEST(LineDirectives, GiveEachFileItsLines) {
  const char* program = "main\n#line 3 \"dir/a.cl\"\nthird\n# 1 \"b.cl\"\nfirst\n#line 3\nlater";
  EXPECT_EQ(apply_line_directives(program, "a.cl"), "\n\nthird");
  EXPECT_EQ(apply_line_directives(program, "b.cl"), "first\n\nlater");
  EXPECT_EQ(apply_line_directives(program, "1"), "main");
  EXPECT_EQ(apply_line_directives(kKernel, "1"), kKernel);
}

}  // namespace
}  // namespace lanedb::opencl
