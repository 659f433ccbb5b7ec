// Two parked threads and one that crashes, with every kind of memory that a core file treats in its own way.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct point {
  int x, y;
};

int counter = 1;
const char motto[] = "as it was built";
__thread int own = 5;
char *vast, *secret, *shared, *mapped;
static pthread_barrier_t parked;

static void* park(void* number) {
  own = (int)(long)number;
  pthread_barrier_wait(&parked);
  for (;;)
    pause();
}

static char* map(size_t size, int flags) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static int crash(struct point* where, int* nowhere) {
  static const int pattern[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  errno = EDOM;
  asm volatile("vmovdqu %0, %%ymm3"
               :
               : "m"(pattern));
  return *nowhere + where->x;  // @crash
}

// The first argument is the size of a mapping that is hardly touched, in megabytes. The second is a file to map.
int main(int argc, char** argv) {
  const size_t size = (argc > 1 ? atol(argv[1]) : 4) << 20;
  vast = map(size, MAP_PRIVATE);
  strcpy(vast + size / 2, "middle");
  secret = strcpy(map(4096, MAP_PRIVATE), "hidden");
  madvise(secret, 4096, MADV_DONTDUMP);
  shared = strcpy(map(size, MAP_SHARED), "shared");
  if (argc > 2)
    mapped = mmap(NULL, 3 * 4096, PROT_READ, MAP_PRIVATE, open(argv[2], O_RDONLY), 0);

  pthread_t thread;
  pthread_barrier_init(&parked, NULL, 3);
  for (long number = 11; number <= 12; ++number)
    pthread_create(&thread, NULL, park, (void*)number);
  pthread_barrier_wait(&parked);
  for (int step = 0; step < 1000; ++step)
    counter += step % 2;  // @loop
  struct point point = {3, 4};
  printf("counter is %d\n", counter);  // @report
  fflush(stdout);
  return crash(&point, (int*)16);
}
