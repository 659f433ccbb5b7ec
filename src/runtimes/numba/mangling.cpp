#include "runtimes/numba/mangling.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace lanedb::numba {
namespace {

// Numba writes other characters as _XX, and leaves underscores as they are, so only likely ones are turned
// back.
std::string unescape(std::string_view part) {
  if (!part.starts_with("_3c") || !part.ends_with("_3e") || part.size() < 6) return std::string(part);
  return "<" + std::string(part.substr(3, part.size() - 6)) + ">";
}

}  // namespace

std::vector<std::string> name_parts(std::string_view name) {
  std::vector<std::string> parts;
  if (name.starts_with("cfunc.")) {
    parts.emplace_back("cfunc");
    name.remove_prefix(6);
  }
  if (!name.starts_with("_ZN")) return {};
  name.remove_prefix(3);
  for (;;) {
    const bool is_tag = name.starts_with('B');
    if (is_tag) name.remove_prefix(1);
    std::size_t length = 0;
    const char* const end = std::from_chars(name.data(), name.data() + name.size(), length).ptr;
    name.remove_prefix(end - name.data());
    if (length == 0 || length > name.size()) return {};
    const std::string_view part = name.substr(0, length);
    name.remove_prefix(length);
    if (!is_tag) {
      parts.push_back(unescape(part));
      continue;
    }
    // Its first tag is a version, such as v12, and its second holds the compiler's flags.
    const bool is_version =
        part.size() > 1 && part[0] == 'v' && parse_integer(part.substr(1)) && name.starts_with('B');
    return is_version ? parts : std::vector<std::string>{};
  }
}

std::vector<std::string_view> parameter_codes(std::string_view name) {
  std::vector<std::string_view> codes;
  int depth = 1;  // in the function's own name
  for (std::size_t at = 3, start = 0; at < name.size();) {
    std::size_t length = 0;
    const std::size_t after_digits =
        std::from_chars(name.data() + at, name.data() + name.size(), length).ptr - name.data();
    if (after_digits > at) {
      at = after_digits + std::min(length, name.size() - after_digits);
    } else if (name[at] == 'L') {  // a number
      at = std::min(name.find('E', at), name.size() - 1) + 1;
    } else {
      depth += name[at] == 'I' || name[at] == 'N' ? 1 : name[at] == 'E' ? -1 : 0;
      ++at;
    }
    if (depth > 0 || name.substr(at).starts_with('I')) continue;
    if (start != 0) codes.push_back(name.substr(start, at - start));
    start = at;
  }
  return codes;
}

bool is_wrapper(std::string_view name) {
  if (name.starts_with("_ZN") && name.ends_with("dpex_kernel")) return true;
  if (name.starts_with("_ZN7cpython") || name.starts_with("cfunc.")) return !name_parts(name).empty();
  return name.starts_with("__gufunc__.") || name.starts_with("__ufunc__.") || name.starts_with(".kernel.");
}

bool is_numba_function(const Function& function) {
  if (function.unit && function.unit->info().producer == "clang (Numba)") return true;
  return function.declaration.file && function.declaration.file->name.ends_with(".py");
}

}  // namespace lanedb::numba
