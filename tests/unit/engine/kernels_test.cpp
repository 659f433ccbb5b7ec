#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text.h"
#include "tests/unit/engine/assembly.h"

namespace lanedb::engine {
namespace {

using Out = std::vector<std::uint32_t>;
using Status = LaunchResult::Status;

Out out_of(const Kernel& kernel) {
  const Outcome outcome = run_kernel(kernel);
  EXPECT_EQ(outcome.result.message, "");
  return outcome.out;
}

std::string build_failure(const Kernel& kernel) {
  try {
    Program({{assemble(kernel)}});
  } catch (const Error& error) {
    return error.what();
  }
  return "it was built";
}

TEST(Lockstep, OnlyTheLanesOfAnArmRunItAndAllMeetAfterIt) {
  EXPECT_EQ(out_of({R"(
    %low = OpULessThan %bool %id %3
    OpBranchConditional %low %then %else
    %join = OpLabel
    %in_arm = OpPhi %u32 %in_then %then %in_else %else
    %after = OpGroupNonUniformIAdd %u32 %3 Reduce %10
    OpBranch %end
    %then = OpLabel
    %in_then = OpGroupNonUniformIAdd %u32 %3 Reduce %1
    OpBranch %join
    %else = OpLabel
    %in_else = OpGroupNonUniformIAdd %u32 %3 Reduce %1
    OpBranch %join
    %end = OpLabel
    %result = OpIAdd %u32 %in_arm %after)"}),
            (Out{83, 83, 83, 85, 85, 85, 85, 85}));
}

TEST(Lockstep, LanesThatContinueALoopWaitForTheOthers) {
  EXPECT_EQ(out_of({R"(
    OpBranch %head
    %head = OpLabel
    %round = OpPhi %u32 %0 %entry %next %body %next %rest
    %sum = OpPhi %u32 %0 %entry %result %body %result %rest
    %here = OpGroupNonUniformIAdd %u32 %3 Reduce %1
    %result = OpIAdd %u32 %sum %here
    %next = OpIAdd %u32 %round %1
    %goes_on = OpULessThan %bool %next %3
    OpBranchConditional %goes_on %body %end
    %body = OpLabel
    %skips = OpULessThan %bool %id %2
    OpBranchConditional %skips %head %rest
    %rest = OpLabel
    OpBranch %head
    %end = OpLabel)"}),
            Out(8, 24));
}

TEST(Lockstep, RunsALoopWithTwoEntries) {
  EXPECT_EQ(out_of({R"(
    %low = OpULessThan %bool %id %4
    OpBranchConditional %low %add %double
    %add = OpLabel
    %a = OpPhi %u32 %id %entry %result %double
    %sum = OpIAdd %u32 %a %1
    OpBranch %double
    %double = OpLabel
    %b = OpPhi %u32 %id %entry %sum %add
    %result = OpIMul %u32 %b %2
    %small = OpULessThan %bool %result %20
    OpBranchConditional %small %add %end
    %end = OpLabel)"}),
            (Out{30, 22, 30, 38, 38, 22, 26, 30}));
}

TEST(Phis, ThatSwapAreSetAllAtOnce) {
  EXPECT_EQ(out_of({R"(
    OpBranch %loop
    %loop = OpLabel
    %result = OpPhi %u32 %1 %entry %other %loop
    %other = OpPhi %u32 %2 %entry %result %loop
    %round = OpPhi %u32 %0 %entry %next %loop
    %next = OpIAdd %u32 %round %1
    %again = OpULessThan %bool %round %id
    OpBranchConditional %again %loop %end
    %end = OpLabel)"}),
            (Out{1, 2, 1, 2, 1, 2, 1, 2}));
}

TEST(Switch, TakesSixtyFourBitCases) {
  EXPECT_EQ(out_of({R"(
    %key = OpShiftLeftLogical %u64 %wide_id %31
    OpSwitch %key %end 4294967296 %two 0 %none 2147483648 %two
    %two = OpLabel
    OpBranch %end
    %none = OpLabel
    OpBranch %end
    %end = OpLabel
    %result = OpPhi %u32 %9 %entry %2 %two %0 %none)"}),
            (Out{0, 2, 2, 9, 9, 9, 9, 9}));
}

TEST(Integers, OfOddWidthsWrapAndKeepTheirSigns) {
  EXPECT_EQ(out_of({R"(
    %small = OpUConvert %u3 %id
    %twice = OpIAdd %u3 %small %small
    %wide = OpSConvert %u40 %twice
    %result = OpSConvert %u32 %wide)",
                    "%u3 = OpTypeInt 3 0 %u40 = OpTypeInt 40 0"}),
            (Out{0, 2, -4U, -2U, 0, 2, -4U, -2U}));
}

TEST(Integers, DivideByZeroAndOverflowWithoutTrapping) {
  EXPECT_EQ(out_of({.body = R"(
    %divisor = OpISub %u32 %id %1
    %result = OpSDiv %u32 %2147483648 %divisor)",
                    .items = 3}),
            (Out{0x80000000, ~0U, 0x80000000}));
}

TEST(Integers, HaveBitFieldsAndCarries) {
  EXPECT_EQ(out_of({.body = "%result = OpBitFieldSExtract %u32 %22 %id %2", .items = 4}),
            (Out{-2U, -1U, 1, -2U}));
  EXPECT_EQ(out_of({.body = "%result = OpBitFieldInsert %u32 %255 %4 %id %2", .items = 2}), (Out{252, 249}));
  EXPECT_EQ(out_of({.body = R"(
    %both = OpIAddCarry %pair %id %4294967294
    %result = OpCompositeExtract %u32 %both 1)",
                    .declarations = "%pair = OpTypeStruct %u32 %u32",
                    .items = 4}),
            (Out{0, 0, 1, 1}));
}

TEST(Bitcast, RegroupsAVectorsBytes) {
  EXPECT_EQ(out_of({.body = R"(
    %number = OpIAdd %u64 %wide_id %578437695752307201l
    %bytes = OpBitcast %u8x8 %number
    %picked = OpVectorShuffle %u8x4 %bytes %bytes 7 0 4 9
    %result = OpBitcast %u32 %picked)",
                    .declarations = "%u8x8 = OpTypeVector %u8 8 %u8x4 = OpTypeVector %u8 4",
                    .items = 2}),
            (Out{0x02050108, 0x02050208}));
}

const Kernel factorial = {.body = "%result = OpFunctionCall %u32 %factorial %id",
                          .declarations = "%unary = OpTypeFunction %u32 %u32",
                          .functions = R"(
    %factorial = OpFunction %u32 None %unary
    %n = OpFunctionParameter %u32
    %start = OpLabel
    %is_zero = OpIEqual %bool %n %0
    OpBranchConditional %is_zero %done %deeper
    %done = OpLabel
    OpReturnValue %1
    %deeper = OpLabel
    %less = OpISub %u32 %n %1
    %rest = OpFunctionCall %u32 %factorial %less
    %product = OpIMul %u32 %n %rest
    OpReturnValue %product
    OpFunctionEnd)"};

TEST(Calls, MayRecurseUntilTheStackIsFull) {
  EXPECT_EQ(out_of(factorial), (Out{1, 1, 2, 6, 24, 120, 720, 5040}));
  Kernel deep = factorial;
  deep.items = 256;
  const LaunchResult result = run_kernel(deep).result;
  EXPECT_EQ(result.status, Status::OutOfResources);
  EXPECT_EQ(result.message, "kernel k, work-item (127, 0, 0): stack overflow");
}

TEST(PrivateMemory, HoldsArraysOfVariableLength) {
  EXPECT_EQ(out_of({R"(
    %length = OpIAdd %u32 %id %1
    %first = OpVariableLengthArrayINTEL %private %length
    %second = OpVariableLengthArrayINTEL %private %length
    %last = OpPtrAccessChain %private %first %id
    OpStore %last %id
    OpStore %second %100
    %result = OpLoad %u32 %last)"}),
            (Out{0, 1, 2, 3, 4, 5, 6, 7}));
}

TEST(GenericPointers, MayLeadToADifferentSpaceInEachLane) {
  EXPECT_EQ(out_of({.body = R"(
    %own = OpVariable %private Function %5
    OpStore %shared %6
    %to_own = OpPtrCastToGeneric %generic %own
    %to_shared = OpPtrCastToGeneric %generic %shared
    %is_first = OpIEqual %bool %id %0
    %pointer = OpSelect %generic %is_first %to_own %to_shared
    %result = OpLoad %u32 %pointer)",
                    .declarations = R"(
    %generic = OpTypePointer Generic %u32
    %local = OpTypePointer Workgroup %u32
    %shared = OpVariable %local Workgroup)",
                    .items = 3}),
            (Out{5, 6, 6}));
}

TEST(Collectives, SpanTheThreadsOfAWorkGroupAndItsShorterLastOne) {
  for (const unsigned width : simd_widths) {
    const Out out = out_of({.body = "%result = OpGroupIAdd %u32 %2 ExclusiveScan %3",
                            .width = width,
                            .items = 110,
                            .group_size = 40});
    for (std::uint32_t item = 0; item < out.size(); ++item) EXPECT_EQ(out[item], 3 * (item % 40));
  }
}

TEST(Collectives, VoteRotateAndReduceInClusters) {
  EXPECT_EQ(out_of({"%result = OpGroupNonUniformUMax %u32 %3 ClusteredReduce %id %4"}),
            (Out{3, 3, 3, 3, 7, 7, 7, 7}));
  EXPECT_EQ(out_of({"%result = OpGroupNonUniformRotateKHR %u32 %3 %id %1 %4"}),
            (Out{1, 2, 3, 0, 5, 6, 7, 4}));
  EXPECT_EQ(out_of({R"(
    %high = OpUGreaterThan %bool %id %4
    %ballot = OpGroupNonUniformBallot %u32x4 %3 %high
    %result = OpGroupNonUniformBallotBitCount %u32 %3 InclusiveScan %ballot)",
                    "%u32x4 = OpTypeVector %u32 4"}),
            (Out{0, 0, 0, 0, 0, 1, 2, 3}));
}

TEST(Scheduler, LetsAGroupSpinUntilALaterOneHasRun) {
  EXPECT_EQ(out_of({.body = R"(
    %last = OpPtrAccessChain %global %out %3
    %is_last = OpIEqual %bool %id %3
    OpBranchConditional %is_last %end %spin
    %spin = OpLabel
    %seen = OpAtomicLoad %u32 %last %1 %0
    %is_unset = OpIEqual %bool %seen %0
    OpBranchConditional %is_unset %spin %end
    %end = OpLabel
    %result = OpPhi %u32 %7 %entry %seen %spin)",
                    .items = 4,
                    .group_size = 1}),
            Out(4, 7));
}

