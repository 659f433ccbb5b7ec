#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The little of JSON that the protocol needs. Only json.cpp compiles the library, which is slow to.
namespace lanedb::dap {

// An object to send. A copy shares its members.
class Object {
 public:
  Object();

  Object& text(const std::string& name, std::string_view value);
  Object& number(const std::string& name, std::integral auto value) {
    return integer(name, static_cast<std::int64_t>(value));
  }
  Object& flag(const std::string& name, bool value = true);
  Object& object(const std::string& name, const Object& value);
  Object& list(const std::string& name, const std::vector<Object>& items);
  Object& texts(const std::string& name, const std::vector<std::string>& items);
  Object& numbers(const std::string& name, const std::vector<std::int64_t>& items);
  Object& null(const std::string& name);
  // Bytes that are not UTF-8 are replaced.
  std::string dump() const;

 private:
  Object& integer(const std::string& name, std::int64_t value);

  std::shared_ptr<nlohmann::json> json_;
};

// An object that the client has sent. A null member counts as absent; one of the wrong type is an Error.
class Arguments {
 public:
  Arguments();
  // Throws unless the text is an object.
  static Arguments parse(std::string_view text);

  bool has(const std::string& name) const { return find(name) != nullptr; }
  bool is_text(const std::string& name) const;
  // Without a fallback, it is required.
  std::string text(const std::string& name, const std::optional<std::string>& fallback = {}) const;
  std::int64_t number(const std::string& name, std::optional<std::int64_t> fallback = {}) const;
  // A number that may not be negative.
  std::uint64_t count(const std::string& name, std::optional<std::int64_t> fallback = {}) const;
  bool flag(const std::string& name, bool fallback = false) const;
  // These three are empty if it is absent.
  Arguments object(const std::string& name) const;
  std::vector<Arguments> list(const std::string& name) const;
  std::vector<std::string> texts(const std::string& name) const;
  std::vector<std::string> names() const;

 private:
  explicit Arguments(std::shared_ptr<const nlohmann::json> json) : json_(std::move(json)) {}
  const nlohmann::json* find(const std::string& name) const;

  std::shared_ptr<const nlohmann::json> json_;
};

}  // namespace lanedb::dap
