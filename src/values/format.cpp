#include "values/format.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/scope_exit.h"
#include "values/characters.h"
#include "values/convert.h"
#include "values/parts.h"
#include "values/printers.h"
#include "values/scalars.h"

namespace lanedb {
namespace {

// Holds even with `max-depth unlimited`: references and printers can lead in circles.
constexpr std::uint64_t kDeepest = 100;
// How much of an array `elements unlimited` reads.
constexpr std::uint64_t kLargestUnlimited = std::uint64_t{32} << 20;

// Each level has its own limit of `elements`, so nested or damaged containers could multiply without end.
// All levels together get this many times as much.
constexpr std::uint64_t kPartsPerElement = 250;
constexpr std::uint64_t kLongestText = std::uint64_t{256} << 20;

// Ends the whole value, where an Error would end only one part.
struct TooLong {};

bool is_aggregate(const Type& layout) {
  return layout.is_record() || layout.kind() == TypeKind::Array;
}

// How many elements of a fetched array, from `index` on, are alike.
std::int64_t run_length(const Value& array, std::int64_t index) {
  const auto count = static_cast<std::int64_t>(*array.layout().count());
  const Value item = element(array, index);
  const auto size = static_cast<std::int64_t>(item.size());
  std::int64_t run = 1;
  if (!array.is_partly_absent()) {
    const std::uint8_t* first = array.bytes().data() + index * size;
    while (index + run < count && std::memcmp(first, first + run * size, item.size()) == 0) ++run;
    return run;
  }
  // The rest of a cut snapshot is all alike, and can be huge.
  if (item.is_wholly_absent() &&
      array.part(array_of(item.type(), count - index), index * size).is_wholly_absent())
    return count - index;
  for (; index + run < count && item.has_same_contents(element(array, index + run)); ++run) check_interrupt();
  return run;
}

class Formatter {
 public:
  explicit Formatter(const PrintOptions& options) : options_(options) {
    options_.max_value_size = std::min(options.max_value_size, kLargestUnlimited);
  }

  std::string top_level(const Value& value);
  std::string nested(const Value& value) {
    guarded([&] { whole(value); }, "<error reading variable: {}>");
    return std::move(text_);
  }

 private:
  // What has been shown of one complete object.
  using VirtualBases = std::vector<const Type*>;

  template <typename Action>
  void guarded(Action action, fmt::format_string<const char*> message = "<error: {}>");
  void whole(const Value& value);
  void any(const Value& value);
  std::optional<Rendering> render(const Value& value) const;
  void rendered(const Value& value, const Rendering& rendering);
  void children(const Rendering& rendering);
  void reference(const Value& value);
  void array(const Value& value);
  bool string(const Value& value, bool is_cut);
  void elements(const Value& value, bool is_cut);
  void record(const Value& value, VirtualBases& shown);
  void bases(const Value& value, VirtualBases& shown);
  void field(const Value& value, const Member& member);
  void pointer_prefix(Value& value);

  bool is_too_deep() const { return depth_ >= std::min(options_.max_depth, kDeepest); }
  void break_line() { text_ += '\n' + std::string(2 * (depth_ + options_.indent), ' '); }
  void separate(bool is_first, bool on_lines) {
    if (!is_first) text_ += on_lines ? "," : ", ";
    if (on_lines) break_line();
  }

  PrintOptions options_;
  std::string text_;
  std::uint64_t depth_ = 0;
  std::uint64_t parts_ = 0;
  std::vector<const Member*> open_statics_;
  std::vector<std::pair<Address, const Type*>> open_referents_;
  std::vector<std::pair<Address, const Type*>> open_containers_;
};

template <typename Action>
void Formatter::guarded(Action action, fmt::format_string<const char*> message) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    text_ += fmt::format(message, error.what());
  }
}

std::optional<Rendering> Formatter::render(const Value& value) const {
  if (options_.raw || !options_.printers) return std::nullopt;
  return options_.printers->render(value, options_);
}

void Formatter::whole(const Value& value) {
  try {
    any(value);
  } catch (const TooLong&) {
    text_ += text_.size() > kLongestText
                 ? "... <too long to show; lower \"print elements\" or \"print max-depth\">"
                 : fmt::format("... <more than {} parts; raise \"print elements\" to see more>", parts_ - 1);
  }
}

