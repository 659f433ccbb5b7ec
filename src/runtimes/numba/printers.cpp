#include "runtimes/numba/printers.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "runtimes/numba/array_repr.h"
#include "runtimes/numba/containers.h"
#include "runtimes/numba/element_format.h"
#include "runtimes/numba/python_text.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::numba {
namespace {

// Writes one value, within one limit for all the elements in it.
class Repr {
 public:
  explicit Repr(const PrintOptions& options) : options_(options), room_(options.elements) {}

  std::string of(const Value& value) {
    const NumbaType* type = numba_type_of(value.type());
    if (value.is_wholly_absent()) return value.absence().text;
    try {
      return type ? of(value, *type) : format_nested(value, options_);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
      return error.kind() == ErrorKind::Unavailable ? value.absence().text
                                                    : fmt::format("<error: {}>", error.what());
    }
  }

 private:
  std::string of(const Value& value, const NumbaType& type) {
    switch (type.kind) {
      case Kind::Array:
      case Kind::NestedArray:
        return array_repr(ArrayView::of(value, type), options_);
      case Kind::Tuple:
        if (type.label == kListSlice) return enclosed("[", *as_sequence(value, type), "]");
        return type.label + (type.label.empty() ? tuple_text(items(*as_sequence(value, type)))
                                                : enclosed("(", *as_sequence(value, type), ")"));
      case Kind::TypedList:
      case Kind::List:
        return enclosed("[", *as_sequence(value, type), "]");
      case Kind::TypedDict:
      case Kind::Set:
        return table(read_table(value, type, room_), type.kind == Kind::Set);
      case Kind::Optional:
      case Kind::RecordView:
        return of(unwrapped(value));
      case Kind::Record:
        return tuple_text(fields(value, type, false));
      case Kind::Instance:
        return instance(value, type);
      case Kind::Range:
      case Kind::Slice:
        return bounds(value, type.kind);
      case Kind::None:
        return type.label.empty() ? "None" : type.label;
      default:
        const std::optional<Text> text = read_text(value, type, options_.elements);
        return text ? quoted(*text, type) : scalar(value, type);
    }
  }

  // Instances can refer to each other.
  std::string instance(const Value& value, const NumbaType& type) {
    constexpr std::uint64_t kDeepest = 100;
    if (depth_ >= std::min(options_.max_depth, kDeepest) || (depth_ > 0 && !take_room()))
      return type.label + "(...)";
    const ScopedValue deeper(depth_, depth_ + 1);
    return type.label + "(" + join(fields(attributes_of(value, type), type.item(), true), ", ") + ")";
  }

  std::string scalar(const Value& value, const NumbaType& type) const {
    if (options_.format != 0) {
      PrintOptions plain = options_;
      plain.raw = true;
      return format_nested(value, plain);
    }
    const ByteView bytes = value.bytes();
    const std::size_t half = bytes.size() / 2;
    if (type.kind == Kind::Float) return float_repr(load_float(bytes), bytes.size());
    if (type.kind == Kind::Complex)
      return complex_repr(load_float(bytes.first(half)), load_float(bytes.last(half)), half);
    const std::string text(trim(format_elements(type, std::span(&bytes, 1)).front()));
    const std::string unit = type.label.empty() ? "" : ",'" + type.label + "'";
    if (type.kind == Kind::TimeDelta) return "np.timedelta64(" + text + unit + ")";
    if (type.kind != Kind::DateTime) return text;
    // NumPy names the unit where the text does not imply it.
    const bool is_implied = text != "'NaT'" && type.label != "h" && type.label != "W";
    return "np.datetime64(" + text + (is_implied ? "" : unit) + ")";
  }

  static std::string quoted(const Text& text, const NumbaType& type) {
    const std::string shown =
        text_repr(text.characters, type.kind == Kind::Buffer || type.kind == Kind::Bytes) +
        (text.characters.size() < text.size ? "..." : "");
    return type.type->name().starts_with("bytearray") ? "bytearray(" + shown + ")" : shown;
  }

  static std::string bounds(const Value& value, Kind kind) {
    const std::int64_t step = to_integer(member(value, "step"));
    const auto bound = [&](std::string_view name) {
      const std::int64_t number = to_integer(member(value, name));
      using Limits = std::numeric_limits<std::int64_t>;
      return kind == Kind::Slice && (number == Limits::max() || number == Limits::min())
                 ? "None"
                 : std::to_string(number);
    };
    return fmt::format("{}({}, {}{})", kind == Kind::Range ? "range" : "slice", bound("start"), bound("stop"),
                       kind == Kind::Range && step == 1 ? "" : fmt::format(", {}", step));
  }

  bool take_room() {
    check_interrupt();
    return room_ > 0 && room_-- > 0;
  }

