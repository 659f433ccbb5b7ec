#include "frontends/cli/interpreter/interpreter.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text.h"
#include "frontends/cli/interpreter/builtins.h"
#include "frontends/cli/interpreter/help.h"

namespace lanedb::cli {
namespace {

// The command language with no debugger: a condition is a number, or "more" until `count` reaches 3.
class Language : public testing::Test {
 protected:
  Language() {
    add_help_commands(interpreter);
    add_script_commands(interpreter);
    add_console_settings(interpreter);
    interpreter.hooks.is_true = [&](std::string_view text) {
      if (text == "more") return count < 3;
      return text == "second" ? count == 2 : parse_integer(text).value() != 0;
    };
    CommandTable& table = interpreter.commands;
    table.add({.name = "count", .run = [&](std::string_view) { ++count; }});
    table.add({.name = "continue", .aliases = {"c"}, .run = [&](std::string_view) { ++resumes; }});
    table.add({.name = "commands", .repeats = false, .opens_block = true, .run = [&](std::string_view) {
                 list = interpreter.read_block();
               }});
    table.add(
        {.name = "set", .run = [&](std::string_view text) { interpreter.console.print("assign {}", text); }});
    table.add_setting({.name = "args", .value = bind_string(arguments)});
    table.add_setting({.name = "print elements", .shown = "limit {}", .value = bind_limit(elements)});
    table.add_setting({.name = "print pretty", .value = bind_bool(pretty)});
    table.add_setting({.name = "pending", .value = bind_auto_bool(pending)});
  }

  // The output of a script, and then its error.
  std::string run(const std::string& text) {
    TextInput input(text);
    Script script;
    while (auto line = input.read_line("")) script.push_back(*line);
    std::string output;
    try {
      interpreter.console.capture(output, [&] { interpreter.run(script); });
    } catch (const Error& error) {
      output += error.what();
    }
    return output;
  }

