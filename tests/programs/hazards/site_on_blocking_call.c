// A site on a system call that only another thread can end: holding the others to step over it would deadlock.
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static int ends[2];
volatile int may_write;

static void* writer(void* unused) {
  while (!may_write)
    sched_yield();
  write(ends[1], "x", 1);  // @write
  return unused;
}

int main(void) {
  pthread_t thread;
  char byte = 0;
  long result = SYS_read;
  pipe(ends);
  pthread_create(&thread, NULL, writer, NULL);
  __asm__ volatile(".globl blocking_read\nblocking_read: syscall"
                   : "+a"(result)
                   : "D"(ends[0]), "S"(&byte), "d"(1)
                   : "rcx", "r11", "memory");
  printf("read %ld byte: %c\n", result, byte);
  return pthread_join(thread, NULL);
}
