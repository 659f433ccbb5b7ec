// Text that would break a protocol that passed it on as it is.
#include <stdio.h>
#include <sys/prctl.h>

const char* odd = "\"\\\n\033\377é";

int main(void) {
  prctl(PR_SET_NAME, odd);
  fputs(odd, stdout);
  fflush(stdout);
  return 0;  // @end
}
