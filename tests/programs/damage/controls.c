// Names and strings that would command a terminal.
#define _GNU_SOURCE
#include <pthread.h>
#include <wchar.h>

const char* title = "\033]0;owned\a\302\233\342\200\256end";
char bytes[] = "\033[2J\233\r";
const wchar_t* wide = L"\033[8m\u202e";

int marked(void) __asm__("\"mark\033[8med\302\233\"");
int marked(void) {
#line 1 "odd\033[8m\342\200\256.c"
  return title[0] + bytes[0] + wide[0];
}

int main(void) {
  pthread_setname_np(pthread_self(), "\033[8m\n\302\233name");
  return marked() == 0;
}