void Formatter::any(const Value& value) {
  check_interrupt();
  if (parts_++ / kPartsPerElement >= std::max(options_.elements, PrintOptions().elements) ||
      text_.size() > kLongestText)
    throw TooLong();
  const Type& type = value.layout();
  if (type.is_reference()) return reference(value);
  if (value.size() <= options_.max_value_size && !(options_.summary && is_aggregate(type))) value.fetch();
  // A record with no state is not missed when it is optimised out, so a printer may still know it.
  const bool is_absent = value.is_wholly_absent() && !(is_aggregate(type) && value.has_synthetic_pointers());
  if (!is_absent || (type.is_record() && type.size() <= 1)) {
    if (const std::optional<Rendering> rendering = render(value)) return rendered(value, *rendering);
  }
  if (options_.summary && is_aggregate(type)) {
    text_ += "...";
  } else if (is_absent ||
             (value.is_partly_absent() && !is_aggregate(type) && type.kind() != TypeKind::Complex)) {
    text_ += value.absence().text;
  } else if (type.kind() == TypeKind::Array) {
    array(value);
  } else if (!type.is_record()) {
    text_ += format_scalar(value, options_);
  } else if (is_too_deep() || (type.kind() == TypeKind::Union && depth_ > 0 && !options_.unions)) {
    text_ += "{...}";
  } else {
    VirtualBases shown;
    record(value, shown);
  }
}

void Formatter::rendered(const Value& value, const Rendering& rendering) {
  const ScopedValue summary(options_.summary, options_.summary && !rendering.is_brief);
  if (options_.summary && rendering.is_summary_complete) {
    text_ += "...";
    return;
  }
  text_ += rendering.summary;
  if (rendering.stand_in) {
    // It may be the printer's own type again.
    const ScopedValue depth(depth_, depth_ + 1);
    const ScopedValue indent(options_.indent, options_.indent - 1);
    if (depth_ < kDeepest) guarded([&] { any(*rendering.stand_in); });
  }
  if (!rendering.child || rendering.is_summary_complete) return;
  const std::pair identity(value.address().value_or(Address{}), &value.layout());
  if (value.address() && std::count(open_containers_.begin(), open_containers_.end(), identity) != 0) {
    text_ += rendering.summary.empty() ? "{...}" : " = {...}";
    return;
  }
  open_containers_.push_back(identity);
  const ScopeExit close([&] { open_containers_.pop_back(); });
  children(rendering);
}

void Formatter::children(const Rendering& rendering) {
  using Shape = Rendering::Shape;
  const bool has_summary = !rendering.summary.empty() || rendering.stand_in;
  const bool on_lines = rendering.shape == Shape::Array ? options_.array : options_.pretty;
  const bool is_elided = options_.summary || is_too_deep();
  const std::uint64_t step = rendering.shape == Shape::Map ? 2 : 1;
  std::uint64_t index = 0;
  bool is_open = false;
  const auto open = [&] {
    if (!std::exchange(is_open, true)) text_ += has_summary ? " = {" : "{";
  };
  guarded([&] {
    const ScopedValue depth(depth_, depth_ + 1);
    const ScopeExit opens_for_an_error([&] {
      if (std::uncaught_exceptions() == 0) return;
      open();
      if (index > 0) text_ += ", ";
    });
    for (; index < rendering.child_count.value_or(kUnlimited); ++index) {
      const std::optional<NamedValue> child = rendering.child(index);
      if (!child) break;
      if (rendering.shape == Shape::Array && child->value.size() <= options_.max_value_size)
        child->value.fetch();
      open();
      if (is_elided || index / step * rendering.child_weight >= options_.elements) {
        text_ += "...";
        break;
      }
      const bool is_key = step == 2 && index % 2 == 0;
      if (step == 1 || is_key) separate(index == 0, on_lines);
      if (is_key) text_ += '[';
      if (rendering.shape == Shape::Fields) text_ += child->name + " = ";
      if (rendering.shape == Shape::Array && options_.array_indexes) text_ += fmt::format("[{}] = ", index);
      guarded([&] { any(child->value); });
      if (is_key) text_ += "] = ";
    }
  });
  if (is_open && on_lines && !is_elided) break_line();
  if (is_open || !has_summary) text_ += is_open ? "}" : "{}";
}

