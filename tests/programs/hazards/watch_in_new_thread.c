// Debug registers belong to a thread, and a new one does not inherit them. The watched field is not aligned.
#include <pthread.h>
#include <stdio.h>

struct __attribute__((packed, aligned(8))) {
  char before[5];
  int watched;
  char after;
} record;

static void* worker(void* unused) {
  record.before[4] = record.after = 1;
  record.watched = 1 << 24;  // @write
  return unused;
}

int main(void) {
  pthread_t thread;  // @start
  pthread_create(&thread, NULL, worker, NULL);
  pthread_join(thread, NULL);
  printf("watched %d\n", record.watched);  // @read
  return 0;
}
