// Registers objects that are not what they claim to be through GDB's interface for JIT compilers.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct entry {
  struct entry *next, *previous;
  const char* object;
  uint64_t size;
};

struct {
  uint32_t version, action;
  struct entry *changed, *first;
} __jit_debug_descriptor = {1};

void __attribute__((noinline)) __jit_debug_register_code(void) {
  __asm__ volatile("");
}

static struct entry* announce(const char* object, uint64_t size) {
  struct entry* entry = malloc(sizeof *entry);
  *entry = (struct entry){__jit_debug_descriptor.first, NULL, object, size};
  __jit_debug_descriptor.changed = __jit_debug_descriptor.first = entry;
  __jit_debug_descriptor.action = 1;
  __jit_debug_register_code();
  return entry;
}

int main(void) {
  static char self[1 << 20];
  const size_t size = fread(self, 1, sizeof self, fopen("/proc/self/exe", "rb"));
  announce("not an object", 13);
  announce(self, 0);
  announce(self, 40);
  announce(self, size / 2);
  announce(self, UINT64_MAX);
  announce(self, 1ULL << 34);
  announce((const char*)8, 100);
  struct entry* last = announce(self, size - 100);
  last->next = last;
  __jit_debug_register_code();
  int survived = 1;
  return survived - 1;  // @end
}
