#include "frontends/cli/view/value_text.h"

#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "debugger/doubts.h"

namespace lanedb::cli {

std::optional<Format> take_format(std::string_view& text) {
  if (!text.starts_with('/')) return std::nullopt;
  text.remove_prefix(1);
  Format format;
  const bool is_backward = text.starts_with('-');
  if (is_backward) text.remove_prefix(1);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  if (!digits.empty()) {
    const std::optional<std::int64_t> count = parse_integer(digits);
    if (!count || *count < 0 || *count > std::numeric_limits<int>::max())
      throw Error(ErrorKind::Usage, "Numeric constant too large.");
    format.count = *count;
    text.remove_prefix(digits.size());
  }
  if (is_backward) format.count = -format.count;
  for (; !text.empty() && std::islower(static_cast<unsigned char>(text.front())); text.remove_prefix(1)) {
    if (contains("bhwg", text.substr(0, 1))) {
      format.size = text.front();
    } else if (text.front() == 'r') {
      format.raw = true;
    } else if (contains("xduotacfszi", text.substr(0, 1))) {
      format.letter = text.front();
    } else {
      throw Error(ErrorKind::Usage, "Undefined output format \"{}\".", text.front());
    }
  }
  text = trim(text);
  return format;
}

void check_value_format(const Format& format, std::string_view command) {
  if (format.size != 0)
    throw Error(ErrorKind::Usage, "Size letters are meaningless in \"{}\" command.", command);
  if (format.count != 1)
    throw Error(ErrorKind::Usage, "Item count other than 1 is meaningless in \"{}\" command.", command);
  if (format.letter == 'i')
    throw Error(ErrorKind::Usage, "Format letter \"i\" is meaningless in \"{}\" command.", command);
}

PrintOptions print_options(const Session& session, const Format& format) {
  PrintOptions options = session.debugger.print_options;
  options.format = format.letter;
  options.raw = options.raw || format.raw;
  return options;
}

Value evaluate_to_show(Session& session, std::string_view text) {
  const DoubtedValue result = evaluate_with_doubts(session.debugger, text, session.debugger.focus());
  for (const std::string& doubt : result.doubts) session.console.warning(doubt);
  return result.value;
}

void warn_of_overrun(Session& session, Address start, std::uint64_t size) {
  const std::string doubt = doubt_about(session.debugger, session.debugger.focus(), {start, size});
  if (!doubt.empty()) session.console.warning(doubt);
}

std::string record_value(Session& session, const Value& value, const Format& format) {
  const PrintOptions options = print_options(session, format);
  const std::size_t number = session.debugger.store.record(value, options.max_value_size);
  return fmt::format("${} = {}", number, format_value(value, options));
}

std::string address_text(const Session& session, std::uint64_t address) {
  const Console& console = session.console;
  std::string text = console.styled(Style::Address, fmt::format("{:#x}", address));
  const std::string name = session.inferior().modules().name_of(address);
  return name.empty() ? text : fmt::format("{} <{}>", text, console.styled(Style::Function, name));
}

}  // namespace lanedb::cli
