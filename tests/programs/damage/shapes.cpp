// A little of everything that debug information describes, for the tests that damage it.
#include <cstdio>
#include <string>
#include <vector>

namespace geometry {

enum class Colour { Red,
                    Green };

struct Point {
  int x : 12;
  int y : 20;
  union {
    float weight;
    char tag[4];
  };
};

struct Shape {
  virtual ~Shape() = default;
  virtual int area(int scale) const = 0;
  static Point origin;
  Shape* next = nullptr;
};

Point Shape::origin{1, 2, {0.5F}};

inline __attribute__((always_inline)) int twice(int value) {
  return 2 * value;
}

struct Box : virtual Shape {
  int area(int scale) const override {
    int sums[scale];
    for (int i = 0; i < scale; i++)
      sums[i] = twice(corners[i % 2].x);
    return std::printf("%d\n", sums[scale - 1]);  // @area
  }
  Point corners[2]{{3, 4, {1}}, {5, 6, {2}}};
  Colour colour = Colour::Green;
  int (Shape::*measure)(int) const = &Shape::area;
};

}  // namespace geometry

thread_local long calls = 7;
typedef int (*Visitor)(const geometry::Shape&, int);
Visitor visitor = [](const geometry::Shape& shape, int scale) {
  return shape.area(scale);
};

int main(int argc, char**) {
  geometry::Box box;
  std::string name = "box";
  std::vector<double> sizes{1.5, 2.5};
  return visitor(box, argc + 2) + calls == static_cast<int>(name.size() + sizes.size());
}
