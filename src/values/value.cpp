#include "values/value.h"

#include <algorithm>

#include "base/error.h"
#include "values/bits.h"
#include "values/size_limit.h"

namespace lanedb {
namespace {

// Beyond this, a size is far more likely to be garbage than something that the user wants copied.
constexpr std::uint64_t kLargestFetch = std::uint64_t{64} << 20;
constexpr std::uint64_t kLargestAllowed = std::uint64_t{1} << 30;
std::uint64_t largest_copy = kLargestFetch;

void check_size(std::uint64_t size) {
  if (size <= largest_copy) return;
  throw Error(ErrorKind::Usage, "value requires {} bytes, which is more than max-value-size{}", size,
              largest_copy == kLargestAllowed ? " can allow" : "");
}

// Widens the low `bits` of `bytes` to all of it.
void extend(Bytes& bytes, unsigned bits, bool is_signed) {
  if (is_signed && bits > 0 && (bytes[(bits - 1) / 8] >> (bits - 1) % 8 & 1) != 0)
    set_bits(bytes, bits, bytes.size() * 8 - bits);
}

std::uint8_t missing_bits(const Value::Contents& contents, std::uint64_t index) {
  if (index >= contents.bytes.size()) return 0xff;
  return contents.missing.empty() ? 0 : contents.missing[index];
}

}  // namespace

void allow_copies_of(std::uint64_t size) {
  largest_copy = std::clamp(size, kLargestFetch, kLargestAllowed);
}

Value::Value() : type_(&builtin_type(BuiltinType::Void)) {
  static const auto nothing = std::make_shared<const Contents>(Contents{Bytes(1)});
  contents_ = nothing;
}

Value Value::at(const Type& type, Address address, Viewpoint viewpoint) {
  Value value(type, std::move(viewpoint));
  value.address_ = address;
  return value;
}

Value Value::of(const Type& type, Bytes bytes, Viewpoint viewpoint) {
  check_size(type.size());
  bytes.resize(type.size());
  return of(type, Contents{std::move(bytes), {}, {{}, {}}}, std::move(viewpoint));
}

Value Value::of(const Type& type, Contents contents, Viewpoint viewpoint) {
  Value value(type, std::move(viewpoint));
  value.contents_ = std::make_shared<const Contents>(std::move(contents));
  return value;
}

Value Value::optimized_out(const Type& type, Viewpoint viewpoint) {
  return of(type, Contents{}, std::move(viewpoint));
}

Value Value::absent(const Type& type, const std::string& reason, Viewpoint viewpoint) {
  return of(type, Contents{.absence = {"<" + reason + ">", "value is not available: " + reason}},
            std::move(viewpoint));
}

Value Value::failed(const Type& type, const std::string& message) {
  return of(type, Contents{.absence = {"<error: " + message + ">", message}}, {});
}

void Value::fetch() const {
  if (contents_) return;
  check_size(size());
  Bytes bytes(kind() == TypeKind::Function || kind() == TypeKind::Void ? 0 : size());
  if (bit_size_ == 0) {
    viewpoint_.read(*address_, bytes);
  } else {
    read_bits(viewpoint_, *address_, bit_offset_, bytes, 0, bit_size_);
    extend(bytes, bit_size_, layout().is_signed());
  }
  contents_ = of(*type_, std::move(bytes)).contents_;
  contents_offset_ = 0;
}

ByteView Value::bytes() const {
  fetch();
  if (is_partly_absent()) {
    if (!viewpoint_.is_type_only()) throw Error(ErrorKind::Unavailable, "{}", absence().error);
    contents_ = of(*type_, Bytes()).contents_;
    contents_offset_ = 0;
  }
  return size() == 0 ? ByteView() : ByteView(contents_->bytes).subspan(contents_offset_, size());
}

std::uint64_t Value::count_absent_bytes(bool wholly) const {
  if (!contents_) return 0;
  const std::uint64_t held = contents_->bytes.size(), end = contents_offset_ + size();
  std::uint64_t count = end - std::clamp(held, contents_offset_, end);
  if (contents_->missing.empty()) return count;
  for (std::uint64_t i = contents_offset_; i < std::min(end, held); ++i)
    count += wholly ? contents_->missing[i] == 0xff : contents_->missing[i] != 0;
  return count;
}

bool Value::is_wholly_absent() const {
  if (size() == 0) return contents_ && contents_->bytes.empty() && !absence().text.empty();
  return count_absent_bytes(true) == size();
}

bool Value::is_partly_absent() const {
  return count_absent_bytes(false) > 0;
}

const Value::Absence& Value::absence() const {
  static const Absence usual,
      synthetic{"<synthetic pointer>", "Cannot take the value of a synthetic pointer."};
  return synthetic_pointer() ? synthetic : contents_ ? contents_->absence : usual;
}

bool Value::has_same_contents(const Value& other) const {
  if (size() != other.size()) return false;
  fetch();
  other.fetch();
  for (std::uint64_t i = 0; i < size(); ++i) {
    const std::uint64_t here = contents_offset_ + i, there = other.contents_offset_ + i;
    if (here >= contents_->bytes.size() && there >= other.contents_->bytes.size()) break;
    const std::uint8_t missing = missing_bits(*contents_, here);
    if (missing != missing_bits(*other.contents_, there)) return false;
    if (missing != 0xff && ((contents_->bytes[here] ^ other.contents_->bytes[there]) & ~missing) != 0)
      return false;
  }
  return true;
}

const Value::SyntheticPointer* Value::synthetic_pointer() const {
  if (!contents_ || contents_->synthetic_pointers.empty()) return nullptr;
  if (kind() != TypeKind::Pointer && !layout().is_reference()) return nullptr;
  for (const SyntheticPointer& pointer : contents_->synthetic_pointers)
    if (pointer.offset == contents_offset_) return &pointer;
  return nullptr;
}

Value Value::part(const Type& type, std::int64_t offset) const {
  const auto start = static_cast<std::uint64_t>(offset);
  const bool is_inside = start <= size() && type.size() <= size() - start;
  if (!is_inside && !address_)
    throw Error(ErrorKind::Usage, "Attempt to take address of value not located in memory.");
  Value result = *this;
  result.type_ = &type;
  result.bit_offset_ = result.bit_size_ = 0;
  if (address_) result.address_ = *address_ + start;
  if (!is_inside) result.contents_ = nullptr;
  if (!is_inside) result.writer_ = nullptr;
  result.contents_offset_ += start;
  result.writer_bit_offset_ += start * 8;
  return result;
}

Value Value::bit_field(const Type& type, std::uint64_t bit_offset, unsigned bit_size) const {
  bit_size = static_cast<unsigned>(std::min<std::uint64_t>(bit_size, type.size() * 8));
  if (bit_size == 0 || bytes_for_bits(bit_offset + bit_size) > size())
    throw Error(ErrorKind::BadInput, "A bit-field lies outside its record.");
  Value result = *this;
  result.type_ = &type;
  result.bit_offset_ = bit_offset % 8;
  result.bit_size_ = bit_size;
  if (address_) result.address_ = *address_ + bit_offset / 8;
  result.writer_bit_offset_ += bit_offset;
  result.contents_offset_ = 0;
  if (!contents_) return result;

  Contents field{.absence = contents_->absence};
  const std::uint64_t first = contents_offset_ * 8 + bit_offset;
  if (bytes_for_bits(first + bit_size) <= contents_->bytes.size()) {
    Bytes missing(type.size());
    if (!contents_->missing.empty()) copy_bits(missing, 0, contents_->missing, first, bit_size);
    if (missing == Bytes(type.size())) {
      field.bytes.resize(type.size());
      copy_bits(field.bytes, 0, contents_->bytes, first, bit_size);
      extend(field.bytes, bit_size, type.resolved().is_signed());
    }
  }
  result.contents_ = std::make_shared<const Contents>(std::move(field));
  return result;
}

Value Value::as(const Type& type) const {
  if (type.size() != size()) return part(type, 0);
  Value result = *this;
  result.type_ = &type;
  return result;
}

Value Value::stored_by(Writer writer, bool is_in_debugger) const {
  fetch();
  Value result = *this;
  if (is_in_debugger) result.address_.reset();
  if (is_in_debugger) result.bit_offset_ = result.bit_size_ = 0;
  result.writer_ = std::make_shared<const Writer>(std::move(writer));
  result.writer_bit_offset_ = 0;
  result.is_frozen_ = false;
  result.is_in_debugger_ = is_in_debugger;
  return result;
}

Value Value::assign(ByteView bytes) const {
  if (is_frozen_) throw Error(ErrorKind::Usage, "Left operand of assignment is not a modifiable lvalue.");
  if (!is_assignable()) throw Error(ErrorKind::Usage, "Left operand of assignment is not an lvalue.");
  CHECK(bytes.size() == size());
  const std::uint64_t bits = bit_size_ != 0 ? bit_size_ : size() * 8;
  if (!viewpoint_.is_type_only()) {
    if (writer_)
      (*writer_)(writer_bit_offset_, bits, bytes);
    else
      write_bits(viewpoint_, *address_, bit_offset_, bytes, 0, bits);
  }
  Bytes stored(size());
  copy_bits(stored, 0, bytes, 0, bits);
  extend(stored, bit_size_, layout().is_signed());
  Value result = *this;
  result.contents_ = of(*type_, std::move(stored)).contents_;
  result.contents_offset_ = 0;
  return result;
}

Value Value::snapshot(std::uint64_t limit) const {
  Value result(*type_, {});
  result.address_ = address_;
  result.bit_offset_ = bit_offset_;
  result.bit_size_ = bit_size_;
  result.is_frozen_ = true;
  result.kept_work_item_ = kept_work_item_;
  // A record with no state, such as SYCL's nd_item, stands for the work-item in which it was read.
  if (!kept_work_item_ && layout().is_record() && size() <= 1)
    result.kept_work_item_ = std::make_shared<const std::optional<WorkItem>>(viewpoint_.work_item());

  limit = std::clamp<std::uint64_t>(limit, 16, kLargestFetch);
  if (is_lazy() && size() > limit) {
    Contents start{Bytes(limit), {}, {"<unavailable>", "value is not available"}};
    viewpoint_.read(*address_, start.bytes);
    result.contents_ = std::make_shared<const Contents>(std::move(start));
    return result;
  }
  fetch();
  result.contents_ = contents_;
  result.contents_offset_ = contents_offset_;
  if (!contents_->synthetic_pointers.empty()) {
    Contents copy = *contents_;
    for (SyntheticPointer& pointer : copy.synthetic_pointers)
      pointer.pointee = std::make_shared<const Value>(pointer.pointee->snapshot(limit));
    result.contents_ = std::make_shared<const Contents>(std::move(copy));
  }
  return result;
}

Value Value::seen_from(Viewpoint viewpoint) const {
  Value result = *this;
  result.viewpoint_ = kept_work_item_ ? viewpoint.with_work_item(*kept_work_item_) : std::move(viewpoint);
  return result;
}

}  // namespace lanedb
