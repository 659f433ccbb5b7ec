#include "frontends/dap/json.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/input_limits.h"

namespace lanedb::dap {
namespace {

using Json = nlohmann::json;

void require(bool holds, const std::string& name, std::string_view type) {
  if (!holds) throw Error(ErrorKind::Usage, "\"{}\" must be {}.", name, type);
}

// The library would take any depth, at a hundred bytes of memory for each bracket.
void check_depth(std::string_view text) {
  const std::int64_t most = input_limits.max_message_depth;
  std::int64_t depth = 0;
  bool is_in_string = false;
  for (std::size_t i = 0; i < text.size(); i += is_in_string && text[i] == '\\' ? 2 : 1) {
    if (text[i] == '"') is_in_string = !is_in_string;
    if (is_in_string) continue;
    if (text[i] == ']' || text[i] == '}') --depth;
    if ((text[i] == '[' || text[i] == '{') && ++depth > most)
      throw Error(ErrorKind::Usage, "The message is nested more than {} deep (max-message-depth).", most);
  }
}

}  // namespace

Object::Object() : json_(std::make_shared<Json>(Json::object())) {}

Object& Object::text(const std::string& name, std::string_view value) {
  (*json_)[name] = value;
  return *this;
}

Object& Object::integer(const std::string& name, std::int64_t value) {
  (*json_)[name] = value;
  return *this;
}

Object& Object::flag(const std::string& name, bool value) {
  (*json_)[name] = value;
  return *this;
}

Object& Object::object(const std::string& name, const Object& value) {
  (*json_)[name] = *value.json_;
  return *this;
}

Object& Object::list(const std::string& name, const std::vector<Object>& items) {
  Json& array = (*json_)[name] = Json::array();
  for (const Object& item : items) array.push_back(*item.json_);
  return *this;
}

Object& Object::texts(const std::string& name, const std::vector<std::string>& items) {
  (*json_)[name] = items;
  return *this;
}

Object& Object::numbers(const std::string& name, const std::vector<std::int64_t>& items) {
  (*json_)[name] = items;
  return *this;
}

Object& Object::null(const std::string& name) {
  (*json_)[name] = nullptr;
  return *this;
}

std::string Object::dump() const {
  return json_->dump(-1, ' ', false, Json::error_handler_t::replace);
}

Arguments::Arguments() : json_(std::make_shared<Json>(Json::object())) {}

Arguments Arguments::parse(std::string_view text) {
  check_depth(text);
  auto json = std::make_shared<const Json>(Json::parse(text, nullptr, false));
  if (json->is_discarded()) throw Error(ErrorKind::Usage, "The message is not valid JSON in UTF-8.");
  if (!json->is_object()) throw Error(ErrorKind::Usage, "The message is not a JSON object.");
  return Arguments(std::move(json));
}

const Json* Arguments::find(const std::string& name) const {
  const auto found = json_->find(name);
  return found == json_->end() || found->is_null() ? nullptr : &*found;
}

bool Arguments::is_text(const std::string& name) const {
  return has(name) && find(name)->is_string();
}

std::string Arguments::text(const std::string& name, const std::optional<std::string>& fallback) const {
  if (!has(name) && fallback) return *fallback;
  require(is_text(name), name, "a string");
  return find(name)->get<std::string>();
}

std::int64_t Arguments::number(const std::string& name, std::optional<std::int64_t> fallback) const {
  // What a JavaScript client can count to, which leaves room for sums.
  constexpr std::int64_t kGreatest = std::int64_t{1} << 53;
  if (!has(name) && fallback) return *fallback;
  require(has(name) && find(name)->is_number_integer() && std::abs(find(name)->get<double>()) <= kGreatest,
          name, "an integer");
  return find(name)->get<std::int64_t>();
}

std::uint64_t Arguments::count(const std::string& name, std::optional<std::int64_t> fallback) const {
  const std::int64_t value = number(name, fallback);
  require(value >= 0, name, "zero or more");
  return value;
}

bool Arguments::flag(const std::string& name, bool fallback) const {
  if (!has(name)) return fallback;
  require(find(name)->is_boolean(), name, "true or false");
  return find(name)->get<bool>();
}

Arguments Arguments::object(const std::string& name) const {
  if (!has(name)) return {};
  require(find(name)->is_object(), name, "an object");
  return Arguments({json_, find(name)});
}

std::vector<Arguments> Arguments::list(const std::string& name) const {
  std::vector<Arguments> items;
  if (!has(name)) return items;
  require(find(name)->is_array(), name, "a list");
  for (const Json& item : *find(name)) {
    require(item.is_object(), name, "a list of objects");
    items.push_back(Arguments({json_, &item}));
  }
  return items;
}

std::vector<std::string> Arguments::texts(const std::string& name) const {
  std::vector<std::string> items;
  if (!has(name)) return items;
  require(find(name)->is_array(), name, "a list");
  for (const Json& item : *find(name)) {
    require(item.is_string(), name, "a list of strings");
    items.push_back(item.get<std::string>());
  }
  return items;
}

std::vector<std::string> Arguments::names() const {
  std::vector<std::string> all;
  for (const auto& member : json_->items()) all.push_back(member.key());
  return all;
}

}  // namespace lanedb::dap
