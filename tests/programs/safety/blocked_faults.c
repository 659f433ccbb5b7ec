// A thread that blocks SIGSEGV, or all signals, brings a bad pointer to a condition that another has had compiled.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char* kind;
int seven = 7;
long visits;

void visit(int* pointer) {
  visits++;  // @visit
}

static void on_signal(int signal) {
  printf("own handler of %s\n", signal == SIGTRAP ? "SIGTRAP" : "SIGSEGV");
}

static void on_signal_later(int signal) {}

static void* work(void* unused) {
  sigset_t wanted = {0}, now = {0};
  sigaddset(&wanted, SIGSEGV);
  if (strcmp(kind, "one") != 0)
    sigfillset(&wanted);
  if (strcmp(kind, "all but traps") == 0)
    sigdelset(&wanted, SIGTRAP);
  if (strcmp(kind, "changed") == 0)
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_signal_later, .sa_flags = SA_NODEFER}, NULL);
  if (strcmp(kind, "none") != 0)
    pthread_sigmask(SIG_SETMASK, &wanted, NULL);
  pthread_sigmask(SIG_SETMASK, NULL, &wanted);
  visit((int*)8);
  visit((int*)8);
  pthread_sigmask(SIG_SETMASK, NULL, &now);
  puts(memcmp(&wanted, &now, 8) == 0 ? "same mask" : "other mask");
  return NULL;
}

int main(int argc, char** argv) {
  kind = argv[1];
  signal(SIGSEGV, on_signal);
  signal(SIGTRAP, on_signal);
  for (int i = 0; i < 100; i++)
    visit(&seven);
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
  raise(SIGTRAP);
  raise(SIGSEGV);
}
