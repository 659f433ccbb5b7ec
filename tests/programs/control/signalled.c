// Prints what it was started with, raises signals, and crashes when asked to.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile sig_atomic_t handled;

static void on_signal(int number) {
  handled += number;  // @handler
}

int read_through(const int* pointer) {
  return *pointer;  // @read
}

int leave(int code) {
  exit(code);
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++)
    printf("argument <%s>\n", argv[i]);
  printf("GREETING <%s>\n", getenv("GREETING") ? getenv("GREETING") : "unset");
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);                   // @raise
  printf("handled %d\n", handled);  // @print
  return argc > 1 && strcmp(argv[1], "crash") == 0 ? read_through(NULL) : 0;
}
