#include "frontends/dap/wire.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace lanedb::dap {
namespace {

using editor::Message;
using editor::Urgency;

constexpr std::string_view kLength = "content-length:";
constexpr std::size_t kLongestHeader = 4096;

std::size_t find_length(std::string_view text) {
  return std::search(text.begin(), text.end(), kLength.begin(), kLength.end(),
                     [](unsigned char letter, char wanted) { return std::tolower(letter) == wanted; }) -
         text.begin();
}

std::optional<std::int64_t> length_in(std::string_view header) {
  std::optional<std::int64_t> length;
  for (const std::string_view line : split(header, '\n')) {
    if (find_length(line) == 0 && !line.empty()) {
      length = parse_integer(trim(line.substr(kLength.size(), line.find('\r') - kLength.size())));
    } else if (!contains(line, ": ") || contains(line, "{")) {
      return std::nullopt;
    }
  }
  return length >= 0 ? length : std::nullopt;
}

}  // namespace

std::optional<Message> Wire::take_message(std::string& input) {
  const std::size_t discarded = std::min(to_discard_, input.size());
  input.erase(0, discarded);
  to_discard_ -= discarded;
  if (is_lost_) return skip_to_header(input);
  // Line ends and byte-order marks may stand before a header.
  input.erase(0, input.find_first_not_of("\r\n\xEF\xBB\xBF"));
  const std::size_t end = std::string_view(input).substr(0, kLongestHeader).find("\r\n\r\n");
  if (end == std::string::npos && input.size() < kLongestHeader) return std::nullopt;
  const std::optional<std::int64_t> length =
      end == std::string::npos ? std::nullopt : length_in(input.substr(0, end));
  if (!length) {
    input.erase(0, 1);
    is_lost_ = true;
    return Message{.problem = "The message has no valid Content-Length header."};
  }
  const std::size_t size = end + 4 + *length;
  if (static_cast<std::size_t>(*length) > editor::longest_message()) {
    to_discard_ = size;
    return Message{.problem = editor::too_long_message()};
  }
  if (input.size() < size) return std::nullopt;
  Message message = {.text = input.substr(end + 4, *length)};
  input.erase(0, size);
  return message;
}

std::optional<Message> Wire::skip_to_header(std::string& input) {
  const std::size_t start = find_length(input);
  is_lost_ = start == input.size();
  input.erase(0, is_lost_ ? input.size() - std::min(input.size(), kLength.size()) : start);
  return is_lost_ ? std::nullopt : take_message(input);
}

Urgency Wire::urgency(const Message& message, bool /*is_first*/) {
  if (message.is_end) return Urgency::End;
  try {
    const std::string command = Arguments::parse(message.text).text("command");
    if (command == "pause") return Urgency::Pause;
    if (command == "disconnect" || command == "terminate") return Urgency::End;
  } catch (const Error&) {
    // It is answered with that error.
  }
  return Urgency::Brief;
}

std::string Wire::wrap_output(std::string_view text, bool is_from_program) {
  return wrap(make_event(
      "output", Object().text("category", is_from_program ? "stdout" : "console").text("output", text)));
}

std::string Wire::wrap(Object message) {
  const std::string text = message.number("seq", ++last_number_).dump();
  return fmt::format("Content-Length: {}\r\n\r\n{}", text.size(), text);
}

Object make_event(std::string_view name, const Object& body) {
  return Object().text("type", "event").text("event", name).object("body", body);
}

}  // namespace lanedb::dap
