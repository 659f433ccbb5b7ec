"""Ctrl-C, quitting and shared libraries on an NVIDIA GPU, and the portable tarball."""

import os
import re
import select
import signal
import subprocess
import tarfile

import pexpect
import pytest
from harness.nvidia import gpu_turn, has_gpu
from harness.terminal import Terminal
from harness.toolchains import BUILD, PROGRAMS, ROOT, build, markers
from harness.transcript import check

KERNELS = "cuda/kernels.cu"


def test_ctrl_c_stops_an_endless_kernel_and_an_endless_step():
    with gpu_turn(), Terminal(build(KERNELS)) as terminal:
        terminal.ask(f"tbreak kernels.cu:{markers(PROGRAMS / KERNELS)['spin']} workitem 0")
        terminal.ask("run endless")
        for command, started in [("finish", "Run till exit"), ("continue", "Continuing")]:
            terminal.send(command)
            terminal.until(started)
            check(terminal.interrupt(), "received signal SIGINT", "while (*flag == 0)")
        terminal.ask("set variable *flag = 1")
        check(terminal.ask("continue"), "out[1] = 42", "exited normally]")


def test_quitting_in_a_kernel_leaves_no_process_and_a_usable_gpu():
    with gpu_turn(), Terminal(build(KERNELS)) as terminal:
        terminal.ask("break wait_for")
        terminal.ask("run endless")
        pid = re.search(r"process (\d+)", terminal.ask("info inferiors"))[1]
        terminal.send("quit")
        terminal.process.expect(pexpect.EOF)
        assert not os.path.exists(f"/proc/{pid}")
        check(subprocess.check_output([build(KERNELS), "branches"], text=True), "cudaSuccess, out[1] = 1111")


def has_ended(pid):
    """Waits for it. A zombie has let go of the GPU."""
    try:
        handle = os.pidfd_open(pid)
    except ProcessLookupError:
        return True
    with open(handle) as process:
        return bool(select.select([process], [], [], 10)[0])


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP", "SIGKILL", "closed pipe", "program killed"])
def test_no_ending_in_a_kernel_leaves_a_process_or_a_stuck_gpu(ending):
    command = [BUILD / "bin/lanedb", "-q", "-nx", build(KERNELS)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with gpu_turn(), subprocess.Popen(command, **pipes) as debugger:
        try:
            print("break wait_for\nrun endless\ninfo inferiors", file=debugger.stdin, flush=True)
            pid = int(next(filter(None, (re.search(r"process (\d+)", line) for line in debugger.stdout)))[1])
            if ending == "closed pipe":
                debugger.stdout.close()
                print("info threads", file=debugger.stdin, flush=True)
            elif ending == "program killed":
                os.kill(pid, signal.SIGKILL)
                check(debugger.communicate("info locals\nnext\ncontinue\nquit\n", timeout=20)[0], "SIGKILL")
            else:
                debugger.send_signal(getattr(signal, ending))
            debugger.wait(timeout=15)
        finally:
            debugger.kill()
        assert has_ended(pid)
        check(subprocess.check_output([build(KERNELS), "branches"], text=True), "cudaSuccess, out[1] = 1111")


def test_a_check_of_a_cuda_program_claims_nothing():
    command = [BUILD / "bin/lanedb", "--check", "--args", build(KERNELS), "branches"]
    with gpu_turn(("gpu",) if has_gpu() else ()):
        result = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert result.returncode not in (0, 1)
    check(result.stderr, "nothing was checked", "! no findings")


def test_a_program_goes_on_launching_kernels_after_detach():
    with gpu_turn(), Terminal(build("cuda/everyday.cu", ["--extended-lambda"])) as terminal:
        terminal.ask("break last")
        terminal.ask("break groups")
        terminal.ask("run again")
        terminal.send("detach")
        terminal.until(r"cudaSuccess, data\[0\] = 16133")


def test_a_breakpoint_follows_a_kernel_in_a_library_that_is_opened_twice():
    with gpu_turn(), Terminal(build("cuda/units.cu")) as terminal:
        library = build("cuda/other_unit.cu", ["-shared", "-Xcompiler=-fPIC"])
        terminal.ask("break squared if value == 35")
        for command, so_far in [(f"run {library}", 725), ("continue", 3950)]:
            check(terminal.ask(command), "with SIMD lane 25, squared (value=35)")
            check(terminal.ask("up"), "other_unit.cu")
            check(terminal.ask("print bias"), "= 2000")
            check(terminal.ask("print out[25]"), f"= {so_far}")
        check(terminal.ask("continue"), "cudaSuccess, out[3] = 4447", "exited normally]")


def test_the_tarball_runs_on_its_own_libraries(tmp_path):
    subprocess.run([ROOT / "scripts/package", BUILD, tmp_path], check=True)
    (tarball,) = tmp_path.glob("*.tar.gz")
    assert tarball.stat().st_size < 50e6
    with tarfile.open(tarball) as archive:
        archive.extractall(tmp_path)
    (program,) = tmp_path.glob("*/bin/lanedb")
    found = re.findall(r"(\S+)\.so\S* => (\S+)", subprocess.check_output(["ldd", program], text=True))
    from_system = {name for name, path in found if not path.startswith(str(tmp_path))}
    assert from_system <= {"libc", "libm", "libgcc_s", "libstdc++"}
    check(subprocess.check_output([program, "--configuration"], text=True), "NVIDIA back end:")
