// Runs a command as a strict container would: with ptrace and personality refused.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char** argv) {
  struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                               BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 2, 0),
                               BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_personality, 1, 0),
                               BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
                               BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM)};
  struct sock_fprog filter = {sizeof code / sizeof *code, code};
  if (argc > 1 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
    execv(argv[1], argv + 1);
  return 99;
}
