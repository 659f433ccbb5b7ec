// Usage: stress KIND COUNT SEED [OBJECT]. Each kind checks itself, and prints how often it has called hit().
// With IS_OBJECT, this file is the object that "jit" loads.
#ifdef IS_OBJECT
int compiled(int value) {
  return value + 1;
}
#else
#define _GNU_SOURCE
#include <elf.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static long count;
static unsigned seed;
static char** arguments;
long hits;

void hit(long number) {
  __atomic_fetch_add(&hits, 1, __ATOMIC_RELAXED);  // @hit
}

void finished(void) {}

static void require(int is_true, const char* what) {
  if (is_true)
    return;
  printf("wrong: %s\n", what);
  exit(1);
}

// Threads: each hits a few times, and some end without being joined.
static int ended;

static void* short_life(void* argument) {
  const long number = (long)argument;
  for (int i = 0; i < 4; i++)
    hit(4 * number + i);
  __atomic_fetch_add(&ended, 1, __ATOMIC_RELEASE);
  return NULL;
}

static void* start_some(void* argument) {
  unsigned own_seed = seed + (long)argument;
  for (long number = (long)argument; number < count; number += 4) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, short_life, (void*)number) == 0, "a new thread");
    rand_r(&own_seed) % 8 == 0 ? pthread_join(thread, NULL) : pthread_detach(thread);
  }
  return NULL;
}

static void in_four_threads(void* (*body)(void*)) {
  pthread_t starters[4];
  for (long i = 0; i < 4; i++)
    pthread_create(&starters[i], NULL, body, (void*)i);
  for (int i = 0; i < 4; i++)
    pthread_join(starters[i], NULL);
}

static void threads(void) {
  in_four_threads(start_some);
  while (__atomic_load_n(&ended, __ATOMIC_ACQUIRE) < count)
    usleep(100);
}

// Signals: queued ones, so that each must arrive once, in order and with its value.
static pthread_t victim;
static volatile int sent, taken, is_calm, is_out_of_order;

static void on_signal(int signal, siginfo_t* info, void* context) {
  if (signal != SIGALRM)
    is_out_of_order |= info->si_code != SI_QUEUE || info->si_value.sival_int != taken++;
}

static void* storm(void* unused) {
  while (!is_calm) {
    if (sent - taken < 4 && pthread_sigqueue(victim, SIGRTMIN + 2, (union sigval){.sival_int = sent}) == 0)
      sent++;
    pthread_kill(victim, SIGALRM);
    usleep(rand_r(&seed) % 300);
  }
  return NULL;
}

static void signals(void) {
  const struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGRTMIN + 2, &action, NULL);
  sigaction(SIGALRM, &action, NULL);
  victim = pthread_self();
  pthread_t sender;
  pthread_create(&sender, NULL, storm, NULL);
  while (taken == 0)
    usleep(100);
  long sum = 0;
  for (long i = 0; i < count; i++) {  // @loop
    sum += i;                         // @sum
    hit(i);                           // @call
  }
  is_calm = 1;
  pthread_join(sender, NULL);
  sched_yield();
  require(sum == count * (count - 1) / 2 && taken == sent && !is_out_of_order, "the signals");
}

// Children: of every kind, from several threads. Their own hits do not count.
static void* have_children(void* argument) {
  unsigned own_seed = seed + (long)argument;
  char* words[] = {arguments[0], "child", "0", "0", NULL};
  for (long number = (long)argument; number < count; number += 4) {
    const int kind = rand_r(&own_seed) % 5;
    hit(number);
    pid_t child = -1;
    if (kind == 0)
      posix_spawn(&child, words[0], NULL, NULL, words, environ);
    else if ((child = kind % 2 ? fork() : vfork()) == 0) {
      hit(-1);
      if (kind > 2)
        execv(words[0], words);
      _exit(42);
    }
    int status = 0;
    require(waitpid(child, &status, 0) == child && status == 42 << 8, "a child's status");
  }
  return NULL;
}

// Exec: one of several threads that keep hitting starts the program again.
static void* hit_or_execute(void* argument) {
  char left[32], next_seed[32];
  sprintf(left, "%ld", count - 1);
  sprintf(next_seed, "%u", seed * 31 + 7);
  for (long i = 0; (long)argument != seed % 4 || i < seed % 20; i++) {
    hit(-1);
    sched_yield();
  }
  hit(count);
  execl(arguments[0], arguments[0], "exec", left, next_seed, NULL);
  abort();
}

// JIT: objects come, are called, and go in a random order.
struct entry {
  struct entry *next, *previous;
  char* object;
  size_t size;
};
volatile struct {
  unsigned version, action;
  struct entry *relevant, *first;
} __jit_debug_descriptor = {1};

void __jit_debug_register_code(void) {}

static void announce(unsigned action, struct entry* entry) {
  __jit_debug_descriptor.action = action;
  __jit_debug_descriptor.relevant = entry;
  __jit_debug_register_code();
}

static void jit(void) {
  enum { kRoom = 64 };
  static _Alignas(8) char file[1 << 16];
  const size_t size = fread(file, 1, sizeof file, fopen(arguments[4], "r"));
  char* code = mmap(NULL, count * kRoom, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct entry* entries = calloc(count, sizeof *entries);
  const Elf64_Shdr* text = (Elf64_Shdr*)(file + ((Elf64_Ehdr*)file)->e_shoff) + 1;
  for (long i = 0; i < count; i++) {
    entries[i] = (struct entry){NULL, NULL, memcpy(malloc(size), file, size), size};
    memcpy(code + i * kRoom, file + text->sh_offset, text->sh_size);
    ((Elf64_Shdr*)(entries[i].object + ((char*)text - file)))->sh_addr = (Elf64_Addr)(code + i * kRoom);
    announce(1, &entries[i]);
    require(((int (*)(int))(code + i * kRoom))(i) == i + 1, "a compiled function");
  }
  finished();
  for (long left = count, i = seed % count; left > 0; left--, i = (i + 7919) % count) {
    announce(2, &entries[i]);
    require(memcmp(code + i * kRoom, file + text->sh_offset, text->sh_size) == 0, "withdrawn code");
  }
  hits = count;
}

int main(int argc, char** argv) {
  const char* kind = argv[1];
  arguments = argv;
  count = atol(argv[2]);
  seed = strtoul(argv[3], NULL, 10);
  if (strcmp(kind, "child") == 0)
    return 42;
  if (strcmp(kind, "threads") == 0)
    threads();
  if (strcmp(kind, "signals") == 0)
    signals();
  if (strcmp(kind, "children") == 0)
    in_four_threads(have_children);
  if (strcmp(kind, "exec") == 0 && count > 0)
    in_four_threads(hit_or_execute);
  if (strcmp(kind, "jit") == 0)
    jit();
  finished();
  printf("%ld hits\n", hits);
}
#endif
