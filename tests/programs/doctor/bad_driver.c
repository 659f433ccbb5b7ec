// A library that, as it is loaded, crashes (-DCRASH) or never returns.
#include <signal.h>
#include <unistd.h>

__attribute__((constructor)) static void load(void) {
#ifdef CRASH
  raise(SIGSEGV);
#endif
  for (;;)
    pause();
}
