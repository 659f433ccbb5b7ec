#include "symbols/spirv/reader.h"

#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <random>

#include "base/error.h"
#include "device/abi/addresses.h"
#include "symbols/spirv/record.h"

namespace lanedb {
namespace {

using spirv::Id;
using spirv::Opcode;
using spirv::Tag;
using spirv::Word;
using Words = std::vector<Word>;

// Writes one function `f(int argument)` with one variable `x`, in either debug instruction set.
class Sample {
 public:
  explicit Sample(const std::string& set) : is_opencl_(set.starts_with("OpenCL")) {
    set_ = declare(Opcode::OpExtInstImport, 0, packed(set));
    void_ = declare(Opcode::OpTypeVoid, 0, {});
    int_ = declare(Opcode::OpTypeInt, 0, {32, 0});
    none = describe(Tag::None, {});
    file_ = text("/src/k.cl");
    source_ = describe(Tag::Source, {file_});
    unit_ = describe(Tag::CompilationUnit, {number(0), number(4), source_, number(3)});
    int_type = describe(Tag::Basic, {text("int"), constant(32), number(4)});
  }

  Id fresh() { return next_++; }
  Id text(const std::string& string) { return declare(Opcode::OpString, 0, packed(string)); }
  Id constant(Word value) { return declare(Opcode::OpConstant, int_, {value}); }
  Id undefined() { return declare(Opcode::OpUndef, int_, {}); }
  Word number(Word value) { return is_opencl_ ? value : constant(value); }
  Id describe(Tag tag, const Words& operands) { return extended(head_, tag, operands); }
  Id array(Id element, Word count) { return describe(Tag::Array, {element, constant(count)}); }

  void begin(Id variable_type) {
    const Id id = fresh();
    Words operands{text("f"), describe(Tag::FunctionType, {number(0), none}),
                   source_,   number(1),
                   number(0), unit_,
                   text(""),  number(0),
                   number(1)};
    if (is_opencl_) operands.push_back(id);
    const Id function = describe(Tag::Function, operands);
    variable_ = describe(Tag::LocalVariable,
                         {text("x"), variable_type, source_, number(2), number(0), function, number(0)});
    emit(body_, Opcode::OpFunction, {void_, id, 0, declare(Opcode::OpTypeFunction, 0, {void_, int_})});
    emit(body_, Opcode::OpFunctionParameter, {int_, argument = fresh()});
    label(fresh());
    if (!is_opencl_) extended(body_, Tag::FunctionDefinition, {function, id});
    extended(body_, Tag::Scope, {function});
  }

  void label(Id id) { emit(body_, Opcode::OpLabel, {id}); }
  void jump(Id to) { emit(body_, Opcode::OpBranch, {to}); }
  void fork(Id left, Id right) { emit(body_, Opcode::OpBranchConditional, {argument, left, right}); }

  // An instruction on this line, which defines `result`.
  void statement(Word line, Id result = 0) {
    if (is_opencl_)
      emit(body_, Opcode::OpLine, {file_, line, 0});
    else
      extended(body_, Tag::Line, {file_, number(line), number(line), number(0), number(0)});
    emit(body_, Opcode::OpIAdd, {int_, result != 0 ? result : fresh(), argument, argument});
  }

  void bind(Id value, const std::vector<Words>& steps = {}) {
    Words operations;
    for (Words step : steps) {
      for (Word& word : step) word = number(word);
      operations.push_back(describe(Tag::Operation, step));
    }
    extended(body_, Tag::Value, {variable_, value, describe(Tag::Expression, operations)});
  }

  Bytes finish() {
    emit(body_, Opcode::OpReturn, {});
    emit(body_, Opcode::OpFunctionEnd, {});
    Words words{spv::MagicNumber, 0x10400, 0, next_, 0};
    words.insert(words.end(), head_.begin(), head_.end());
    words.insert(words.end(), body_.begin(), body_.end());
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(words.data());
    return {bytes, bytes + 4 * words.size()};
  }

  Id none = 0;
  Id int_type = 0;
  Id argument = 0;

 private:
  static Words packed(const std::string& string) {
    Words words(string.size() / 4 + 1);
    std::memcpy(words.data(), string.data(), string.size());
    return words;
  }

  static void emit(Words& out, Opcode opcode, const Words& operands) {
    out.push_back((operands.size() + 1) << 16 | static_cast<Word>(opcode));
    out.insert(out.end(), operands.begin(), operands.end());
  }

  Id declare(Opcode opcode, Id type, Words operands) {
    const Id id = fresh();
    operands.insert(operands.begin(), id);
    if (type != 0) operands.insert(operands.begin(), type);
    emit(head_, opcode, operands);
    return id;
  }

  Id extended(Words& out, Tag tag, Words operands) {
    const Id id = fresh();
    operands.insert(operands.begin(), {void_, id, set_, static_cast<Word>(tag)});
    emit(out, Opcode::OpExtInst, operands);
    return id;
  }

