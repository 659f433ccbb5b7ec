// A signal that the debugger passes on must keep its details, also when a call was made in between.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void report(int number, siginfo_t* info, void* context) {
  printf("signal %d carries %d, queued: %d\n", number, info->si_value.sival_int, info->si_code == SI_QUEUE);
}

int twice(int n) {
  return 2 * n;  // @twice
}

void signalled_by_another_process(void) {
  const pid_t parent = getpid();
  if (fork() == 0)
    _exit(sigqueue(parent, SIGUSR1, (union sigval){.sival_int = 88}));
  for (;;)
    pause();
}

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = report, .sa_flags = SA_SIGINFO}, NULL);
  sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 77});  // @send
  return 0;
}
