#include "runtimes/numba/element_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "runtimes/numba/python_text.h"
#include "values/floats.h"

namespace lanedb::numba {
namespace {

using Cells = std::vector<std::string>;

constexpr int kPrecision = 8;

std::size_t widest(const Cells& cells) {
  std::size_t width = 0;
  for (const std::string& cell : cells) width = std::max(width, cell.size());
  return width;
}

Cells right_aligned(Cells cells, std::size_t least = 0) {
  const std::size_t width = std::max(widest(cells), least);
  for (std::string& cell : cells) cell.insert(0, width - cell.size(), ' ');
  return cells;
}

// NumPy does this arithmetic in the array's own precision.
double rounded_to(std::uint64_t size, double number) {
  if (size == 2)
    return static_cast<double>(decode_real(FloatFormat::Half, encode_real(FloatFormat::Half, number)));
  return size == 4 ? static_cast<float>(number) : number;
}

bool needs_exponents(const std::vector<double>& numbers, std::uint64_t size) {
  double least = INFINITY;
  double most = 0;
  for (const double number : numbers) {
    if (!std::isfinite(number) || number == 0) continue;
    least = std::min(least, std::fabs(number));
    most = std::max(most, std::fabs(number));
  }
  const double too_large = size == 8 ? 1e8 : size == 4 ? 1e6 : 1e3;
  return most > 0 &&
         (most >= too_large || least < rounded_to(size, 1e-4) || rounded_to(size, most / least) > 1000);
}

std::string without_trailing_zeros(std::string text) {
  text.erase(text.find_last_not_of('0') + 1);
  return text;
}

std::string positional(double number, std::uint64_t size) {
  const std::string text = shortest_digits(number, size).positional();
  if (text.size() - text.find('.') - 1 <= kPrecision) return text;
  return without_trailing_zeros(fmt::format("{:.{}f}", number, kPrecision));
}

// Gives them all as many digits as the most exacting needs, and as long an exponent as the longest.
Cells scientific(const std::vector<double>& numbers, std::uint64_t size) {
  std::size_t precision = 0;
  for (const double number : numbers) {
    const std::size_t shortest = shortest_digits(number, size).digits.size() - 1;
    const std::string cut = fmt::format("{:.{}e}", std::fabs(number), kPrecision).substr(0, kPrecision + 2);
    precision =
        std::max(precision, shortest <= kPrecision ? shortest : without_trailing_zeros(cut).size() - 2);
  }
  Cells cells;
  std::size_t longest = 0;
  for (const double number : numbers) {
    const Digits digits = shortest_digits(number, size);
    std::string text = digits.digits.size() - 1 == precision
                           ? fmt::format("{}{}.{}e{:+03}", digits.is_negative ? "-" : "", digits.digits[0],
                                         digits.digits.substr(1), digits.exponent)
                           : fmt::format("{:.{}e}", number, precision);
    if (!contains(text, ".")) text.insert(text.find('e'), ".");
    longest = std::max(longest, text.size() - text.find('e'));
    cells.push_back(std::move(text));
  }
  for (std::string& cell : cells)
    cell.insert(cell.find('e') + 2, longest - (cell.size() - cell.find('e')), '0');
  return cells;
}

Cells format_floats(const std::vector<double>& numbers, std::uint64_t size, bool shows_plus) {
  std::vector<double> finite;
  std::copy_if(numbers.begin(), numbers.end(), std::back_inserter(finite),
               [](double x) { return std::isfinite(x); });
  Cells texts;
  if (needs_exponents(finite, size)) {
    texts = scientific(finite, size);
  } else {
    for (const double number : finite) texts.push_back(positional(number, size));
  }
  std::size_t after_point = 0;
  for (const std::string& text : texts) after_point = std::max(after_point, text.size() - text.find('.'));
  Cells cells;
  auto next = texts.begin();
  for (const double number : numbers) {
    std::string cell = std::isfinite(number) ? *next++ : float_repr(number, size);
    if (std::isfinite(number)) cell.resize(cell.find('.') + after_point, ' ');
    cells.push_back(shows_plus && !cell.starts_with('-') ? "+" + cell : cell);
  }
  return right_aligned(std::move(cells));
}

Cells format_part(std::span<const ByteView> elements, std::uint64_t offset, std::uint64_t size,
                  bool shows_plus) {
  std::vector<double> numbers;
  for (const ByteView element : elements) numbers.push_back(load_float(element.subspan(offset, size)));
  return format_floats(numbers, size, shows_plus);
}

Cells format_complex(std::span<const ByteView> elements, std::uint64_t part) {
  Cells cells = format_part(elements, 0, part, false);
  Cells imaginary = format_part(elements, part, part, true);
  for (std::size_t i = 0; i < cells.size(); ++i)
    cells[i] += imaginary[i].insert(imaginary[i].find_last_not_of(' ') + 1, "j");
  return cells;
}

std::string format_alone(const NumbaType& item, ByteView bytes) {
  const auto number = load<std::int64_t>(bytes);
  const auto unused = static_cast<unsigned>(64 - 8 * std::min<std::size_t>(bytes.size(), 8));
  switch (item.kind) {
    case Kind::Bool:
      return number != 0 ? "True" : "False";
    case Kind::Integer:
      return item.type->is_signed() ? std::to_string(number << unused >> unused)
                                    : std::to_string(load<std::uint64_t>(bytes));
    case Kind::DateTime:
      return "'" + date_text(number, item.label) + "'";
    case Kind::TimeDelta:
      return date_text(number, "") == "NaT" ? "'NaT'" : std::to_string(number);
    case Kind::Bytes:
    case Kind::Characters:
      return text_repr(load_text(item, bytes), item.kind == Kind::Bytes);
    default:
      return "?";
  }
}

// Wraps `count` cells from `first` in brackets, one level for each extent.
std::string nest(const Cells& cells, std::size_t first, std::size_t count,
                 std::span<const std::uint64_t> shape) {
  if (shape.empty()) return cells[first];
  Cells parts;
  for (std::size_t i = 0; i < shape[0]; ++i)
    parts.push_back(nest(cells, first + i * (count / shape[0]), count / shape[0], shape.subspan(1)));
  return "[" + join(parts, ", ") + "]";
}

Cells format_nested_arrays(const NumbaType& type, std::span<const ByteView> elements) {
  const std::uint64_t count = type.type->count().value_or(0);
  const std::uint64_t size = type.item().size();
  std::vector<ByteView> inner;
  for (const ByteView element : elements)
    for (std::size_t i = 0; i < count; ++i) inner.push_back(element.subspan(i * size, size));
  const Cells flat = format_elements(type.item(), inner);
  Cells cells;
  for (std::size_t i = 0; i < elements.size(); ++i) cells.push_back(nest(flat, i * count, count, type.shape));
  return cells;
}

Cells format_records(const NumbaType& type, std::span<const ByteView> elements) {
  std::vector<Cells> rows(elements.size());
  for (const Field& field : type.fields) {
    std::vector<ByteView> column;
    for (const ByteView element : elements)
      column.push_back(element.subspan(field.offset, field.type->size()));
    const Cells cells = format_elements(*field.type, column);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(cells[i]);
  }
  Cells cells;
  for (const Cells& row : rows) cells.push_back(tuple_text(row));
  return cells;
}

std::string record_text(const NumbaType& record, bool names_alignment);

// As the type of a record's field.
std::string field_code(const NumbaType& type) {
  const std::string order = type.size() > 1 ? "<" : "";
  switch (type.kind) {
    case Kind::Bool:
      return "'?'";
    case Kind::Integer:
      return fmt::format("'{}{}{}'", order, type.type->is_signed() ? 'i' : 'u', type.size());
    case Kind::Float:
    case Kind::Complex:
      return fmt::format("'<{}{}'", type.kind == Kind::Float ? 'f' : 'c', type.size());
    case Kind::DateTime:
    case Kind::TimeDelta:
      return fmt::format("'<{}8[{}]'", type.kind == Kind::DateTime ? 'M' : 'm', type.label);
    case Kind::Bytes:
      return fmt::format("'S{}'", type.size());
    case Kind::Characters:
      return fmt::format("'<U{}'", type.size() / 4);
    case Kind::NestedArray: {
      Cells extents;
      for (const std::uint64_t extent : type.shape) extents.push_back(std::to_string(extent));
      return fmt::format("({}, {})", field_code(type.item()), tuple_text(extents));
    }
    default:
      return record_text(type, false);
  }
}

std::uint64_t natural_alignment(const NumbaType& type) {
  if (type.kind == Kind::NestedArray) return natural_alignment(type.item());
  std::uint64_t strictest = type.type->alignment();
  if (type.is_aligned)
    for (const Field& field : type.fields) strictest = std::max(strictest, natural_alignment(*field.type));
  return strictest;
}

// Whether a list of its fields is enough to describe it.
bool has_implied_offsets(const NumbaType& record) {
  const auto round_up = [&](std::uint64_t size, const NumbaType& type) {
    const std::uint64_t unit = record.is_aligned ? natural_alignment(type) : 1;
    return (size + unit - 1) / unit * unit;
  };
  std::uint64_t end = 0;
  for (const Field& field : record.fields) {
    if (field.offset != round_up(end, *field.type)) return false;
    end = field.offset + field.type->size();
  }
  return record.size() == round_up(end, record);
}

std::string record_text(const NumbaType& record, bool names_alignment) {
  Cells names, formats, offsets, pairs;
  for (const Field& field : record.fields) {
    names.push_back("'" + field.name + "'");
    formats.push_back(field_code(*field.type));
    offsets.push_back(std::to_string(field.offset));
    const bool is_nested = field.type->kind == Kind::NestedArray;
    pairs.push_back(
        fmt::format("({}, {}", names.back(), is_nested ? formats.back().substr(1) : formats.back() + ")"));
  }
  const bool says_aligned = names_alignment && record.is_aligned;
  if (!says_aligned && has_implied_offsets(record)) return "[" + join(pairs, ", ") + "]";
  return fmt::format("{{'names': [{}], 'formats': [{}], 'offsets': [{}], 'itemsize': {}{}}}",
                     join(names, ", "), join(formats, ", "), join(offsets, ", "), record.size(),
                     says_aligned ? ", 'aligned': True" : "");
}

}  // namespace

double load_float(ByteView bytes) {
  if (bytes.size() == 2) return static_cast<double>(decode_real(FloatFormat::Half, bytes));
  return bytes.size() == 4 ? load<float>(bytes) : load<double>(bytes);
}

std::u32string load_text(const NumbaType& item, ByteView bytes) {
  const std::size_t width = item.kind == Kind::Characters ? 4 : 1;
  std::u32string text;
  for (std::size_t at = 0; at + width <= bytes.size(); at += width)
    text += load<char32_t>(bytes.subspan(at, width));
  text.erase(text.find_last_not_of(U'\0') + 1);
  return text;
}

std::string tuple_text(const std::vector<std::string>& parts) {
  return "(" + join(parts, ", ") + (parts.size() == 1 ? ",)" : ")");
}

std::vector<std::string> format_elements(const NumbaType& item, std::span<const ByteView> elements) {
  if (item.kind == Kind::Float) return format_part(elements, 0, item.size(), false);
  if (item.kind == Kind::Complex) return format_complex(elements, item.size() / 2);
  if (item.kind == Kind::Record) return format_records(item, elements);
  if (item.kind == Kind::NestedArray) return format_nested_arrays(item, elements);
  Cells cells;
  for (const ByteView element : elements) cells.push_back(format_alone(item, element));
  if (item.kind == Kind::Bytes || item.kind == Kind::Characters) return cells;
  return right_aligned(std::move(cells), item.kind == Kind::Bool ? 5 : 0);
}

std::string dtype_text(const NumbaType& item) {
  if (item.kind == Kind::Record) return record_text(item, true);
  if (item.kind == Kind::Bytes) return fmt::format("'|S{}'", item.size());
  if (item.kind == Kind::Characters) return field_code(item);
  const bool is_time = item.kind == Kind::DateTime || item.kind == Kind::TimeDelta;
  return is_time ? "'" + item.type->name() + "'" : item.type->name();
}

bool is_default_dtype(const NumbaType& item) {
  const std::string& name = item.type->name();
  return name == "int64" || name == "float64" || name == "complex128" || name == "bool";
}

}  // namespace lanedb::numba
