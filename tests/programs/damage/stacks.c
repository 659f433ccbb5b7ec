// Stacks that are overwritten, lead in a circle, or are very deep.
#include <stdlib.h>
#include <string.h>

void smash(void) {
  memset(__builtin_frame_address(0), 'A', 64);
  return;  // @smashed
}

void inner(void) {
  void** mine = __builtin_frame_address(0);
  void** callers = mine[0];
  callers[0] = mine;
  callers[1] = &&here;
here:
  abort();  // @circle
}

void outer(void) {
  inner();
}

int descend(int depth) {
  return descend(depth + 1) + 1;  // @descend
}

int main(int argc, char** argv) {
  if (argv[argc - 1][0] == 's')
    smash();
  if (argv[argc - 1][0] == 'c')
    outer();
  return descend(0);
}
