#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Taking C++ names apart.
namespace lanedb {

constexpr std::string_view kAnonymousNamespace = "(anonymous namespace)";

bool is_identifier_char(char c);
// The length of the "operator+=" or "operator bool" that starts at `at`; 0 if none does.
std::size_t operator_name_length(std::string_view text, std::size_t at);

// The name itself if it is not mangled.
std::string demangle(std::string_view linkage_name);

struct FunctionName {
  std::string_view qualified;   // "ns::f<int>", without a return type
  std::string_view parameters;  // "(int) const"; empty if there is no list
};
// Splits a demangled or typed name: "void ns::f<int>(int) const".
FunctionName split_function_name(std::string_view text);

// "a::B<c::d>::operator<" gives "a", "B<c::d>" and "operator<".
std::vector<std::string_view> split_scopes(std::string_view qualified);
// The last of those, and all before it without the last "::".
std::string_view last_component(std::string_view qualified);
std::string_view parent_scope(std::string_view qualified);
// "a" and "b" give "a::b"; an empty scope gives "b".
std::string qualify(std::string_view scope, std::string_view name);

// One component without template arguments and ABI tags: "get<0>" gives "get", "operator< <int>" gives
// "operator<".
std::string_view identifier_of(std::string_view component);
// What to look for in an index, given a whole name as it was typed: "a::operator ==<int>" gives "operator==".
std::string index_key(std::string_view qualified);
// Removes every "[abi:...]".
std::string without_abi_tags(std::string_view name);

// As GDB shows a compiler's name for a type: "A<long unsigned int, const char *>" gives
// "A<unsigned long, char const*>".
std::string standard_spelling(std::string_view name);
// The same without needless blanks, "(void)" and the suffix of "3UL". For comparing, not for showing.
std::string canonical_name(std::string_view name);

// GDB's matching of a typed function name. Template arguments and ABI tags that `typed` leaves out are
// ignored, and so are leading scopes, unless `whole` is set or `typed` begins with "::".
bool function_name_matches(std::string_view qualified, std::string_view typed, bool whole = false);

}  // namespace lanedb
