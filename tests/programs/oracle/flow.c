// Calls, loops, recursion and inlining, to break in and step through.
struct pair {
  long first;
  double second;
};

volatile int ticks, seed = 1;
const char* volatile title = "sum";
int history[8];

static inline __attribute__((always_inline)) int clamp(int value, int limit) {
  ticks++;  // @clamp
  return value < limit ? value : limit;
}

__attribute__((noinline)) int square(int value) {
  int result = value * value;  // @square
  ticks++;
  return result;  // @square-return
}

__attribute__((noinline)) int factorial(int n) {
  if (n <= 1)          // @factorial
    return ticks > 0;  // @bottom
  int smaller = factorial(n - 1);
  ticks++;
  return n * smaller;  // @product
}

__attribute__((noinline)) struct pair split(double value) {
  struct pair parts = {(long)value, value - (long)value};  // @split
  ticks++;
  return parts;
}

__attribute__((noinline)) int accumulate(int count, const char* label) {
  int total = 0;  // @accumulate
  for (int i = 0; i < count; i++) {
    int term = square(i);  // @term
    history[i] = term;     // @record
    total += clamp(term, 10);
  }
  return total + label[0];  // @total
}

int main(void) {
  int total = accumulate(seed + 4, title);     // @main
  int product = factorial(seed + 3);           // @second
  struct pair parts = split(seed + 1.25);      // @third
  ticks = total + product + (int)parts.first;  // @last
  return ticks != 165;
}