void Formatter::reference(const Value& value) {
  value.fetch();
  if (value.is_partly_absent() && !value.synthetic_pointer()) {
    text_ +=
        options_.summary && is_aggregate(value.layout().target().resolved()) ? "..." : value.absence().text;
    return;
  }
  const Value target = referent(value);
  if (const std::optional<Rendering> rendering = render(value)) return rendered(value, *rendering);
  if (options_.summary && is_aggregate(target.layout())) {
    text_ += "...";
    return;
  }
  if (options_.address && target.address()) text_ += fmt::format("@{:#x}: ", target.address()->offset);
  const std::pair identity(target.address().value_or(Address{}), &target.layout());
  if (std::find(open_referents_.begin(), open_referents_.end(), identity) != open_referents_.end()) {
    text_ += "{...}";
    return;
  }
  open_referents_.push_back(identity);
  guarded([&] { any(target); }, "<error reading variable: {}>");
  open_referents_.pop_back();
}

void Formatter::array(const Value& value) {
  const Type& type = value.layout();
  const std::uint64_t count = type.count().value_or(0), stride = type.target().size();
  if (count == 0 || stride == 0) {
    text_ += value.address()
                 ? format_scalar(make_pointer(type.target(), *value.address(), value.viewpoint()), options_)
                 : "{}";
    return;
  }
  if (count > value.size() / stride)
    throw Error(ErrorKind::BadInput, "The array's length does not fit its size.");
  const std::uint64_t budget = options_.elements == kUnlimited ? kLargestUnlimited : options_.max_value_size;
  // Elements that are each too large to read stay lazy, and are cut in their turn.
  const std::uint64_t kept = value.is_lazy() && stride <= budget ? std::min(count, budget / stride) : count;
  const Value shown = kept == count ? value : value.part(array_of(type.target(), kept), 0);
  if (stride <= budget) shown.fetch();
  if (string(shown, kept < count)) return;
  if (is_too_deep())
    text_ += "{...}";
  else
    elements(shown, kept < count);
}

bool Formatter::string(const Value& value, bool is_cut) {
  const Type& character = value.layout().target();
  if (!is_character(character) || has_number_format(options_) || value.layout().is_vector() ||
      value.is_partly_absent())
    return false;
  ByteView text = value.bytes();
  const std::size_t width = character.size();
  const std::size_t first = options_.null_stop ? 0 : is_cut ? text.size() : text.size() - width;
  for (std::size_t i = first; i < text.size(); i += width) {
    if (load<std::uint32_t>(text.subspan(i, width)) != 0) continue;
    text = text.first(i);
    is_cut = false;
  }
  text_ += quote_text(text, character, options_, is_cut);
  return true;
}

void Formatter::elements(const Value& value, bool is_cut) {
  const auto count = static_cast<std::int64_t>(*value.layout().count());
  // A vector of chars holds small numbers.
  const bool is_bytes =
      value.layout().is_vector() && is_character(value.layout().target()) && options_.format == 0;
  const ScopedValue format(options_.format, !is_bytes                                        ? options_.format
                                            : value.layout().target().resolved().is_signed() ? 'd'
                                                                                             : 'u');
  text_ += '{';
  std::int64_t index = 0;
  for (std::uint64_t shown = 0; index < count && shown < options_.elements;) {
    const ScopedValue depth(depth_, depth_ + 1);
    separate(index == 0, options_.array);
    if (options_.array_indexes) text_ += fmt::format("[{}] = ", index);
    const Value item = element(value, index);
    const bool may_repeat =
        options_.repeats != kUnlimited && !value.is_lazy() && !item.has_synthetic_pointers();
    const std::int64_t run = may_repeat ? run_length(value, index) : 1;

    guarded([&] { any(item); });
    const bool is_repeated = static_cast<std::uint64_t>(run) > options_.repeats;
    if (is_repeated) text_ += fmt::format(" <repeats {} times>", run);
    index += is_repeated ? run : 1;
    shown += is_repeated ? options_.repeats : 1;
  }
  if (index < count || is_cut) text_ += "...";
  if (options_.array) break_line();
  text_ += '}';
}

