// Usage: confined undumpable | zombie | no-ptrace COMMAND... | no-memfd COMMAND...
// The first two print a pid, and wait for their input to end.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  pid_t pid = getpid();
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (argc > 2) {
    const int is_ptrace = strcmp(argv[1], "no-ptrace") == 0;
    const unsigned call = is_ptrace ? SYS_ptrace : SYS_memfd_create;
    const unsigned answer = is_ptrace ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_KILL_PROCESS;
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1),
                                  BPF_STMT(BPF_RET, answer), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
    return execv(argv[2], argv + 2);
  }
  if (strcmp(argv[1], "undumpable") == 0)
    prctl(PR_SET_DUMPABLE, 0);
  if (strcmp(argv[1], "zombie") == 0) {
    if ((pid = fork()) == 0)
      _exit(0);
    waitid(P_PID, pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
  }
  printf("%d\n", pid);
  fflush(stdout);
  return getchar() != EOF;
}
