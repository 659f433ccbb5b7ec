// Calls that are inlined even without optimisation.
volatile int sink;

static inline __attribute__((always_inline)) int add_one(int x) {
  sink = x;      // @inner
  return x + 1;  // @inner-return
}

static inline __attribute__((always_inline)) int add_two(int x) {
  int once = add_one(x);  // @outer
  return add_one(once);   // @outer-return
}

int main(void) {
  sink = 5;                   // @first
  int seven = add_two(sink);  // @call
  int nine = add_two(seven);  // @second-call
  return nine == 9 ? 0 : 1;   // @return
}
