#include "base/tracing_rights.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace lanedb {
namespace {

TracingFacts under_yama(int scope, bool has_capability) {
  TracingFacts facts;
  facts.yama_scope = scope;
  facts.has_capability = has_capability;
  facts.process = TracingFacts::Process{.pid = 12};
  return facts;
}

TEST(TracingRights, EachScopeOfYamaForbidsMore) {
  for (int scope = 0; scope <= 3; ++scope) {
    const std::string named = "ptrace_scope is " + std::to_string(scope);
    EXPECT_EQ(contains(obstacle_to_attaching(under_yama(scope, false)), named), scope >= 1);
    EXPECT_EQ(contains(obstacle_to_launching(under_yama(scope, false)), named), scope >= 2);
    EXPECT_EQ(obstacle_to_attaching(under_yama(scope, true)).empty(), scope < 3);
    EXPECT_EQ(obstacle_to_launching(under_yama(scope, true)).empty(), scope < 3);
  }
}

TEST(TracingRights, YamaIsNotBlamedWhereLoweringItWouldNotHelp) {
  TracingFacts facts = under_yama(1, false);
  facts.process->other_owner = "user ada";
  EXPECT_EQ(obstacle_to_attaching(facts),
            "Process 12 belongs to user ada: debug it as its owner, or run the debugger as root.");
}

TEST(TracingRights, InAContainerTheRemedyIsTheCapability) {
  TracingFacts facts = under_yama(1, false);
  facts.is_in_container = true;
  EXPECT_TRUE(contains(obstacle_to_attaching(facts), "--cap-add=SYS_PTRACE"));
}

}  // namespace
}  // namespace lanedb
