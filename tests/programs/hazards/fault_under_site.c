// The instruction under a site faults. Its handler must see the real PC, and the retry is not a new hit.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

extern char faulting_store[];
static int* page;

static void unlock(int number, siginfo_t* info, void* context) {
  const greg_t pc = ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
  printf("fault at the store: %d\n", pc == (greg_t)faulting_store);
  mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

int main(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = unlock, .sa_flags = SA_SIGINFO}, NULL);
  page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  __asm__ volatile(".globl faulting_store\nfaulting_store: movl $7, (%0)"
                   :
                   : "r"(page)
                   : "memory");
  printf("stored %d\n", *page);
  return 0;
}
