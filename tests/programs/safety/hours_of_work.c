// A program that must not be harmed. Its threads check their own sums, masks and handlers. For each line of input
// it waits until all have worked on, and gives its verdict. With an argument, one thread keeps starting threads and
// children.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kWorkers = 3,
       kRoundsPerAnswer = 20 };
static const char* volatile harm;
static volatile long rounds[kWorkers];
static volatile int is_over;
static int signals_taken;
long watched;
int seven = 7;

double add(double sum, long step, int* pointer) {
  sum += step * 0.5;  // @add
  return sum;
}

static double add_all(long count) {
  double sum = 0;
  for (long step = 0; step < count; step++)
    sum = add(sum, step, &seven);
  return sum;
}

// For the debugger to call. It leaves no register as it was.
void never_return(void) {
  (void)!write(STDOUT_FILENO, "called\n", 7);
  for (volatile double x = 1;; x += 0.25)
    usleep(100);
}

static void* visit(void* unused) {
  return add_all(5) == 5 ? NULL : "a short thread's sum";
}

static void spawn(long round) {
  pthread_t thread;
  void* result = NULL;
  int status = 0;
  if (round % 3 == 0) {
    pthread_create(&thread, NULL, visit, NULL);
    pthread_join(thread, &result);
  } else {
    const pid_t child = round % 3 == 1 ? fork() : vfork();
    if (child == 0)
      _exit(visit(NULL) != NULL);
    waitpid(child, &status, 0);
  }
  if (result || status != 0)
    harm = "a child or a short thread failed";
}

static int spawns;

static void* work(void* argument) {
  const long own = (long)argument;
  sigset_t wanted = {0}, now = {0};
  if (own == 0)
    sigfillset(&wanted);
  pthread_sigmask(SIG_SETMASK, &wanted, NULL);
  pthread_sigmask(SIG_SETMASK, NULL, &wanted);
  for (; !is_over; rounds[own]++) {
    if (add_all(own == 1 && spawns ? 5 : 9) != (own == 1 && spawns ? 5 : 18))
      harm = "a wrong sum";
    watched = 1;  // @store
    pthread_sigmask(SIG_SETMASK, NULL, &now);
    if (memcmp(&now, &wanted, 8) != 0)
      harm = "a changed mask";
    if (own == 1 && spawns)
      spawn(rounds[own]);
    else if (rounds[own] % 16 == 0)
      usleep(50);
  }
  return NULL;
}

static void on_fault(int signal) {
  (void)!write(STDOUT_FILENO, signal == SIGTRAP ? "SIGTRAP\n" : "SIGSEGV\n", 8);
  _exit(1);
}

static void on_queued(int signal) {
  __atomic_fetch_add(&signals_taken, 1, __ATOMIC_RELAXED);
}

static void give_verdict(void) {
  for (int i = 0; i < kWorkers; i++)
    for (const long start = rounds[i]; rounds[i] < start + kRoundsPerAnswer;)
      usleep(100);
  struct sigaction trap, fault;
  sigaction(SIGTRAP, NULL, &trap);
  sigaction(SIGSEGV, NULL, &fault);
  const int has_lost = getenv("CATCH_FAULTS") && (trap.sa_handler != on_fault || fault.sa_handler != on_fault);
  printf("%s, %d signals\n", harm ? harm : has_lost ? "a changed handler"
                                                    : "intact",
         signals_taken);
  fflush(stdout);
}

int main(int argc, char** argv) {
  spawns = argc > 1;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (getenv("CATCH_FAULTS")) {
    signal(SIGTRAP, on_fault);
    signal(SIGSEGV, on_fault);
  }
  signal(SIGRTMIN + 2, on_queued);
  pthread_t threads[kWorkers];
  for (long i = 0; i < kWorkers; i++)
    pthread_create(&threads[i], NULL, work, (void*)i);
  give_verdict();
  for (char line[16]; fgets(line, sizeof line, stdin);)
    give_verdict();
  is_over = 1;
  for (int i = 0; i < kWorkers; i++)
    pthread_join(threads[i], NULL);
  return ferror(stdin);
}