TEST(Scheduler, InterleavesLongThreadsInTheSameWayEveryTime) {
  const Kernel tickets = {.body = R"(
    OpBranch %loop
    %loop = OpLabel
    %round = OpPhi %u32 %0 %entry %next %loop
    %result = OpAtomicIIncrement %u32 %counter %1 %0
    %next = OpIAdd %u32 %round %1
    %again = OpULessThan %bool %next %10000
    OpBranchConditional %again %loop %end
    %end = OpLabel)",
                          .declarations = "%counter = OpVariable %global CrossWorkgroup %0",
                          .items = 4,
                          .group_size = 1};
  const Out last_tickets = out_of(tickets);
  EXPECT_GT(last_tickets[0], 10000U);
  EXPECT_EQ(out_of(tickets), last_tickets);
}

TEST(Faults, AWildWriteEndsTheLaunchBeforeAnyLaneWrites) {
  const Outcome outcome = run_kernel({R"(
    %is_wild = OpIEqual %bool %id %5
    %wild = OpConvertUToPtr %global %16l
    %pointer = OpSelect %global %is_wild %wild %out
    OpStore %pointer %1
    %result = OpCopyObject %u32 %2)"});
  EXPECT_EQ(outcome.result.status, Status::BadAccess);
  EXPECT_EQ(outcome.result.message,
            "kernel k, work-item (5, 0, 0): invalid write of 4 bytes at global address 0x10");
  EXPECT_EQ(outcome.out, Out(8, 0));
}

TEST(Faults, AnOverrunWarnsAndReadsZero) {
  const Outcome outcome = run_kernel({.body = R"(
    %own = OpPtrAccessChain %global %out %id
    OpStore %own %4
    %next = OpPtrAccessChain %global %own %1
    %result = OpLoad %u32 %next)",
                                      .items = 3});
  EXPECT_EQ(outcome.result.status, Status::Completed);
  EXPECT_TRUE(outcome.result.message.starts_with("kernel k, work-item (2, 0, 0): invalid read of 4 bytes"));
  EXPECT_EQ(outcome.out, (Out{4, 4, 0}));
}

TEST(Building, NamesWhatItCannotRun) {
  EXPECT_PRED2(contains, build_failure({"OpControlBarrier %1 %1 %0 %result = OpCopyObject %u32 %0"}),
               "OpControlBarrier across work-groups");
  EXPECT_PRED2(contains, build_failure({"%result = OpReadClockKHR %u32 %1"}),
               "OpReadClockKHR is not supported");
  EXPECT_PRED2(contains,
               build_failure({.body = "%result = OpFunctionCall %u32 %absent",
                              .declarations = "%nullary = OpTypeFunction %u32",
                              .functions = "%absent = OpFunction %u32 None %nullary OpFunctionEnd",
                              .annotations = "OpDecorate %absent LinkageAttributes \"absent\" Import"}),
               "Undefined symbol absent");
  EXPECT_PRED2(contains, build_failure({"%result = OpIAdd %u32 %wide_id %wide_id"}), "Malformed SPIR-V");
}

}  // namespace
}  // namespace lanedb::engine
