// -var-*.

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/mi/variable_object.h"
#include "stack/stack.h"

namespace lanedb::mi {
namespace {

const std::vector<std::string> kFormatNames = {"natural",     "binary", "decimal",
                                               "hexadecimal", "octal",  "zero-hexadecimal"};
constexpr std::array kFormatLetters = {'\0', 't', 'd', 'x', 'o', 'z'};

char parse_format(const std::string& word) {
  return kFormatLetters.at(cli::parse_choice(word, kFormatNames));
}

const std::string& format_name(char letter) {
  return kFormatNames.at(std::find(kFormatLetters.begin(), kFormatLetters.end(), letter) -
                         kFormatLetters.begin());
}

VariableObject* find_below(VariableObject& object, const std::string& name) {
  if (object.name() == name) return &object;
  if (!name.starts_with(object.name() + ".")) return nullptr;
  for (const auto& [index, child] : object.children) {
    if (VariableObject* found = find_below(*child, name)) return found;
  }
  return nullptr;
}

std::int64_t count_below(const VariableObject& object) {
  std::int64_t count = 0;
  for (const auto& [index, child] : object.children) count += 1 + count_below(*child);
  return count;
}

Focus frame_at(Server& server, const std::string& word) {
  Focus focus = server.debugger.focus();
  if (word == "*" || word == "@") return focus;
  const std::uint64_t address = parse_number(word);
  for (focus.level = 0; const Frame* frame = server.debugger.find_frame(focus); focus.level++) {
    // GDB's frame address is where the frame pointer points, or else the canonical one.
    if (frame->id().cfa == address || frame->id().cfa == address + 16) return focus;
  }
  throw Error(ErrorKind::NotFound, "No frame at address {}.", word);
}

class VariableObjects {
 public:
  Fields create(Server& server, Arguments& arguments) {
    arguments.expect(3, 4, "NAME FRAME EXPRESSION [LANE_MASK].");
    const std::vector<std::string> words = arguments.words();
    const std::string name = words[0] == "-" ? fmt::format("var{}", ++last_number_) : words[0];
    if (!std::isalpha(static_cast<unsigned char>(name[0])))
      throw Error(ErrorKind::Usage, "-var-create: name of object must begin with a letter");
    const Focus focus = frame_at(server, words[1]);
    if (words.size() == 3) return add(make(server, name, words[2], focus, words[1] == "@"));
    std::vector<std::unique_ptr<VariableObject>> made;
    for (const int lane : LaneMask(parse_number(words[3].starts_with("0x") ? words[3] : "0x" + words[3])))
      made.push_back(
          make(server, fmt::format("{}-{}", name, lane), words[2], in_lane(server, focus, lane), false));
    Fields list;
    for (std::unique_ptr<VariableObject>& object : made) list.tuple("var", add(std::move(object)));
    return Fields().list("vars", list);
  }

  Fields remove(Arguments& arguments) {
    const bool keeps_it = arguments.take_if("-c");
    arguments.expect(1, 1, "[-c] NAME.");
    VariableObject& object = named(arguments.word(0));
    const std::int64_t count = count_below(object) + (keeps_it ? 0 : 1);
    if (keeps_it) {
      object.children.clear();
    } else if (object.parent() != nullptr) {
      object.parent()->children.erase(object.index());
    } else {
      std::erase_if(roots_, [&](const auto& root) { return root.get() == &object; });
    }
    return Fields().number("ndeleted", count);
  }

  Fields list_children(Arguments& arguments) {
    arguments.expect(1, 4, "[PRINT_VALUES] NAME [FROM TO]");
    const std::vector<std::string> words = arguments.words();
    const std::size_t at = words.size() % 2 == 0 ? 1 : 0;
    const PrintValues values = at == 1 ? parse_print_values(words[0]) : PrintValues::None;
    VariableObject& object = named(words[at]);
    const bool has_range = words.size() > 2;
    const std::vector<VariableObject*> children = object.list_children(
        has_range ? parse_number(words[at + 1]) : -1, has_range ? parse_number(words[at + 2]) : -1);
    Fields list;
    for (VariableObject* child : children)
      list.tuple("child", Fields()
                              .add("name", child->name())
                              .add("exp", child->expression())
                              .append(child->description(values)));
    Fields fields = Fields().number("numchild", std::ssize(children)).append(object.hint());
    if (!children.empty()) fields.list("children", list);
    return fields.number("has_more",
                         !children.empty() && children.back()->index() + 1 < object.count_children() ? 1 : 0);
  }

  Fields update(Server& server, Arguments& arguments) {
    arguments.expect(1, 2, "[PRINT_VALUES] NAME.");
    const PrintValues values =
        arguments.size() == 2 ? parse_print_values(arguments.word(0)) : PrintValues::None;
    const std::string name = arguments.words().back();
    // A floating one follows the focus, which moves without changing the program.
    server.program_changed();
    Fields changes;
    if (name != "*" && name != "@") named(name).update(changes, values, true);
    for (auto root = roots_.rbegin(); root != roots_.rend(); ++root) {
      if (name == "*" || (name == "@" && (*root)->is_floating())) (*root)->update(changes, values, false);
    }
    return Fields().list("changelist", changes);
  }

