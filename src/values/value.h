#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/type.h"
#include "values/viewpoint.h"

namespace lanedb {

// The default of `max-value-size`.
constexpr std::uint64_t kMaxValueSize = 65536;

// A type, and bytes that are read when they are first needed. Cheap to copy. It must not be used once the
// program has resumed or ended, unless it is a snapshot(). See also convert.h and parts.h.
class Value {
 public:
  // Stores `bit_size` bits of `bytes` at `bit_offset` within a value that is not simply in memory.
  using Writer = std::function<void(std::uint64_t bit_offset, std::uint64_t bit_size, ByteView bytes)>;
  // Why some bits are not known: "<optimized out>", and the error that using them gives.
  struct Absence {
    std::string text = "<optimized out>";
    std::string error = "value has been optimized out";
  };
  // A pointer, at byte `offset`, to something that has no address.
  struct SyntheticPointer {
    std::uint64_t offset = 0;
    std::shared_ptr<const Value> pointee;
    std::int64_t pointee_offset = 0;
  };
  struct Contents {
    Bytes bytes;    // any that are lacking at the end are absent
    Bytes missing;  // a set bit marks the same bit of `bytes` as absent; empty if none is
    Absence absence;
    std::vector<SyntheticPointer> synthetic_pointers;
  };

  // Of type void, like a convenience variable that was never set.
  Value();
  static Value at(const Type& type, Address address, Viewpoint viewpoint);
  // `bytes` is cut or padded with zeros to fit. The viewpoint is for following its pointers.
  static Value of(const Type& type, Bytes bytes, Viewpoint viewpoint = {});
  static Value of(const Type& type, Contents contents, Viewpoint viewpoint);
  static Value optimized_out(const Type& type, Viewpoint viewpoint = {});
  // Prints as `<reason>`.
  static Value absent(const Type& type, const std::string& reason, Viewpoint viewpoint = {});
  // Prints as `<error: message>` in a listing; using it gives the message.
  static Value failed(const Type& type, const std::string& message);

  const Type& type() const { return *type_; }
  // type().resolved()
  const Type& layout() const { return type_->resolved(); }
  TypeKind kind() const { return layout().kind(); }
  std::uint64_t size() const { return type_->size(); }
  const Viewpoint& viewpoint() const { return viewpoint_; }
  // Absent unless it is in memory. For a bit-field, that of its first byte.
  std::optional<Address> address() const { return address_; }
  unsigned bit_size() const { return bit_size_; }  // 0 unless it is a bit-field
  unsigned bit_offset() const { return bit_offset_; }

  // All of it; a bit-field's are extended to its type. Throws Error(Memory), or Error(Unavailable) if any
  // part is absent. The view lasts as long as this object.
  ByteView bytes() const;
  // Reads it now if it is lazy. Throws Error(Memory).
  void fetch() const;
  bool is_lazy() const { return !contents_; }
  // These two read nothing.
  bool is_wholly_absent() const;
  bool is_partly_absent() const;
  const Absence& absence() const;
  // The same bits, known and absent, whatever the types. Fetches both.
  bool has_same_contents(const Value& other) const;
  // Null unless this pointer or reference is a <synthetic pointer>.
  const SyntheticPointer* synthetic_pointer() const;
  bool has_synthetic_pointers() const { return contents_ && !contents_->synthetic_pointers.empty(); }

  // What lies `offset` bytes in. In memory, it may reach outside this value; elsewhere that throws.
  Value part(const Type& type, std::int64_t offset) const;
  Value bit_field(const Type& type, std::uint64_t bit_offset, unsigned bit_size) const;
  // The same bytes, or the same place, as another type.
  Value as(const Type& type) const;

  bool is_assignable() const { return !is_frozen_ && (address_ || writer_); }
  // Whether assign() leaves the program alone: a convenience variable, or part of one.
  bool is_in_debugger() const { return is_in_debugger_; }
  // Makes it assignable through `writer`.
  Value stored_by(Writer writer, bool is_in_debugger = false) const;
  // Stores size() bytes and returns the new value. Whoever owns a Stack of that program must then drop it.
  Value assign(ByteView bytes) const;

  // A copy that is safe to keep whatever the program does; it cannot be assigned to. Of a larger value it
  // keeps only the first `limit` bytes, so print the original. Throws Error(Memory).
  Value snapshot(std::uint64_t limit = kMaxValueSize) const;
  // Lets a snapshot's pointers be followed again.
  Value seen_from(Viewpoint viewpoint) const;

 private:
  Value(const Type& type, Viewpoint viewpoint) : type_(&type), viewpoint_(std::move(viewpoint)) {}
  std::uint64_t count_absent_bytes(bool wholly) const;

  const Type* type_;
  Viewpoint viewpoint_;
  std::optional<Address> address_;
  mutable std::shared_ptr<const Contents> contents_;  // of an enclosing value, perhaps; null while lazy
  mutable std::uint64_t contents_offset_ = 0;
  std::shared_ptr<const Writer> writer_;
  std::uint64_t writer_bit_offset_ = 0;
  std::shared_ptr<const std::optional<WorkItem>> kept_work_item_;
  unsigned bit_offset_ = 0;
  unsigned bit_size_ = 0;
  bool is_frozen_ = false;
  bool is_in_debugger_ = false;
};

struct NamedValue {
  std::string name;
  Value value;
};

}  // namespace lanedb
