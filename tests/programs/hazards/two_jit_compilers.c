// The program and a library each have a JIT descriptor of their own, with local symbols. Each loads one object,
// withdraws it, and loads another at the same address. With FACTOR, this file is such an object.
// Usage: two_jit_compilers LIBRARY OBJECT OBJECT
#ifdef FACTOR
int compiled(int value) {
  int factor = FACTOR;
  return value * factor;
}
#else
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

struct entry {
  struct entry *next, *previous;
  const char* object;
  size_t size;
};
static volatile struct {
  unsigned version, action;
  struct entry *relevant, *first;
} __jit_debug_descriptor = {1};

static void __jit_debug_register_code(void) {}

static void announce(unsigned action, struct entry* entry) {
  __jit_debug_descriptor.action = action;
  __jit_debug_descriptor.relevant = entry;
  __jit_debug_descriptor.first = action == 1 ? entry : NULL;
  __jit_debug_register_code();
}

int run_object(const char* path, int argument) {
  static _Alignas(8) char object[1 << 16];
  static char* code;
  if (!code)
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct entry entry = {NULL, NULL, object, fread(object, 1, sizeof object, fopen(path, "r"))};
  Elf64_Shdr* text = (Elf64_Shdr*)(object + ((Elf64_Ehdr*)object)->e_shoff) + 1;
  memcpy(code, object + text->sh_offset, text->sh_size);
  text->sh_addr = (Elf64_Addr)code;
  announce(1, &entry);
  const int result = ((int (*)(int))code)(argument);
  announce(2, &entry);
  return result;
}

#ifndef LIBRARY
int main(int argc, char** argv) {
  int (*run_in_library)(const char*, int) = dlsym(dlopen(argv[1], RTLD_NOW), "run_object");
  int sum = run_object(argv[2], 1);
  sum += run_in_library(argv[3], 2);
  sum += run_object(argv[3], 3);
  sum += run_in_library(argv[2], 4);
  printf("sum %d\n", sum);
  return 0;
}
#endif
#endif
