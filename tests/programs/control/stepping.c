// Calls, recursion, loops, a callback and a longjmp to step through.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

struct pair {
  long first;
  double second;
};

static jmp_buf escape;
int total;

int square(int x) {
  int result = x * x;  // @square
  return result;       // @square-return
}

int factorial(int n) {
  if (n <= 1)  // @factorial
    return 1;
  int rest = factorial(n - 1);  // @recurse
  return n * rest;              // @multiply
}

struct pair make_pair(void) {
  struct pair made = {7, 2.5};
  return made;
}

int give_up(void) {
  longjmp(escape, 1);
}

int main(void) {
  int a = square(3);             // @first
  int b = factorial(4);          // @second
  for (int i = 0; i < 5; i++) {  // @loop
    total += square(i);          // @body
  }
  struct pair both = make_pair();        // @after-loop
  if (setjmp(escape) == 0 && give_up())  // @give-up
    return 2;
  printf("%d %d %d %ld\n", a, b, total, both.first);  // @print
  return a == 9 ? 0 : 9;                              // @return
}
