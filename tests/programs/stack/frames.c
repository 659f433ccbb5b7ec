// Stacks that are awkward to unwind. The argument chooses one.
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static void handler(int number) {
  exit(number == SIGSEGV ? 0 : 1);  // @handler
}

static int descend(int depth) {
  if (depth == 0)
    return 0;
  return descend(depth - 1) + 1;  // @descend
}

static void call_nothing(void (*function)(void)) {
  function();  // @null_call
}

static void fault_on_other_stack(void) {
  static char room[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
  int kept = 41;
  *(volatile int*)8 = kept;  // @fault
}

static int variable_length(int rows, int columns) {
  int table[rows][columns];
  for (int i = 0; i < rows * columns; i++)
    table[i / columns][i % columns] = i;
  int(*row)[columns] = &table[1];
  return (*row)[0];  // @table
}

static int compare(const void* a, const void* b) {
  return *(const int*)a - *(const int*)b;  // @compare
}

static void smash(void) {
  void** frame = __builtin_frame_address(0);
  frame[0] = frame;
  frame[1] = &&inside;
inside:
  abort();  // @smashed
}

// Hand-written code has no call-frame information.
void without_tables(void (*callback)(int), int argument);
__asm__(
    ".text\n.type without_tables, @function\nwithout_tables:\n"
    "push %rbx\n sub $16, %rsp\n mov %rdi, %rbx\n mov %esi, %edi\n call *%rbx\n add $16, %rsp\n pop %rbx\n ret\n"
    ".size without_tables, . - without_tables");

int main(int argc, char** argv) {
  const char* choice = argc > 1 ? argv[1] : "";
  int numbers[] = {2, 1};
  if (!strcmp(choice, "deep"))
    descend(20000);
  if (!strcmp(choice, "null"))
    call_nothing(NULL);
  if (!strcmp(choice, "signal"))
    fault_on_other_stack();
  if (!strcmp(choice, "smash"))
    smash();
  if (!strcmp(choice, "bare"))
    without_tables(handler, SIGSEGV);                      // @bare
  qsort(numbers, 2, sizeof *numbers, compare);             // @sort
  return variable_length(2, 3) - 3 + (int)strlen(choice);  // @length
}
