// The work of subject.h, on host threads.
#include <pthread.h>

#define LANDMARK(name) __asm__ volatile(".globl " #name "\n" #name ":")

enum { kThreads = 4, kItems = 64 };
int out[kItems];

static int successor(int item) {
  return item + 1;
}

static void work(int item) {
  LANDMARK(call_begin);
  const int value = successor(item);
  LANDMARK(store_begin);
  out[item] = value;
  LANDMARK(store_end);
}

static void* worker(void* first) {
  for (int item = (int)(long)first; item < kItems; item += kThreads) work(item);
  return 0;
}

int main(void) {
  pthread_t threads[kThreads];
  for (long n = 0; n < kThreads; ++n) pthread_create(&threads[n], 0, worker, (void*)n);
  for (int n = 0; n < kThreads; ++n) pthread_join(threads[n], 0);
  int wrong = 0;
  for (int item = 0; item < kItems; ++item) wrong += out[item] != item + 1;
  return wrong;
}
