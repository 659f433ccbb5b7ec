#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "values/value.h"

// Values as GDB prints them. A part that cannot be read is shown as such, and its neighbours are still shown.
namespace lanedb {

class PrinterRegistry;

constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

// Each is the `set print` setting of that name.
struct PrintOptions {
  std::uint64_t elements = 200;
  std::uint64_t repeats = 10;
  std::uint64_t max_depth = 20;
  std::uint64_t max_value_size = kMaxValueSize;  // an array is read no further than this, then ends in "..."
  unsigned output_radix = 10;
  bool pretty = false;
  bool array = false;
  bool array_indexes = false;
  bool address = true;
  bool symbol = true;
  bool object = false;
  bool static_members = true;
  bool unions = true;
  bool null_stop = false;

  char format = 0;       // one of xduotacfsz, as in `print/x`; or 0
  bool raw = false;      // use no printers
  bool summary = false;  // `frame-arguments scalars`: a record or an array is "..."
  int indent = 0;        // how many levels of two blanks `pretty` starts from, as in `backtrace full`
  const PrinterRegistry* printers = nullptr;
};

// What follows `$1 = ` and what `output` prints: `(int *) 0x4010 <counter>`. Throws if the value itself
// cannot be read.
std::string format_value(const Value& value, const PrintOptions& options = {});
// As a member, a local or a frame's argument: `0x4010 <counter>`. Throws only Error(Interrupted).
std::string format_nested(const Value& value, const PrintOptions& options = {});

// "0x401136 <main+4>", as `print/a` has it.
std::string format_address(std::uint64_t address, const Viewpoint& viewpoint);
// In double quotes, with escapes, repeats and the limit of `elements`. `character` gives the width of each.
std::string format_text(ByteView text, const Type& character, const PrintOptions& options);
// The same for `length` characters in memory, of which it reads only those that it shows.
std::string format_text(Address address, std::uint64_t length, const Type& character,
                        const Viewpoint& viewpoint, const PrintOptions& options);

struct Examined {
  std::string text;
  Value value;             // for `$__`
  std::uint64_t size = 0;  // how far to advance
};
// One item of `x`. `letter` is one of xduotacfsz and `size` is in bytes (of a character, for `s`). Numbers in
// x, o, t and z are padded with zeros. Throws Error(Memory), but for a string, which shows the error.
Examined examine(Address address, char letter, unsigned size, const Viewpoint& viewpoint,
                 const PrintOptions& options);

// C's printf, for a format whose escapes have been replaced. %s takes an array or a pointer, and %V anything.
std::string format_printf(std::string_view format, std::span<const Value> arguments,
                          const PrintOptions& options = {});

struct TypePrintOptions {
  bool offsets = false;  // /o
  bool hex = false;      // /x
  bool methods = true;   // /M, /m
  bool typedefs = true;  // /T, /t
  bool raw = false;      // /r: template parameters and typedefs are not substituted
};
// What follows `type = ` for `ptype`. With `offsets`, it is all of the output, heading and `type = `
// included. `whatis` is type_name().
std::string describe_type(const Type& type, const TypePrintOptions& options = {});

}  // namespace lanedb
