#include "tests/unit/engine/assembly.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <set>

namespace lanedb::engine {
namespace {

constexpr char layout[] = R"(
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %kernel "k"
OpExecutionMode %kernel SubgroupSize @width
OpDecorate %global_id BuiltIn GlobalInvocationId
@annotations
%void = OpTypeVoid
%bool = OpTypeBool
%u8 = OpTypeInt 8 0
%u16 = OpTypeInt 16 0
%u32 = OpTypeInt 32 0
%u64 = OpTypeInt 64 0
%f32 = OpTypeFloat 32
%f64 = OpTypeFloat 64
%u64x3 = OpTypeVector %u64 3
%ids = OpTypePointer Input %u64x3
%global = OpTypePointer CrossWorkgroup %u32
%private = OpTypePointer Function %u32
%signature = OpTypeFunction %void %global
%global_id = OpVariable %ids Input
@constants
@declarations
@functions
%kernel = OpFunction %void None %signature
%out = OpFunctionParameter %global
%entry = OpLabel
%id3 = OpLoad %u64x3 %global_id
%wide_id = OpCompositeExtract %u64 %id3 0
%id = OpUConvert %u32 %wide_id
@body
%place = OpPtrAccessChain %global %out %wide_id
OpStore %place %result
OpReturn
OpFunctionEnd
)";

std::string declare_constants(const std::string& text) {
  std::set<std::string> numbers;
  for (std::size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1))
    if (std::isdigit(text[at + 1]))
      numbers.insert(text.substr(at + 1, text.find_first_not_of("0123456789l", at + 1) - at - 1));
  std::string lines;
  for (const std::string& number : numbers)
    lines += "%" + number + " = OpConstant " + (number.ends_with('l') ? "%u64 " : "%u32 ") +
             std::to_string(std::stoull(number)) + '\n';
  return lines;
}

}  // namespace

Bytes assemble(const Kernel& kernel) {
  std::string text = layout;
  const auto fill = [&](const std::string& name, const std::string& with) {
    text.replace(text.find(name), name.size(), with);
  };
  fill("@width", std::to_string(kernel.width));
  fill("@annotations", kernel.annotations);
  fill("@declarations", kernel.declarations);
  fill("@functions", kernel.functions);
  fill("@body", kernel.body);
  fill("@constants", declare_constants(text));

  const std::string path = testing::TempDir() + "engine_test_" + std::to_string(getpid()) + ".spv";
  FILE* assembler = popen(("spirv-as -o " + path + " -").c_str(), "w");
  std::fputs(text.c_str(), assembler);
  if (pclose(assembler) != 0) throw std::runtime_error("spirv-as failed");
  std::ifstream file(path, std::ios::binary);
  const Bytes image{std::istreambuf_iterator<char>(file), {}};
  std::remove(path.c_str());
  return image;
}

Outcome run_kernel(const Kernel& kernel) {
  Outcome outcome{{}, std::vector<std::uint32_t>(kernel.items)};
  register_allocation(outcome.out.data(), 4 * kernel.items);
  outcome.result = run({.program = std::make_shared<Program>(std::vector<ModuleSource>{{assemble(kernel)}}),
                        .kernel = "k",
                        .arguments = {bytes_of(outcome.out.data())},
                        .global_size = {kernel.items, 1, 1},
                        .local_size = {kernel.group_size, 1, 1}});
  release_allocation(outcome.out.data(), 4 * kernel.items);
  return outcome;
}

}  // namespace lanedb::engine
