// Names and types that a reader of debug information can get wrong.
#include <cstdio>

int shadowed = 1;
thread_local int per_thread = 11;
static const int kFolded = 17;

namespace outer {
int shadowed = 2;
inline namespace v1 {
struct Versioned {
  int value = 3;
};
}  // namespace v1
namespace inner {
int shadowed = 4;
int only_inner = 5;
int overloaded(int value) {
  return value + shadowed;  // @overloaded_int
}
int overloaded(const char* text, unsigned long size) {
  return text[size];  // @overloaded_text
}
}  // namespace inner
}  // namespace outer

namespace imported {
int by_directive = 6;
int by_declaration = 7;
}  // namespace imported
namespace alias = outer::inner;

namespace {
int hidden = 8;
int hidden_function(int value) {
  return value + hidden;  // @hidden
}
}  // namespace

enum Colour { kRed,
              kGreen = 5,
              kBlue = -1 };
enum class Wide : unsigned long { kTop = ~0UL };

struct Bits {
  unsigned low : 3;
  int negative : 7;
  unsigned long wide : 40;
  bool flag : 1;
};

struct Root {
  virtual ~Root() = default;
  int root = 20;
  static int count;
  static constexpr int kLimit = 99;
  using Size = unsigned short;
};
int Root::count = 21;
struct Left : virtual Root {
  int left = 22;
};
struct Right : virtual Root {
  int right = 23;
};
struct Diamond : Left, Right {
  Size size = 24;
  int total() const {
    return root + left + right + count + kLimit;  // @total
  }
};

template <typename T, int N>
struct Box {
  T items[N];
  T& operator[](int index) {
    return items[index];  // @index
  }
  bool operator<(const Box& other) const {
    return items[0] < other.items[0];  // @less
  }
  operator bool() const {
    return N > 0;  // @conversion
  }
};

template <typename T>
T twice(T value) {
  return value + value;  // @twice
}

__attribute__((abi_tag("tagged"))) int with_tag() {
  static int calls = 30;
  return ++calls;  // @tagged
}

// The linker discards this, and leaves its lines at address 0.
#define TIMES_4(x) x x x x
// NOLINTNEXTLINE(readability-function-size): it must be large.
int never_called(volatile int value) {
  TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(value = value * 3 + 1;)))))  // @discarded
  return value;
}

int main() {  // @main
  using namespace imported;
  outer::Versioned versioned;
  Bits bits{5, -9, 0x123456789a, true};
  Diamond diamond;
  Box<unsigned long, 2> box{{1, 2}};
  Colour colour = kBlue;
  Wide wide = Wide::kTop;
  int Left::*member = &Left::left;
  int(*grid)[2][3] = nullptr;
  int sum = alias::overloaded(1) + alias::overloaded("ab", 1) + hidden_function(1);  // @first_call
  // NOLINTNEXTLINE(misc-redundant-expression): the operator only has to be compiled.
  sum += diamond.total() + static_cast<int>(box[1]) + (box < box) + (box ? 1 : 0);
  sum += twice(1) + static_cast<int>(twice(1.5)) + with_tag();
  {
    int shadowed = 9;
    sum += shadowed;  // @block
  }
  // @no_code
  std::fprintf(stdout, "%d\n", sum + per_thread + kFolded + by_directive + by_declaration + ::shadowed +  // @end
                                   outer::shadowed + alias::only_inner + versioned.value + bits.low + colour + (wide == Wide::kTop) + diamond.*member + !grid);
}
