// A call by the debugger must leave the vector and x87 registers, the red zone and a blocked system call alone.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

static int ends[2];
volatile int is_reading;

int clobber(void) {
  __asm__ volatile("xorps %%xmm7, %%xmm7; fninit"
                   :
                   :
                   : "xmm7");
  return ((uintptr_t)__builtin_frame_address(0) & 15) == 0;
}

static void* reader(void* byte) {
  is_reading = 1;
  return (void*)read(ends[0], byte, 1);
}

static void keep_state(void) {
  double in_vector = 0, in_x87 = 0;
  long in_red_zone = 0;
  __asm__ volatile(
      "movsd %3, %%xmm7; fldl %3; movq $99, -120(%%rsp)\n"
      ".globl with_state\nwith_state:\n"
      "movsd %%xmm7, %0; fstpl %1; mov -120(%%rsp), %2"
      : "=m"(in_vector), "=m"(in_x87), "=r"(in_red_zone)
      : "m"((double){2.5})
      : "xmm7");
  printf("kept %.1f %.1f %ld\n", in_vector, in_x87, in_red_zone);
}

int main(void) {
  pthread_t thread;
  char byte = 0;
  void* count = NULL;
  pipe(ends);
  pthread_create(&thread, NULL, reader, &byte);
  while (!is_reading)
    sched_yield();
  keep_state();
  write(ends[1], "y", 1);
  pthread_join(thread, &count);
  printf("read %ld byte: %c\n", (long)count, byte);
  return 0;
}
