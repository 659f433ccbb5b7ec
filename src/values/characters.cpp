#include "values/characters.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/interrupt.h"
#include "values/unicode.h"

namespace lanedb {
namespace {

// A bound on `set print elements unlimited`, for a pointer into memory that has no zero.
constexpr std::uint64_t kLongestText = std::uint64_t{16} << 20;

// One character, or one unit that is not part of any.
struct Glyph {
  char32_t code = 0;
  bool is_valid = true;

  bool operator==(const Glyph&) const = default;
};

// C has wchar_t only as a typedef.
std::string_view wide_prefix(const Type& type) {
  for (const Type* level = &type;; level = &level->target()) {
    if (level->name() == "wchar_t") return "L";
    if (level->name() == "char16_t") return "u";
    if (level->name() == "char32_t") return "U";
    if (level->kind() != TypeKind::Typedef && level->kind() != TypeKind::Qualified) return "";
  }
}

Glyph take_glyph(ByteView& text, std::size_t width) {
  if (width == 1) {
    std::string_view rest(reinterpret_cast<const char*>(text.data()), text.size());
    if (const std::optional<char32_t> code = take_utf8(rest)) {
      text = text.last(rest.size());
      return {*code};
    }
  }
  const auto unit = load<std::uint32_t>(text.first(width));
  text = text.subspan(width);
  if (width == 2 && unit >> 10 == 0x36 && text.size() >= 2 && load<std::uint16_t>(text) >> 10 == 0x37) {
    const char32_t code = 0x10000 + ((unit & 0x3ff) << 10 | (load<std::uint16_t>(text) & 0x3ff));
    text = text.subspan(2);
    return {code};
  }
  return {unit, width > 1};
}

void append_glyph(std::string& text, Glyph glyph, char quote, std::size_t width) {
  constexpr std::string_view kCodes = "\a\b\f\n\r\t\v\033", kLetters = "abfnrtve";
  const std::size_t escape =
      glyph.code < 0x20 && glyph.code != 033 ? kCodes.find(static_cast<char>(glyph.code)) : kCodes.npos;
  if (escape != kCodes.npos) {
    text += {'\\', kLetters[escape]};
  } else if (glyph.is_valid && is_printable(glyph.code)) {
    if (glyph.code == static_cast<char32_t>(quote) || glyph.code == '\\') text += '\\';
    append_utf8(text, glyph.code);
  } else if (width == 1 && glyph.is_valid) {
    std::string bytes;
    append_utf8(bytes, glyph.code);
    for (const char byte : bytes) text += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  } else {
    const std::uint32_t code = glyph.code;
    text += code <= 0777 ? fmt::format("\\{:03o}", code) : fmt::format("\\x{:x}", code);
  }
}

std::size_t width_of(const Type& character) {
  return std::clamp<std::size_t>(character.size(), 1, 4);
}

}  // namespace

bool is_character(const Type& type) {
  const Type& layout = type.resolved();
  return layout.kind() == TypeKind::Char ||
         (layout.kind() == TypeKind::Integer && !wide_prefix(type).empty());
}

std::string format_character(std::uint32_t code, const Type& type) {
  const std::size_t width = width_of(type);
  if (width < 4) code &= (1U << 8 * width) - 1;
  std::string text = std::string(wide_prefix(type)) + '\'';
  append_glyph(text, {code, width > 1 || code < 0x80}, '\'', width);
  return text + '\'';
}

std::string quote_text(ByteView text, const Type& character, const PrintOptions& options, bool is_cut) {
  const std::size_t width = width_of(character);
  std::string result(wide_prefix(character));
  const std::size_t start = result.size();
  bool is_open = false;
  for (std::uint64_t shown = 0; text.size() >= width && shown < options.elements;) {
    const Glyph glyph = take_glyph(text, width);
    std::uint64_t count = 1;
    for (ByteView rest = text; rest.size() >= width && take_glyph(rest, width) == glyph; text = rest) ++count;
    shown += count;
    if (count > options.repeats) {
      result += std::exchange(is_open, false) ? "\", '" : result.size() > start ? ", '" : "'";
      append_glyph(result, glyph, '\'', width);
      result += fmt::format("' <repeats {} times>", count);
      continue;
    }
    if (!std::exchange(is_open, true)) result += result.size() > start ? ", \"" : "\"";
    for (; count > 0; --count) append_glyph(result, glyph, '"', width);
  }
  if (is_open) result += '"';
  if (result.size() == start) result += "\"\"";
  return is_cut || text.size() >= width ? result + "..." : result;
}

std::string format_text(ByteView text, const Type& character, const PrintOptions& options) {
  return quote_text(text, character, options, false);
}

std::string format_text(Address address, std::uint64_t length, const Type& character,
                        const Viewpoint& viewpoint, const PrintOptions& options) {
  const std::uint64_t shown = std::min({length, options.elements, kLongestText});
  Bytes text(shown * width_of(character));
  viewpoint.read(address, text);
  return quote_text(text, character, options, shown < length);
}

TerminatedText format_terminated_text(Address address, const Type& character, const Viewpoint& viewpoint,
                                      const PrintOptions& options) {
  const std::size_t width = width_of(character);
  const std::uint64_t limit = std::min(options.elements, kLongestText) * width;
  Bytes text;
  while (true) {
    check_interrupt();
    Bytes chunk(64 * width);
    const std::size_t count = viewpoint.read_some(address + text.size(), chunk) / width * width;
    if (count == 0) {
      const std::string quoted = text.empty() ? "" : quote_text(text, character, options, false);
      if (text.size() >= limit) return {quoted, text.size()};
      return {fmt::format("{}<error: Cannot access memory at address {:#x}>", quoted,
                          address.offset + text.size()),
              text.size()};
    }
    for (std::size_t i = 0; i < count; i += width) {
      const ByteView unit = ByteView(chunk).subspan(i, width);
      const bool is_end = load<std::uint32_t>(unit) == 0;
      if (is_end || text.size() >= limit)
        return {quote_text(text, character, options, !is_end), text.size() + (is_end ? width : 0)};
      text.insert(text.end(), unit.begin(), unit.end());
    }
  }
}

}  // namespace lanedb
