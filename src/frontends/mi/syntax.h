#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// MI's commands and records as text.
namespace lanedb::mi {

std::string c_string(std::string_view text);

// The inside of a record, a tuple or a list, in order. An item of a list may have no name.
class Fields {
 public:
  Fields& add(std::string_view name, std::string_view value) { return add_text(name, c_string(value)); }
  Fields& number(std::string_view name, std::int64_t value) { return add(name, std::to_string(value)); }
  Fields& tuple(std::string_view name, const Fields& inside) {
    return add_text(name, "{" + inside.text_ + "}");
  }
  Fields& list(std::string_view name, const Fields& inside) {
    return add_text(name, "[" + inside.text_ + "]");
  }
  Fields& append(const Fields& more) { return more.empty() ? *this : add_text("", more.text_); }

  bool empty() const { return text_.empty(); }
  // A whole line: "^done,value=\"1\"\n".
  std::string record(std::string_view head) const;
  bool operator==(const Fields&) const = default;

 private:
  Fields& add_text(std::string_view name, std::string_view text);

  std::string text_;
};

// Removes the digits that a line begins with, and returns them.
std::string take_token(std::string_view& line);
// Throws "Invalid number".
std::int64_t parse_number(std::string_view text);
// Also for one that does not fit.
int parse_int(std::string_view text);
// Sixteen digits.
std::string address_text(std::uint64_t address);

// What follows a command's name.
class Arguments {
 public:
  using Options = std::map<std::string, std::string, std::less<>>;

  Arguments(std::string command, std::string_view text);

  // Removes "--thread 2" from among the options that every command has, which come first.
  Options take_common_options();
  // Removes leading options, and a "--" after them. An entry such as "-c=" takes a value.
  Options take_options(std::initializer_list<std::string_view> known);
  // Removes the next word if it is this one.
  bool take_if(std::string_view word);
  // Throws the usage unless that many words are left.
  void expect(std::size_t least, std::size_t most, std::string_view usage) const;
  // The words that are left, without their quotes.
  std::vector<std::string> words() const;
  std::string word(std::size_t index) const { return words().at(index); }
  std::size_t size() const { return words().size(); }
  // What is left, as it was sent, for the commands that hand it to the command line.
  std::string text() const { return std::string(rest()); }
  // The words from that one on, with blanks between.
  std::string joined(std::size_t first = 0) const;

 private:
  std::string take_word();
  std::string_view rest() const { return std::string_view(text_).substr(taken_); }

  std::string command_;
  std::string text_;
  std::size_t taken_ = 0;
};

}  // namespace lanedb::mi
