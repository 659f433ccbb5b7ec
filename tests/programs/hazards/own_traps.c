// The program's own SIGTRAP, raised and from int3, and a stop signal, are not the debugger's.
#include <signal.h>
#include <stdio.h>

volatile int handled;

static void count(int number) {
  handled += number == SIGTRAP;
}

int main(void) {
  signal(SIGTRAP, count);
  raise(SIGTRAP);
  __asm__ volatile("int3");  // @int3
  raise(SIGSTOP);
  printf("handled %d\n", handled);
  return 0;
}
