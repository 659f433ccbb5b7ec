// The standard library's strings, containers and wrappers.
#include <array>
#include <atomic>
#include <complex>
#include <cstring>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stack>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

struct Item {
  int key;
  std::string label;
};

static int measure(const std::vector<int>& numbers, std::string text) {
  return static_cast<int>(numbers.size() + text.size());  // @measure
}

int main() {
  std::string word = "lane", sentence = "a string that is too long to be kept inside", blank;
  std::string_view view = std::string_view(sentence).substr(2, 6);
  std::wstring wide = L"wide";
  std::vector<int> numbers{1, 2, 3}, none, many(1000, 7);
  std::vector<bool> flags{true, false, true};
  std::vector<std::string> names{"ada", "bob"};
  std::vector<std::vector<int>> rows{{1}, {2, 3}};
  std::vector<Item> items{{1, "one"}, {2, "two"}};
  std::array<double, 3> triple{0.5, 1.5, 2.5};
  std::span<int> window(numbers.data() + 1, 2);
  std::span<double, 3> fixed(triple);
  std::optional<int> some = 5, nothing;
  std::optional<Item> maybe = items[1];
  std::unique_ptr<Item> owner = std::make_unique<Item>(items[0]), orphan;
  std::unique_ptr<int[]> block(new int[3]{4, 5, 6});
  std::shared_ptr<int> shared = std::make_shared<int>(8), sharer = shared, unshared;
  std::weak_ptr<int> watcher = shared;
  std::pair<int, char> couple{1, 'x'};
  std::tuple<int, double, std::string> record{1, 2.5, "three"};
  std::map<std::string, int> ages{{"ada", 36}, {"bob", 41}, {"cy", 7}};
  std::map<int, int> squares;
  for (int i = 0; i < 50; i++)
    squares[i] = i * i;
  std::set<int> odd{5, 1, 3};
  std::unordered_map<int, double> halves{{1, 0.5}};
  std::list<int> chain{4, 5, 6};
  std::forward_list<char> letters{'a', 'b'};
  std::deque<int> line;
  for (int i = 0; i < 300; i++)
    line.push_front(i);
  std::stack<int> pile({1, 2});
  std::variant<int, std::string> choice = "text";
  std::atomic<long> counter = 12;
  std::complex<float> wave{1, -2};
  auto position = numbers.begin() + 1;
  auto entry = ages.find("bob");

  alignas(16) char garbage[64];
  for (unsigned i = 0; i < sizeof garbage; i++)
    garbage[i] = static_cast<char>(0xf1 - 7 * i);
  return measure(numbers, word) + *position + entry->second != 50;  // @filled
}
