#include "device/builtins/printf.h"

#include <algorithm>
#include <clocale>
#include <cstdio>

#include "device/builtins/planes.h"

namespace lanedb::builtins {
namespace {

// The C library formats fields up to this size without allocating.
constexpr int widest_field = 900;

// %[flags][width][.precision][vN][length]conversion
struct Specifier {
  std::string_view flags;
  int width = 0;
  int precision = -1;
  int components = 1;
  unsigned bits = 0;  // from the length modifier, or 0
  char conversion = 0;
};

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

class Printer {
 public:
  Printer(std::span<char> out, std::string_view format, std::span<const PrintfArgument> arguments,
          StringReader strings)
      : out_(out), format_(format), arguments_(arguments), strings_(strings) {}

  std::optional<std::size_t> print() {
    while (!format_.empty()) {
      if (take("%%")) {
        append("%");
      } else if (take("%")) {
        if (!print_argument(take_specifier())) return std::nullopt;
      } else {
        append(take_prefix(format_.find('%')));
      }
    }
    return length_;
  }

 private:
  std::string_view take_prefix(std::size_t size) {
    const std::string_view prefix = format_.substr(0, size);
    format_.remove_prefix(prefix.size());
    return prefix;
  }

  bool take(std::string_view text) { return format_.starts_with(text) && !take_prefix(text.size()).empty(); }

  const PrintfArgument* take_argument() {
    if (arguments_.empty()) return nullptr;
    const PrintfArgument* argument = arguments_.data();
    arguments_ = arguments_.subspan(1);
    return argument;
  }

  int take_number() {
    if (take("*")) {
      const PrintfArgument* argument = take_argument();
      const std::int64_t given = argument ? sign_extend(argument->components[0], 32) : 0;
      return static_cast<int>(std::clamp<std::int64_t>(given, -widest_field, widest_field));
    }
    int number = 0;
    for (const char digit : take_prefix(format_.find_first_not_of("0123456789")))
      number = std::min(number * 10 + (digit - '0'), widest_field);
    return number;
  }

  Specifier take_specifier() {
    Specifier specifier;
    specifier.flags = take_prefix(format_.find_first_not_of("-+ #0")).substr(0, 8);
    specifier.width = take_number();
    if (take(".")) specifier.precision = take_number();
    if (take("v")) specifier.components = take_number();
    if (take("hh"))
      specifier.bits = 8;
    else if (take("hl"))
      specifier.bits = 32;
    else if (take("h"))
      specifier.bits = 16;
    else if (take("ll") || take("l") || take("z") || take("j") || take("t"))
      specifier.bits = 64;
    if (!format_.empty()) specifier.conversion = take_prefix(1)[0];
    return specifier;
  }

  void append(std::string_view text) { length_ += text.copy(out_.data() + length_, out_.size() - length_); }

  void append_padded(const Specifier& specifier, std::string_view text) {
    const bool left = specifier.width < 0 || is_one_of('-', specifier.flags);
    if (left) append(text);
    for (auto size = static_cast<int>(text.size()); size < std::abs(specifier.width); ++size) append(" ");
    if (!left) append(text);
  }

  template <typename Number>
  void append_number(const Specifier& specifier, const char* length, Number number) {
    std::array<char, 24> format{};
    std::snprintf(format.data(), format.size(), "%%%.*s*.*%s%c", static_cast<int>(specifier.flags.size()),
                  specifier.flags.data(), length, specifier.conversion);
    std::array<char, widest_field + 320> text{};  // a double has up to 309 digits before its point
    std::snprintf(text.data(), text.size(), format.data(), specifier.width, specifier.precision, number);
    append(text.data());
  }

  bool print_component(const Specifier& specifier, Type type, std::uint64_t bits) {
    const char conversion = specifier.conversion;
    const unsigned size = std::min<unsigned>(type.bits, specifier.bits != 0 ? specifier.bits : 32);
    if (is_one_of(conversion, "di")) {
      append_number(specifier, "l", sign_extend(bits, size));
    } else if (is_one_of(conversion, "ouxX")) {
      append_number(specifier, "l", bits & all_ones(size));
    } else if (is_one_of(conversion, "aAeEfFgG")) {
      append_number(specifier, "", to_number(bits, type));
    } else if (conversion == 'c') {
      const auto letter = static_cast<char>(bits);
      append_padded(specifier, {&letter, 1});
    } else if (conversion == 'p') {
      append_number(specifier, "", reinterpret_cast<const void*>(bits));
    } else if (conversion == 's') {
      const std::optional<std::string_view> text = strings_.read(strings_.context, bits);
      if (!text) return false;
      append_padded(specifier, specifier.precision < 0 ? *text : text->substr(0, specifier.precision));
    } else {
      return false;
    }
    return true;
  }

  bool print_argument(const Specifier& specifier) {
    const PrintfArgument* argument = take_argument();
    if (!argument || specifier.components < 1 || specifier.components > argument->type.components)
      return false;
    for (int i = 0; i < specifier.components; ++i) {
      if (i > 0) append(",");
      if (!print_component(specifier, argument->type, argument->components[i])) return false;
    }
    return true;
  }

  std::span<char> out_;
  std::string_view format_;
  std::span<const PrintfArgument> arguments_;
  StringReader strings_;
  std::size_t length_ = 0;
};

}  // namespace

std::optional<std::size_t> format_printf(std::span<char> out, std::string_view format,
                                         std::span<const PrintfArgument> arguments, StringReader strings) {
  // A kernel's decimal point does not follow the program's locale. The "C" locale is a static object.
  const locale_t previous = uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
  const std::optional<std::size_t> length = Printer(out, format, arguments, strings).print();
  uselocale(previous);
  return length;
}

}  // namespace lanedb::builtins
