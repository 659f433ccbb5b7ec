// Children run through the parent's sites: one with a copy of its memory, one sharing it, and one spawned.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int shared(int who) {
  return who + 10;  // @shared
}

static int status_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

int main(void) {
  shared(0);
  pid_t child = fork();  // @fork
  if (child == 0)
    _exit(shared(1));
  int forked = status_of(child);  // @forked
  child = vfork();                // @vfork
  if (child == 0)
    _exit(shared(2));
  int vforked = status_of(child);  // @vforked
  int spawned = WEXITSTATUS(system("exit 13"));
  printf("children gave %d %d %d, parent %d\n", forked, vforked, spawned, shared(4));
  return 0;
}
