// A second thread that reaches a breakpoint while the first is being stepped.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static atomic_int may_start, has_started, progress;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void* work(void* unused) {
  while (!may_start)
    usleep(100);
  has_started = 1;
  progress++;  // @work
  return unused;
}

// Long enough for the other thread to get as far as it can.
static int let_run(void) {
  may_start = 1;
  for (int tries = 0; tries < 300 && !has_started; tries++)
    usleep(1000);
  usleep(50000);
  return has_started;
}

int locked_value(void) {
  pthread_mutex_lock(&lock);
  pthread_mutex_unlock(&lock);
  return 42;
}

int main(void) {
  pthread_t worker;
  pthread_create(&worker, NULL, work, NULL);
  int started = let_run();                                 // @let-run
  pthread_join(worker, NULL);                              // @join
  printf("started %d, progress %d\n", started, progress);  // @print
  return 0;
}
