// A thread that is not the leader runs the program anew, and takes over the leader's id.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void* worker(void* program) {
  execl(program, program, "again", (char*)NULL);
  return NULL;
}

int main(int argc, char** argv) {
  printf("run %d\n", argc);  // @start
  if (argc > 1)
    return 0;
  pthread_t thread;
  pthread_create(&thread, NULL, worker, argv[0]);
  for (;;)
    pause();
}
