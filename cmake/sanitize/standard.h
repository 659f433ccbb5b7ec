// Precompiled for every layer of a sanitizer build.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

// Templates that the header uses are compiled once, with it. These functions use those that most files need.
namespace lanedb_precompiled {

template <typename T>
void use_vector(T item) {
  std::vector<T> items{item};
  items.push_back(item);
  items.push_back(std::move(item));
  items.insert(items.end(), items.begin(), items.end());
  items.resize(items.size() + items.empty());
  items = std::vector<T>(items);
  std::optional<T> last = items.back();
  last = items[0];
  last = std::optional<T>(last.value_or(*last));
}

inline void use_common_templates(std::string text, std::string_view view) {
  text = text + "a" + text + 'a' + std::string(view) + ("a" + text) + std::string(1, 'a') + text.substr(1);
  text +=
      fmt::format("{}", text) + fmt::format("{}", view) + std::to_string(text.find('a') + text.find(view));
  text += view.substr(view.find('a') + view.find(view) + view.find_first_of("a") + view.rfind('a'));
  text +=
      text == view || text == "a" || view == "a" || text.starts_with("a") || view.ends_with("a") ? "a" : "";
  use_vector(text);
  use_vector(view);
  use_vector(std::uint8_t{});
  use_vector(std::uint32_t{});
  use_vector(std::uint64_t{});
  use_vector(std::int64_t{});
}

}  // namespace lanedb_precompiled
