#include "values/operator.h"

#include "base/ids.h"

namespace lanedb {

std::string_view spelling(Operator op) {
  constexpr std::string_view kSpellings[] = {"",   "+",  "-",  "*", "/",  "%",  "//", "**", "<<",
                                             ">>", "&",  "|",  "^", "==", "!=", "<",  "<=", ">",
                                             ">=", "&&", "||", "-", "+",  "!",  "~",  "*",  "&"};
  static_assert(std::size(kSpellings) == raw(Operator::AddressOf) + 1);
  return kSpellings[raw(op)];
}

}  // namespace lanedb
