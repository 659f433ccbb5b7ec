// Signals arrive all the time while a thread steps and passes sites.
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

volatile int ticks;

static void tick(int number) {
  ticks += number == SIGALRM;
}

int work(int n) {
  int a = n + 1;  // @first
  int b = a * 2;  // @second
  return b;       // @third
}

int main(void) {
  signal(SIGALRM, tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  int sum = 0;
  // clang-format off
  while (ticks < 20) sum = 0;  // @spin
  for (int i = 0; i < 300; i++) sum += work(i);  // @loop
  // clang-format on
  printf("sum %d\n", sum);  // @end
  return 0;
}
