// Stepping over these lines one instruction at a time would take hours.
#include <stdio.h>
#include <string.h>

static char block[1 << 24];

int main(void) {
  long sum = 0;  // @start
  // clang-format off
  for (long i = 0; i < 100000000; i++) if (i % 2) sum += i; else sum--;  // @loop
  // clang-format on
  char* to = block;  // @after
  long count = sizeof block;
  __asm__ volatile("rep stosb"
                   : "+D"(to), "+c"(count)
                   : "a"(7)
                   : "memory");
  printf("%ld %d\n", sum, block[sizeof block - 1]);  // @end
  return 0;
}
