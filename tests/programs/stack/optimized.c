// Frames and variables as an optimiser leaves them.
#include <stdlib.h>

#define KEEP __attribute__((noinline))

volatile int sink;

KEEP void observe(void) {
  sink++;  // @observe
}

KEEP int leaf(int value) {
  observe();  // @leaf
  return value + sink;
}

KEEP int second_jump(int value) {
  sink = 2;
  return leaf(value + 1);  // @second_jump
}

KEEP int first_jump(int value) {
  sink = 1;
  return second_jump(value * 2);  // @first_jump
}

static inline int inner(int doubled) {
  sink = doubled;  // @inner
  return doubled + sink;
}

static inline int outer(int given) {
  sink = given;                 // @outer
  return inner(given * 2) + 1;  // @calls_inner
}

KEEP int inlines_twice(int seed) {
  int first = outer(seed);       // @first_inline
  int second = outer(seed + 5);  // @second_inline
  return first + second;
}

void (*volatile unknown)(void) = observe;

// The argument's register is overwritten, so only the caller's description of the call knows its value.
KEEP int forgets(int argument) {
  sink = argument;
  unknown();
  return sink;  // @forgotten
}

struct pair {
  long low, high;
};

KEEP long in_registers(struct pair pair, double scale) {
  sink = (int)(pair.low * scale);  // @pieces
  return pair.low + pair.high;
}

static inline int through(const int* pointer) {
  sink = *pointer;  // @through
  return *pointer + 1;
}

KEEP int points_at_nothing(int value) {
  int local = value + 1;
  return through(&local);
}

__attribute__((cold, noinline)) void rarely(void) {
  sink = -1;  // @rarely
}

KEEP int splits(int value) {
  if (value == 77) {
    rarely();  // @cold
    sink = value;
  }
  return value + sink;
}

KEEP __attribute__((noreturn)) void stop(int code) {
  exit(code);  // @stop
}

// The call is its last instruction, so the return address lies in whatever follows.
KEEP void ends_with_call(void) {
  stop(sink & 0);  // @last_call
}

int main(int argc, char** argv) {
  (void)argv;
  sink = first_jump(10);  // @main_jump
  sink = inlines_twice(argc + 2);
  sink = forgets(1234);
  sink = in_registers((struct pair){argc + 6, argc + 8}, argc + 0.5);
  sink = points_at_nothing(argc + 40);
  sink = splits(argc + 76);
  ends_with_call();
}
