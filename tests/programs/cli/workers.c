// Three workers wait in a known function while the main thread stops.
#define _GNU_SOURCE
#include <pthread.h>

enum { kWorkers = 3 };
static volatile int arrived[kWorkers + 1];
static volatile int released;

static void* work(void* argument) {
  long number = (long)argument;
  while (!released)
    arrived[number] = 1;
  return (void*)number;
}

int main(void) {
  pthread_t workers[kWorkers];
  for (long i = 0; i < kWorkers; ++i)
    pthread_create(&workers[i], 0, work, (void*)(i + 1));
  pthread_setname_np(workers[1], "second");
  while (!arrived[1] || !arrived[2] || !arrived[3])
    continue;
  released = 1;  // @ready
  for (int i = 0; i < kWorkers; ++i)
    pthread_join(workers[i], 0);
  return 0;
}
