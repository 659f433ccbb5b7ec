// Runs until its input ends, and then tells whether its code and its mappings are as they were.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

enum { kThreads = 3,
       kCodeSize = 1 << 16 };
extern char __executable_start[], __etext[];
static volatile int is_over;
long rounds;

void round_of_work(void) {
  __atomic_fetch_add(&rounds, 1, __ATOMIC_RELAXED);  // @round
}

static void* worker(void* unused) {
  while (!is_over) {
    round_of_work();
    sched_yield();
  }
  return unused;
}

static int count_code_mappings(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  int count = 0;
  for (char line[4096]; fgets(line, sizeof line, maps);)
    count += strstr(line, " r-xp ") != NULL;
  fclose(maps);
  return count;
}

int main(void) {
  static char code[kCodeSize];
  const size_t size = __etext - __executable_start;
  memcpy(code, __executable_start, size);
  const int mappings = count_code_mappings();
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; i++)
    pthread_create(&threads[i], NULL, worker, NULL);
  puts("ready");
  fflush(stdout);
  while (getchar() != EOF)
    continue;
  is_over = 1;
  for (int i = 0; i < kThreads; i++)
    pthread_join(threads[i], NULL);
  const int is_intact = !ferror(stdin) && memcmp(code, __executable_start, size) == 0 && count_code_mappings() == mappings;
  puts(is_intact ? "intact" : "damaged");
  return 0;
}
