// One function for each way in which the ABI passes arguments and results.
#include <cstdarg>

struct Mixed {
  int whole;
  float half;
  double fraction;
};
struct Floats {
  float x, y, z;
};
struct Pair {
  long first, second;
};
struct Large {
  long a, b, c;
};
struct [[gnu::packed]] Packed {
  char tag;
  int value;
};
struct Bits {
  unsigned low : 3, high : 20;
  float rest;
};
struct Owner {
  int value;
  ~Owner() { value = 0; }
};
using Vector = float __attribute__((vector_size(16)));

Mixed mixed{1, 0.5F, 2.25};
Floats floats{1, 2, 3};
Pair pair{0, 6};
Large large{10, 20, 30};
Packed packed{'p', 1234};
Bits bits{5, 70000, 1.5F};
Vector vector{1, 2, 3, 4};

Mixed next_mixed(Mixed m) {
  return {m.whole + 1, m.half + 1, m.fraction + 1};
}
Floats reversed(Floats f) {
  return {f.z, f.y, f.x};
}
Large shifted(int by, Large l) {
  return {l.a + by, l.b + by, l.c + by};
}
Packed next_packed(Packed p) {
  return {p.tag, p.value + 1};
}
Bits next_bits(Bits b) {
  return {b.low, b.high + 1U, b.rest * 2};
}
Owner make_owner(int value) {
  return {value};
}
Vector doubled(Vector v) {
  return v + v;
}
long double halved(long double x) {
  return x / 2;
}
__int128 squared(long x) {
  return static_cast<__int128>(x) * x;
}
double _Complex make_complex(double real) {
  return {real, 2.0};
}
long widened(signed char c, short s) {
  return c + s;
}
long spilled(int a, int b, int c, int d, int e, Floats f, Pair g, int h, int i) {
  return a + b + c + d + e + static_cast<long>(f.z) + g.second * 100 + h * 1000 + i * 10000;
}
double sum(int count, ...) {
  va_list list;
  va_start(list, count);
  double total = 0;
  while (count-- > 0)
    total += va_arg(list, double);
  va_end(list);
  return total;
}

int main() {
  return halved(3) + shifted(1, large).a == 12.5L ? 0 : 1;  // @main
}
