#include "values/unicode.h"

#include "base/visible.h"

namespace lanedb {

bool is_printable(char32_t code) {
  // Planes 4 and up hold almost nothing, and are what garbage usually looks like.
  return !is_control(code) && code < 0x32400 && !is_surrogate(code) && (code & 0xfffe) != 0xfffe;
}

}  // namespace lanedb
