// Threads start and exit while others trap at one site: no hit may be lost or counted twice.
#include <pthread.h>
#include <stdio.h>

enum { kWaves = 10,
       kThreads = 20,
       kVisits = 5 };
int visits;

void visit(void) {
  __atomic_fetch_add(&visits, 1, __ATOMIC_RELAXED);  // @visit
}

static void* worker(void* unused) {
  for (int i = 0; i < kVisits; i++)
    visit();
  return unused;
}

int main(void) {
  for (int wave = 0; wave < kWaves; wave++) {
    pthread_t threads[kThreads];
    for (int i = 0; i < kThreads; i++)
      pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < kThreads; i++)
      pthread_join(threads[i], NULL);
  }
  printf("%d visits\n", visits);  // @end
  return 0;
}
