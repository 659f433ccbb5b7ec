#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/options.h"
#include "frontends/cli/view/id_list.h"

namespace lanedb::cli {
namespace {

using Ranges = std::vector<NumberRange>;
using Words = std::vector<std::string>;

std::int64_t five(std::string_view) {
  return 5;
}

ThreadItem item(std::string_view text) {
  return take_thread_item(text, five);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(ThreadItem, TakesEveryForm) {
  EXPECT_EQ(item("2.3:4").inferior, 2);
  EXPECT_EQ(item("2.3:4").threads, (NumberRange{3, 3}));
  EXPECT_EQ(item("2-3:4-6").lanes, (Ranges{{4, 6}}));
  EXPECT_EQ(item("2.3:[1-2 *4 $n]").lanes, (Ranges{{1, 2}, {4, 4}, {5, 5}}));
  EXPECT_EQ(item("$i.1-$t").threads, (NumberRange{1, 5}));
  EXPECT_TRUE(item(":4").is_current_thread);
  EXPECT_TRUE(item("*:*").all_lanes);
  EXPECT_FALSE(item("2.*:3").threads);
}

TEST(ThreadItem, RejectsWhatIsMalformed) {
  for (const std::string text :
       {"0", "x", "1.2.3", "1.", ".1", "1:", ":", "1:[", "1:[]", "1:2:3", "1-", "0.1"})
    EXPECT_EQ(error_of([&] { item(text); }), "Invalid thread ID: " + text);
  EXPECT_EQ(error_of([] { item("3-2"); }), "inverted range");
  EXPECT_EQ(error_of([] { item("1:128"); }), "Incorrect SIMD lane number: 128.");
}

TEST(ThreadItem, EndsBeforeACommandOrAnExpression) {
  EXPECT_TRUE(begins_with_thread_item("2.1:[0 2] print"));
  for (const char* text : {"print", "-q", "*pointer == 1", "$n>1", ""})
    EXPECT_FALSE(begins_with_thread_item(text)) << text;
}

TEST(ThreadList, ParsesBackToTheLanesThatItShows) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<ThreadLanes> threads;
    for (std::uint64_t id = 1; id < 12; id += 1 + random() % 2)
      threads.push_back({{2, ThreadId{id}}, LaneMask(random() % 2 ? 0xff : 1 + random() % 0xffff)});
    const std::string list = format_thread_list(threads, true);
    auto expected = threads.begin();
    for (std::string_view text = list; !text.empty();) {
      const ThreadItem parsed = take_thread_item(text, five);
      LaneMask lanes;
      for (const NumberRange& range : parsed.lanes) {
        for (auto lane = range.first; lane <= range.last; ++lane) lanes.add(static_cast<int>(lane));
      }
      for (auto id = parsed.threads->first; id <= parsed.threads->last; ++id, ++expected) {
        ASSERT_EQ(raw(expected->thread.thread), static_cast<std::uint64_t>(id)) << list;
        ASSERT_EQ(expected->lanes, lanes) << list;
      }
    }
    EXPECT_EQ(expected, threads.end()) << list;
  }
}

TEST(Quoting, SurvivesSplitting) {
  for (const std::string word : {"", "a b", "it's", "\"", "back\\", "end ", "$HOME;*", "tab\tline\n"})
    EXPECT_EQ(split_quoted(quote_word(word) + " next"), (Words{word, "next"}));
}

TEST(Options, LeavesEverythingAfterArgsToTheProgram) {
  const Options options = parse_options({"lanedb", "-q", "-ex", "run", "--args", "prog", "-ex", "--help"});
  EXPECT_EQ(options.program, "prog");
  EXPECT_EQ(options.program_arguments, (Words{"-ex", "--help"}));
  EXPECT_EQ(options.steps.size(), 1U);
}

TEST(Options, TakesFlagsOnEitherSideOfOperands) {
  const Options options =
      parse_options({"/gdb/lanedb", "prog", "-batch", "42", "--command=file", "-iex", "a"});
  EXPECT_EQ(options.pid, "42");
  EXPECT_TRUE(options.is_batch);
  EXPECT_TRUE(options.steps.at(0).is_file);
  EXPECT_EQ(options.early_steps.at(0).text, "a");
  EXPECT_FALSE(options.imitates_gdb);
}

TEST(Options, TakesNumbasAttachLine) {
  const Options options = parse_options({"/bin/gdb-oneapi", "attach", "42", "-x", "script"});
  EXPECT_EQ(options.program, "");
  EXPECT_EQ(options.pid, "42");
  EXPECT_TRUE(options.imitates_gdb);
}

TEST(Options, NamesWhatIsWrong) {
  EXPECT_EQ(error_of([] { parse_options({"lanedb", "--nope"}); }), "unrecognized option '--nope'");
  EXPECT_EQ(error_of([] { parse_options({"lanedb", "-ex"}); }), "option '-ex' requires an argument");
  EXPECT_EQ(error_of([] {
              parse_options({"lanedb", "prog", "cpu"});
            }),
            "cpu: No such file or directory. To give the program arguments, put --args before it.");
}

}  // namespace
}  // namespace lanedb::cli