void Formatter::bases(const Value& value, VirtualBases& shown) {
  for (const BaseClass& base : value.layout().bases()) {
    if (base.is_virtual) {
      if (std::any_of(shown.begin(), shown.end(),
                      [&](const Type* old) { return same_type(*old, *base.type); }))
        continue;
      shown.push_back(base.type);
    }
    const ScopedValue depth(depth_, depth_ + 1);
    if (options_.pretty) break_line();
    text_ += "<" + base.type->resolved().name() + "> = ";
    guarded([&] {
      const Value part = base_value(value, base);
      if (const std::optional<Rendering> rendering = render(part))
        rendered(part, *rendering);
      else if (is_too_deep())
        text_ += "{...}";
      else
        record(part, shown);
    });
    text_ += ", ";
  }
}

void Formatter::record(const Value& value, VirtualBases& shown) {
  const Type& type = value.layout();
  if (type.is_declaration()) {
    text_ += "<incomplete type>";
    return;
  }
  text_ += '{';
  bases(value, shown);
  if (type.members().empty()) {
    text_ += "<No data fields>}";
    return;
  }
  bool is_first = true;
  for (const Member& member : type.members()) {
    if (member.is_static && !options_.static_members) continue;
    const ScopedValue depth(depth_, depth_ + 1);
    if (is_first && !type.bases().empty() && options_.pretty) {
      break_line();
      text_ += "members of " + type.name() + ":";
    }
    separate(std::exchange(is_first, false), options_.pretty);
    if (member.is_static) text_ += "static ";
    if (!member.name.empty()) text_ += member.name + " = ";
    guarded([&] { field(value, member); });
  }
  if (options_.pretty) break_line();
  text_ += '}';
}

void Formatter::field(const Value& value, const Member& member) {
  if (std::find(open_statics_.begin(), open_statics_.end(), &member) != open_statics_.end()) {
    text_ += "<same as static member of an already seen type>";
    return;
  }
  const Value part = member_value(value, member);
  if (member.name.starts_with("_vptr") && !part.is_partly_absent()) {
    text_ +=
        format_scalar(part.as(pointer_to(builtin_type(BuiltinType::Void))), {.address = options_.address});
    return;
  }
  // An anonymous struct or union is no level of its own.
  const ScopedValue limit(options_.max_depth, std::min(options_.max_depth, kDeepest) + member.name.empty());
  if (!member.is_static) return any(part);
  open_statics_.push_back(&member);
  const ScopeExit close([&] { open_statics_.pop_back(); });
  any(part);
}

// `print object` also changes `value`, to point at the complete object.
void Formatter::pointer_prefix(Value& value) {
  const Type& layout = value.layout();
  const bool is_pointer = layout.kind() == TypeKind::Pointer;
  if (is_pointer) {
    const std::string& target = layout.target().unqualified().name();
    const bool is_text =
        target == "char" || target == "wchar_t" || target == "char16_t" || target == "char32_t";
    if (has_number_format(options_) || (is_text && value.type().unqualified().kind() == TypeKind::Pointer))
      return;
  } else if (render(value)) {
    return;
  }
  if (options_.object && !value.is_partly_absent() && layout.target().resolved().is_record()) {
    if (const std::optional<Value> object = dynamic_object(is_pointer ? dereference(value) : value)) {
      const Value typed = object->as(qualified(object->type(), layout.target().qualifiers()));
      value = is_pointer ? address_of(typed) : cast(typed, reference_to(typed.type()));
    }
  }
  text_ += "(" + type_name(value.type()) + ") ";
}

std::string Formatter::top_level(const Value& original) {
  Value value = original;
  if (value.size() <= options_.max_value_size) value.fetch();
  const bool is_absent = value.is_wholly_absent() && !value.synthetic_pointer();
  if (!is_absent &&
      (value.layout().is_reference() || (value.kind() == TypeKind::Pointer && !render(value)))) {
    pointer_prefix(value);
  } else if (const std::optional<Value> object = options_.object ? dynamic_object(value) : std::nullopt) {
    value = *object;
    text_ += "(" + value.layout().name() + ") ";
  }
  whole(value);
  return std::move(text_);
}

}  // namespace

std::string format_value(const Value& value, const PrintOptions& options) {
  return Formatter(options).top_level(value);
}

std::string format_nested(const Value& value, const PrintOptions& options) {
  return Formatter(options).nested(value);
}

}  // namespace lanedb
