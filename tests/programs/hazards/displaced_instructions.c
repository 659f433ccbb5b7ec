// Instructions that mean something else at another address, each under a site.
#include <stdio.h>

long counter = 40;
long (*pointer)(void);
long exercise(void);

__asm__(
    ".text\n"
    "callee:\n"
    "at_relative_add: addq $1, counter(%rip)\n"
    "at_return: ret\n"
    ".globl exercise\n"
    "exercise:\n"
    "at_relative_lea: lea callee(%rip), %rax\n"
    "  mov %rax, pointer(%rip)\n"
    "at_call: call callee\n"
    "at_register_call: call *%rax\n"
    "at_memory_call: call *pointer(%rip)\n"
    "  mov $3, %ecx\n"
    "1: incq counter(%rip)\n"
    "at_loop: loop 1b\n"
    "  cmp $1, %ecx\n"
    "at_untaken: jge 2f\n"
    "at_taken: jl 3f\n"
    "2: ud2\n"
    "3: lea -64(%rsp), %rdi\n"
    "  mov $32, %ecx\n"
    "at_repeat: rep stosb\n"
    "at_jump: jmp 4f\n"
    "  ud2\n"
    "4: mov counter(%rip), %rax\n"
    "  ret\n");

int main(void) {
  printf("counter %ld\n", exercise());
  return 0;
}
