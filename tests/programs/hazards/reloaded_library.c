// A library comes, goes and comes again, with a site and a thread-local variable in it. This file is the library too.
#include <dlfcn.h>
#include <stdio.h>

#ifdef LIBRARY
__thread int calls = 100;

int plugin(int round) {
  calls += round;  // @plugin
  return calls;    // @counted
}
#else
__thread int own = 7;

int main(int argc, char** argv) {
  for (int round = 1; round <= 2; round++) {
    void* library = dlopen(argv[1], RTLD_NOW);
    int (*plugin)(int) = dlsym(library, "plugin");
    printf("plugin gave %d\n", plugin(round) + own);  // @loaded
    dlclose(library);
  }
  return 0;
}
#endif
