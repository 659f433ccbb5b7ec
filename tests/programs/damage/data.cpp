// Data that leads in circles, and containers whose headers have been overwritten.
#include <cstdint>
#include <cstring>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

struct Ring {
  int id;
  Ring& next;
  static Ring first;
};
extern Ring second;
Ring Ring::first{1, second};
Ring second{2, Ring::first};

struct Tree {
  int id = 0;
  std::vector<Tree> children;
};

template <typename T>
std::uintptr_t* words(T& object) {
  return reinterpret_cast<std::uintptr_t*>(&object);
}

std::uintptr_t* follow(std::uintptr_t address) {
  return reinterpret_cast<std::uintptr_t*>(address);
}

// Every child has the same children as its parent.
Tree& tangle(int width) {
  Tree& root = *new Tree{1, std::vector<Tree>(width)};
  for (Tree& child : root.children)
    std::memcpy(words(child.children), words(root.children), sizeof root.children);
  return root;
}

void sized(long length) {
  int numbers[length];
  numbers[0] = 5;
  numbers[1] = numbers[0];  // @sized
}

int main() {
  Tree& loop = tangle(1);
  Tree& thicket = tangle(50);

  auto& circle = *new std::list<int>{1, 2, 3, 4, 5};
  follow(follow(follow(words(circle)[0])[0])[0])[0] = follow(words(circle)[0])[0];
  auto& overstated = *new std::list<int>{1, 2};
  words(overstated)[2] = 3;
  auto& endless = *new std::forward_list<int>{1, 2, 3};
  follow(follow(words(endless)[0])[0])[0] = words(endless)[0];
  auto& tree = *new std::map<int, int>{{1, 10}, {2, 20}, {3, 30}};
  words(tree)[5] = 9;
  auto& table = *new std::unordered_map<int, int>{{1, 10}};
  words(table)[3] = std::uintptr_t{1} << 40;
  follow(words(table)[2])[0] = words(table)[2];

  auto& backwards = *new std::vector<int>{1, 2, 3};
  words(backwards)[1] = words(backwards)[0] - 4;
  auto& vast = *new std::vector<int>{1, 2, 3};
  words(vast)[1] = words(vast)[2] = words(vast)[0] + (std::uintptr_t{1} << 42);
  auto& brief = *new std::string("brief");
  words(brief)[1] = 40;
  auto& lengthy = *new std::string(30, 'x');
  words(lengthy)[1] = 31;
  auto& queue = *new std::deque<int>{1, 2, 3};
  words(queue)[9] = 8;

  sized(4);  // @ready
  return loop.id + thicket.id - 2;
}
