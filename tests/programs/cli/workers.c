// Three workers wait in a known function while the main thread stops.
#define _GNU_SOURCE
#include <pthread.h>

enum { kWorkers = 3 };
static _Atomic int waiting;
static volatile int released;

static void* work(void* argument) {
  long number = (long)argument;
  for (++waiting; !released;)
    continue;  // @wait
  return (void*)number;
}

int main(void) {
  pthread_t workers[kWorkers];
  for (long i = 0; i < kWorkers; ++i)
    pthread_create(&workers[i], 0, work, (void*)(i + 1));
  pthread_setname_np(workers[1], "second");
  while (waiting < kWorkers)
    continue;
  released = 1;  // @ready
  for (int i = 0; i < kWorkers; ++i)
    pthread_join(workers[i], 0);
  return 0;
}
