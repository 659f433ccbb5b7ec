// One of each kind of type, all initialised without running anything. It is read, never run.
#include <array>
#include <cstdint>

namespace geometry {
struct Point {
  int x, y;
  int sum() const { return x + y; }
  Point operator+(const Point& other) const { return {x + other.x, y + other.y}; }
  static int made;
};
int Point::made = 2;
template <typename T, int N>
struct Box {
  T items[N];
  T& operator[](int i) { return items[i]; }
};
}  // namespace geometry

using geometry::Point;
enum Color { Red, Green = 5, Blue = -1 };
enum class Flags : std::uint8_t { A = 1, B = 2, C = 4 };
struct Node {
  int value;
  Node* next;
  const char* label;
};
struct Bits {
  unsigned low : 3;
  int middle : 7;
  std::uint64_t high : 54;
  union {
    float real;
    char bytes[4];
  };
};
struct Empty {};
struct Shape {
  constexpr Shape() = default;
  virtual int area() const { return sides; }
  int sides = 4;
};
struct Square : Empty, Shape {
  int area() const override { return length * length; }

 private:
  short length = 3;
};
using Vector = float __attribute__((vector_size(16)));

Node node = {1, &node, "one \"quoted\"\n\xff"};
Point point = {3, 4}, points[3] = {{1, 2}};
Point& reference = point;
geometry::Box<double, 2> box = {{1.5, -0.0}};
std::array<int, 3> triple = {1, 2, 3};
Bits bits = {5, -3, 9};
Square square;
Shape* shape = &square;
Empty empty;
Color color = Green;
Flags flags = Flags::B;
Vector vector = {1, 2, 3, 4};
int matrix[2][3] = {{1, 2, 3}, {4, 5, 6}}, zeros[300], none[0];
char text[16] = "caf\xc3\xa9\t\x1b[0m";
wchar_t wide[4] = L"ab";
bool flag = true;
long big = INT64_MIN;
unsigned __int128 huge = ~static_cast<unsigned __int128>(0);
long double extended = 1e4000L;
_Complex double complex = {1, 2};
void* anywhere = &node;
int Point::*field = &Point::y;
int (Point::*method)() const = &Point::sum;
thread_local int mine = 7;

__attribute__((noinline)) int twice(int n) {
  return mine += 2 * n;
}
int (*function)(int) = twice;

__attribute__((noinline)) int inspect(Node* list, int count, Point where, double scale) {
  int total = 0;
  Point copy = where + point;
  int sized[count & 7];
  for (int i = 0; i < count; ++i, list = list->next) {
    const float part = static_cast<float>(scale) * list->value;
    total += sized[i & 3] = function(static_cast<int>(part) + copy.sum() + box[i & 1]);
  }
  return total + sized[0];
}

int main(int count, char**) {
  return inspect(&node, count, point, 0.5 * count) + shape->area();
}