  Interpreter interpreter;
  int count = 0;
  int resumes = 0;
  Script list;
  std::string arguments;
  unsigned elements = 200;
  bool pretty = false;
  std::optional<bool> pending;
};

TEST_F(Language, FindsCommandsByUniquePrefixOrAlias) {
  EXPECT_EQ(run("cou\nc\ncont"), "");
  EXPECT_EQ(count, 1);
  EXPECT_EQ(resumes, 2);
  EXPECT_EQ(run("com"), "Ambiguous command \"com\": commands, complete.");
  EXPECT_EQ(run("nope 1"), "Undefined command: \"nope\".  Try \"help\".");
  EXPECT_EQ(run("set print nope"), "Undefined set print command: \"nope\".  Try \"help set print\".");
}

TEST_F(Language, TakesAnAssignmentForNoSettingThatItAbbreviates) {
  EXPECT_EQ(run("set a = 1"), "assign a = 1");
  EXPECT_EQ(run("set p[2]+=1"), "assign p[2]+=1");
  EXPECT_EQ(run("set a <<= 1"), "assign a <<= 1");
  EXPECT_EQ(run("set arg -x < in"), "");
  EXPECT_EQ(arguments, "-x < in");
}

TEST_F(Language, ParsesAndShowsSettings) {
  EXPECT_EQ(run("set print elem 0\nshow print elem"), "limit unlimited\n");
  EXPECT_EQ(run("set print elem 0x10\nshow print elem"), "limit 16\n");
  EXPECT_EQ(run("set print elem -3"), "integer -3 out of range");
  EXPECT_EQ(elements, 16U);
  EXPECT_EQ(run("set print pretty\nshow print"),
            "print elements:  limit 16\nprint pretty:  print pretty is on.\n");
  EXPECT_EQ(run("set print pretty o"), "\"on\" or \"off\" expected.");
  EXPECT_EQ(run("set pending no\nshow pending\nset pending auto\nshow pending"),
            "pending is off.\npending is auto.\n");
}

TEST_F(Language, PutsASettingBackAfterWithEvenOnError) {
  EXPECT_EQ(run("with print elements 4 -- show print elements\nshow print elements"), "limit 4\nlimit 200\n");
  EXPECT_EQ(run("with print pretty -- with print elements unlimited -- nope"),
            "Undefined command: \"nope\".  Try \"help\".");
  EXPECT_FALSE(pretty);
  EXPECT_EQ(elements, 200U);
}

TEST_F(Language, RunsNestedControlFlow) {
  EXPECT_EQ(run("if 0\n if 1\n echo a\n else\n echo b\n end\nelse\n echo c\nend"), "c");
  EXPECT_EQ(run("while more\n count\n if second\n  loop_continue\n end\n echo x\nend\necho done"), "xxdone");
  EXPECT_EQ(run("while 1\n while 1\n  loop_break\n end\n echo once\n loop_break\n echo never\nend"), "once");
  EXPECT_EQ(run("loop_break"), "\"loop_break\" is only allowed inside a \"while\".");
}

TEST_F(Language, PassesArgumentsToUserCommands) {
  EXPECT_EQ(run("define say\n echo $argc:$arg1,$arg0\nend\nsay a \"b c\""), "2:\"b c\",a");
  EXPECT_EQ(run("say a"), "Missing argument 1 in user function.");
  EXPECT_EQ(run("document say\nSays.\nend\nhelp say"), "Says.\n");
}

TEST_F(Language, StopsEndlessRecursionWhateverTheLimit) {
  EXPECT_EQ(run("define again\n again\nend\nwith max-user-call-depth 50 -- again"),
            "Max user call depth exceeded -- command aborted.\nThe limit is 50 (max-user-call-depth).");
  EXPECT_EQ(run("set max-user-call-depth unlimited\nagain"),
            "The command is nested too deeply for the stack (see \"ulimit -s\").");
}

TEST_F(Language, LimitsNestingAndNamesTheSetting) {
  const auto nested = [](int depth, std::string_view before, std::string_view after) {
    std::string text = "echo a";
    for (int i = 0; i < depth; ++i) text = fmt::format("{}{}{}", before, text, after);
    return text;
  };
  const std::string refusal = "Commands are nested more than 20 deep (max-command-depth).";
  run("set max-command-depth 20");
  EXPECT_EQ(run(nested(20, "if 1\n", "\nend")), "a");
  EXPECT_EQ(run(nested(21, "if 1\n", "\nend")), refusal);
  EXPECT_EQ(run(nested(20, "with trace-commands off -- ", "")), "a");
  EXPECT_EQ(run(nested(21, "with trace-commands off -- ", "")), refusal);
  run("set max-command-depth 256");
  EXPECT_EQ(run(nested(21, "if 1\n", "\nend")), "a");
}

TEST_F(Language, StopsAnArgumentThatKeepsDoubling) {
  EXPECT_EQ(run("define twice\n twice $arg0$arg0\nend\nwith max-message-size 4096 -- twice a"),
            "With its arguments the line is longer than 4096 bytes (max-message-size).");
}

TEST_F(Language, RunsHooksAroundACommandButNotInsideThemselves) {
  EXPECT_EQ(run("define hook-echo\n echo <\nend\ndefine hookpost-echo\n echo >\nend\necho x"), "<x>");
}

TEST_F(Language, GivesAnAliasItsDefaultArguments) {
  EXPECT_EQ(run("alias few = with print elements 2 --\nfew show print elements"), "limit 2\n");
  EXPECT_EQ(run("alias c = count"), "Alias already exists: c");
}

TEST_F(Language, ReadsAndFormatsANestedList) {
  run("commands\n  # why\n  if 1\n echo a\n else\n c\n end\nend");
  EXPECT_EQ(interpreter.format(list, 2), "  if 1\n    echo a\n  else\n    c\n  end\n");
}

TEST_F(Language, EndsAListAtTheFirstResumeAndChainsStopsWithoutRecursion) {
  constexpr int kStops = 20000;
  run("define go\n if 1\n  continue\n  echo no\n end\nend\ncommands\n count\n go\n echo no\nend");
  int handled = 0;
  interpreter.hooks.after_command = [&] {
    while (handled < resumes && handled++ < kStops) interpreter.run(list, [&] { return resumes > handled; });
  };
  EXPECT_EQ(run("continue\necho after"), "after");
  EXPECT_EQ(count, kStops);
}

TEST_F(Language, CompletesCommandsSettingsAndValues) {
  EXPECT_EQ(run("complete con"), "continue\n");
  EXPECT_EQ(run("complete set print "), "set print elements\nset print pretty\n");
  EXPECT_EQ(run("complete set pending o"), "set pending off\nset pending on\n");
  EXPECT_EQ(run("complete with print pretty -- cou"), "with print pretty -- count\n");
  EXPECT_EQ(run("complete help show print e"), "help show print elements\n");
}

TEST_F(Language, AsksUntilItGetsAnAnswer) {
  TextInput replies("maybe\n No\n\n");
  Console& console = interpreter.console;
  console.options.silent = true;
  console.set_asker([&](const std::string& prompt) { return replies.read_line(prompt); });
  EXPECT_FALSE(console.query("Sure? "));
  EXPECT_FALSE(console.query("Sure? ", DefaultAnswer::No));
  EXPECT_TRUE(console.query("Sure? "));
}

TEST(TextInput, TakesAnyLineEndingAndJoinsContinuedLines) {
  TextInput input("\xEF\xBB\xBFone\r\ntwo \\\r\nthree\rfour\\\\\nfive");
  for (const char* expected : {"one", "two three", "four\\\\", "five"})
    EXPECT_EQ(read_joined_line(input, ""), expected);
  EXPECT_EQ(read_joined_line(input, ""), std::nullopt);
}

}  // namespace
}  // namespace lanedb::cli
