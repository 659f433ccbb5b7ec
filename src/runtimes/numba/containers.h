#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtimes/numba/numba_type.h"
#include "values/value.h"

// What lies behind the pointers of Numba's containers. None of it is in the debug information. All throw
// Error(Memory), or Error(BadInput) where the sizes that they find contradict the type.
namespace lanedb::numba {

// The class of a named tuple that stands for part of a list.
constexpr std::string_view kListSlice = "ListSlice";

struct Sequence {
  std::uint64_t size = 0;
  std::function<Value(std::uint64_t)> at;
};

// Of a Tuple, TypedList or List; nothing for other kinds.
std::optional<Sequence> as_sequence(const Value& value, const NumbaType& type);

struct Table {
  struct Entry {
    Value key;
    Value value;  // void in a set
  };

  std::uint64_t size = 0;
  std::vector<Entry> entries;  // no more than were asked for
};
// Of a TypedDict or Set, in the order in which Numba iterates.
Table read_table(const Value& value, const NumbaType& type, std::uint64_t limit);

struct Text {
  std::uint64_t size = 0;
  std::u32string characters;  // no more than were asked for
};
// Of a String, Buffer, Bytes or Characters; nothing for other kinds.
std::optional<Text> read_text(const Value& value, const NumbaType& type, std::uint64_t limit);
// A string that lives in the debugger.
Value make_text(std::u32string_view text);

// The value of an Optional, or the record behind a RecordView; anything else as it is.
Value unwrapped(const Value& value);
// The record of an Instance's attributes.
Value attributes_of(const Value& instance, const NumbaType& type);

}  // namespace lanedb::numba
