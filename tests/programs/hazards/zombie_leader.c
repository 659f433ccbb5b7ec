// The first thread exits and stays a zombie, while the process goes on.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_t leader;

static void* survivor(void* unused) {
  pthread_join(leader, NULL);
  int answer = 42;
  printf("alone with %d\n", answer);  // @alone
  exit(3);
  return unused;
}

int main(void) {
  pthread_t thread;
  leader = pthread_self();
  pthread_create(&thread, NULL, survivor, NULL);
  pthread_exit(NULL);
}