  std::vector<std::string> items(const Sequence& sequence) {
    std::vector<std::string> parts;
    while (parts.size() < sequence.size && take_room()) parts.push_back(of(sequence.at(parts.size())));
    if (parts.size() < sequence.size) parts.emplace_back("...");
    return parts;
  }

  std::string enclosed(const char* open, const Sequence& sequence, const char* close) {
    return open + join(items(sequence), ", ") + close;
  }

  std::string table(const Table& all, bool is_set) {
    if (is_set && all.size == 0) return "set()";
    std::vector<std::string> parts;
    for (const Table::Entry& entry : all.entries) {
      if (!take_room()) break;
      parts.push_back(of(entry.key));
      if (!is_set) parts.back() += ": " + of(entry.value);
    }
    if (parts.size() < all.size) parts.emplace_back("...");
    return "{" + join(parts, ", ") + "}";
  }

  std::vector<std::string> fields(const Value& record, const NumbaType& type, bool with_names) {
    std::vector<std::string> parts;
    for (const Field& field : type.fields)
      parts.push_back((with_names ? field.name + "=" : "") +
                      of(record.part(*field.type->type, static_cast<std::int64_t>(field.offset))));
    return parts;
  }

  const PrintOptions& options_;
  std::uint64_t room_;
  std::uint64_t depth_ = 0;
};

// For an editor to unfold.
void add_children(Rendering& rendering, const Value& value, const NumbaType& type) {
  const auto numbered = [&](const Sequence& sequence) {
    const std::string summary = std::move(rendering.summary);
    rendering = array_rendering(summary, sequence.size, sequence.at);
  };
  if (const std::optional<Sequence> sequence = as_sequence(value, type)) return numbered(*sequence);
  if (type.kind == Kind::Array && type.rank > 0) {
    const ArrayView view = ArrayView::of(value, type);
    return numbered({static_cast<std::uint64_t>(view.axes[0].extent), [view, value](std::uint64_t i) {
                       const Subscript row{make_size(i)};
                       return view.index(value, std::span(&row, 1));
                     }});
  }
  if (type.kind != Kind::Record && type.kind != Kind::Instance) return;
  const Value record = type.kind == Kind::Record ? value : attributes_of(value, type);
  std::vector<NamedValue> fields;
  for (const Member& field : record.layout().members())
    fields.push_back({field.name, member_value(record, field)});
  const std::string summary = std::move(rendering.summary);
  rendering = fields_rendering(summary, std::move(fields));
}

std::optional<Rendering> render(const Value& value, const NumbaType& type, const PrintOptions& options) {
  // Numbers stay as GDB has them, but a byte is no character.
  const bool is_number = type.kind == Kind::Float ||
                         (type.kind == Kind::Integer && (type.size() > 1 || options.output_radix != 10));
  if (is_number || value.is_wholly_absent()) return std::nullopt;
  Rendering rendering;
  if (type.kind == Kind::Optional && !value.is_partly_absent()) {
    rendering.stand_in = unwrapped(value);
    rendering.is_brief = true;
    return rendering;
  }
  const bool is_brief = is_scalar(*type.type) || type.kind == Kind::Complex || type.kind == Kind::String ||
                        type.kind == Kind::None;
  const bool is_shown = !options.summary || (is_brief && type.kind != Kind::RecordView);
  rendering.summary = is_shown ? python_repr(value, options) : "...";
  try {
    if (is_shown) add_children(rendering, value, type);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;  // the summary already tells of any other
  }
  rendering.is_summary_complete = true;
  rendering.is_brief = is_shown && is_brief;
  return rendering;
}

}  // namespace

std::string python_repr(const Value& value, const PrintOptions& options) {
  return Repr(options).of(value);
}

void add_printers(PrinterRegistry& printers, const bool* is_enabled) {
  const auto add = [&](std::string name, std::vector<Kind> kinds) {
    printers.add(
        "Numba", std::move(name), [is_enabled, kinds](const Value& value, const PrintOptions& options) {
          const NumbaType* type = *is_enabled ? numba_type_of(value.type()) : nullptr;
          const bool is_own = type && std::find(kinds.begin(), kinds.end(), type->kind) != kinds.end();
          return is_own ? render(value, *type, options) : std::nullopt;
        });
  };
  add("array", {Kind::Array, Kind::NestedArray});
  add("record", {Kind::Record, Kind::RecordView});
  add("tuple", {Kind::Tuple});
  add("str", {Kind::String, Kind::Buffer, Kind::Bytes, Kind::Characters});
  add("list", {Kind::TypedList, Kind::List});
  add("dict", {Kind::TypedDict});
  add("set", {Kind::Set});
  add("jitclass", {Kind::Instance});
  add("scalar", {Kind::Bool, Kind::Integer, Kind::Complex, Kind::DateTime, Kind::TimeDelta, Kind::Optional,
                 Kind::Range, Kind::Slice, Kind::None});
}

}  // namespace lanedb::numba