  VariableObject& named(const std::string& name) {
    VariableObject* found = find(name);
    if (found == nullptr) throw Error(ErrorKind::NotFound, "Variable object not found");
    return *found;
  }

 private:
  VariableObject* find(const std::string& name) {
    for (const std::unique_ptr<VariableObject>& root : roots_) {
      if (VariableObject* found = find_below(*root, name)) return found;
    }
    return nullptr;
  }

  std::unique_ptr<VariableObject> make(Server& server, const std::string& name, const std::string& expression,
                                       const Focus& focus, bool is_floating) {
    if (find(name) != nullptr) throw Error(ErrorKind::Usage, "Duplicate variable object name");
    return std::make_unique<VariableObject>(server, name, expression, focus, is_floating);
  }

  Fields add(std::unique_ptr<VariableObject> made) {
    VariableObject& object = *roots_.emplace_back(std::move(made));
    return Fields()
        .add("name", object.name())
        .append(object.description(PrintValues::All))
        .number("has_more", object.is_printed() && object.count_children() > 0 ? 1 : 0);
  }

  std::vector<std::unique_ptr<VariableObject>> roots_;
  int last_number_ = 0;
};

using Words = std::vector<std::string>;

Fields set_format(VariableObject& object, const Words& words) {
  object.format = parse_format(words[1]);
  object.description(PrintValues::None);
  return Fields().add("format", format_name(object.format)).add("value", object.text());
}

Fields path_expression(VariableObject& object, const Words&) {
  const std::string path = object.path();
  if (path.empty()) throw Error(ErrorKind::Usage, "No expression names this variable object.");
  return Fields().add("path_expr", path);
}

void add_object_commands(Commands& commands, const std::shared_ptr<VariableObjects>& objects) {
  const auto add = [&](const char* name, std::string usage,
                       std::function<Fields(VariableObject&, const Words&)> action) {
    commands[name] = {Command::Kind::Looks, [objects, usage, action](Server&, Arguments& arguments) {
                        const std::size_t count = split_words(usage).size();
                        arguments.expect(count, usage.ends_with("...") ? kAny : count, usage);
                        return action(objects->named(arguments.word(0)), arguments.words());
                      }};
  };
  add("-var-set-format", "NAME FORMAT", set_format);
  add("-var-info-path-expression", "NAME", path_expression);
  add("-var-show-format", "NAME", [](VariableObject& object, const Words&) {
    return Fields().add("format", format_name(object.format));
  });
  add("-var-info-type", "NAME",
      [](VariableObject& object, const Words&) { return Fields().add("type", object.type()); });
  add("-var-info-num-children", "NAME", [](VariableObject& object, const Words&) {
    return Fields().add("numchild", std::to_string(object.count_children()));
  });
  add("-var-info-expression", "NAME", [](VariableObject& object, const Words&) {
    return Fields().add("lang", object.language()).add("exp", object.expression());
  });
  add("-var-show-attributes", "NAME", [](VariableObject& object, const Words&) {
    return Fields().add("attr", object.is_editable() ? "editable" : "noneditable");
  });
  add("-var-assign", "NAME EXPRESSION...", [](VariableObject& object, const Words& words) {
    object.assign(join({words.begin() + 1, words.end()}, " "));
    return Fields().add("value", object.text());
  });
  add("-var-set-frozen", "NAME FLAG", [](VariableObject& object, const Words& words) {
    object.is_frozen = cli::parse_bool(words[1]);
    return Fields();
  });
  add("-var-set-update-range", "NAME FROM TO", [](VariableObject& object, const Words& words) {
    object.update_range = {parse_number(words[1]), parse_number(words[2])};
    return Fields();
  });
}

}  // namespace

void add_variable_commands(Commands& commands) {
  using enum Command::Kind;
  const auto objects = std::make_shared<VariableObjects>();
  add_object_commands(commands, objects);
  commands["-var-create"] = {
      Looks, [objects](Server& server, Arguments& arguments) { return objects->create(server, arguments); }};
  commands["-var-update"] = {
      Looks, [objects](Server& server, Arguments& arguments) { return objects->update(server, arguments); }};
  commands["-var-delete"] = {Always,
                             [objects](Server&, Arguments& arguments) { return objects->remove(arguments); }};
  commands["-var-list-children"] = {
      Looks, [objects](Server&, Arguments& arguments) { return objects->list_children(arguments); }};
  commands["-var-evaluate-expression"] = {
      Looks, [objects](Server&, Arguments& arguments) {
        const Arguments::Options options = arguments.take_options({"-f="});
        arguments.expect(1, 1, "[-f FORMAT] NAME");
        VariableObject& object = objects->named(arguments.word(0));
        return Fields().add("value",
                            object.text(options.empty() ? object.format : parse_format(options.at("-f"))));
      }};
  commands["-enable-pretty-printing"] = {Always, [](Server& server, Arguments&) {
                                           server.uses_printers = true;
                                           return Fields();
                                         }};
}

}  // namespace lanedb::mi