  bool is_opencl_;
  Words head_;
  Words body_;
  Id next_ = 1;
  Id set_ = 0, void_ = 0, int_ = 0, file_ = 0, source_ = 0, unit_ = 0, variable_ = 0;
};

std::string describe(const LocationProgram& program) {
  std::string text;
  for (const Operation& step : program) {
    if (step.op == Op::InRegister) text += "%" + std::to_string(step.a - abi::first_value_register);
    if (step.op == Op::Literal) text += std::to_string(load<int>(step.bytes));
    if (step.op == Op::StackValue) text += "computed";
    if (step.op == Op::Piece) text += ":" + std::to_string(step.a) + " ";
  }
  return text;
}

using Places = std::map<int, std::string>;

// Where the first variable of the first function is, on each line.
Places places_in(const Bytes& image) {
  Places places;
  const DeviceProgram program = read_spirv_program(image);
  for (const Unit* unit : program.debug_info ? program.debug_info->units() : std::vector<const Unit*>()) {
    unit->names();
    for (const LineRow& row : unit->lines().rows()) {
      const Function* function = unit->function_at(row.address);
      if (!function || row.line == 0 || function->scope()->variables().empty()) continue;
      places[row.line] = describe(function->scope()->variables()[0]->location().at(row.address));
    }
  }
  return places;
}

std::string in(Id id) {
  return "%" + std::to_string(id);
}

class SpirvReader : public testing::TestWithParam<std::string> {
 protected:
  // x is 7; one arm of a branch gives it `value`.
  Bytes diamond(Id value) {
    const Id left = sample.fresh(), right = sample.fresh(), join = sample.fresh();
    sample.begin(sample.int_type);
    sample.statement(2);
    sample.bind(sample.constant(7));
    sample.fork(left, right);
    sample.label(left);
    sample.statement(3);
    sample.bind(value);
    sample.statement(4);
    sample.jump(join);
    sample.label(right);
    sample.statement(5);
    sample.jump(join);
    sample.label(join);
    sample.statement(6);
    return sample.finish();
  }

  Sample sample{GetParam()};
};

TEST_P(SpirvReader, AValueFollowsControlFlowAndIsLostWherePathsDisagree) {
  EXPECT_EQ(places_in(diamond(sample.constant(8))), (Places{{2, ""}, {3, "7"}, {4, "8"}, {5, "7"}, {6, ""}}));
}

TEST_P(SpirvReader, AValueSurvivesWherePathsAgree) {
  EXPECT_EQ(places_in(diamond(sample.constant(7)))[6], "7");
}

TEST_P(SpirvReader, AnUndefinedValueEndsTheOneBefore) {
  EXPECT_EQ(places_in(diamond(sample.undefined()))[4], "");
}

TEST_P(SpirvReader, ALoopsValueDoesNotOutliveItsTurn) {
  const Id loop = sample.fresh(), after = sample.fresh(), sum = sample.fresh();
  sample.begin(sample.int_type);
  sample.bind(sample.argument);
  sample.statement(2);
  sample.jump(loop);
  sample.label(loop);
  sample.statement(3, sum);
  sample.bind(sum);
  sample.fork(loop, after);
  sample.label(after);
  sample.statement(4);
  EXPECT_EQ(places_in(sample.finish()), (Places{{2, in(sample.argument)}, {3, ""}, {4, in(sum)}}));
}

TEST_P(SpirvReader, AValueIsNotShownBeforeItIsComputed) {
  const Id later = sample.fresh();
  sample.begin(sample.int_type);
  sample.bind(later);
  sample.statement(2, later);
  EXPECT_EQ(places_in(sample.finish())[2], "");
}

TEST_P(SpirvReader, FragmentsCombineAndANarrowValueIsNotTheWhole) {
  constexpr Word kFragment = 9;
  sample.begin(sample.array(sample.int_type, 3));
  sample.bind(sample.argument);
  sample.statement(2);
  sample.bind(sample.constant(5), {{kFragment, 64, 32}});
  sample.bind(sample.constant(4), {{kFragment, 0, 32}});
  sample.statement(3);
  EXPECT_EQ(places_in(sample.finish()), (Places{{2, ""}, {3, "4:32 :32 5:32 "}}));
}

TEST_P(SpirvReader, ArithmeticThatCouldBeWrongIsNotDone) {
  constexpr Word kPlus = 1, kStackValue = 7, kConstant = 8, kDivide = 28;
  sample.begin(sample.int_type);
  sample.bind(sample.argument, {{kConstant, 3}, {kPlus}, {kStackValue}});
  sample.statement(2);
  sample.bind(sample.argument, {{kConstant, 3}, {kDivide}, {kStackValue}});
  sample.statement(3);
  sample.bind(sample.argument, {{999}, {kStackValue}});
  sample.statement(4);
  EXPECT_EQ(places_in(sample.finish()), (Places{{2, "computed"}, {3, ""}, {4, ""}}));
}

TEST_P(SpirvReader, DamagedModulesGiveAnErrorOrAPartialAnswer) {
  const Bytes original = diamond(sample.constant(8));
  std::mt19937 random(1);
  int answered = 0;
  for (int round = 0; round < 2000; ++round) {
    Bytes image = original;
    for (int i = 0; i < 3; ++i) image[random() % image.size() & ~3U] = random() % 128;
    try {
      answered += places_in(image).empty() ? 0 : 1;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::BadInput);
    }
  }
  EXPECT_GT(answered, 100);
}

INSTANTIATE_TEST_SUITE_P(Sets, SpirvReader,
                         testing::Values("OpenCL.DebugInfo.100", "NonSemantic.Shader.DebugInfo.100",
                                         "NonSemantic.Shader.DebugInfo.200"));

}  // namespace
}  // namespace lanedb
