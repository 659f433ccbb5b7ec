"""lanedb as the ranks of a job: under Open MPI, and with the variables of other launchers."""

import contextlib
import json
import os
import re
import select
import shutil
import signal
import subprocess

import pexpect
import pytest
from harness.terminal import COMMAND_SECONDS
from harness.toolchains import LANEDB, PROGRAMS, ROOT, build, markers
from harness.transcript import check

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
# Shared memory and loopback only. It also spares each start a search for hardware.
SETTINGS = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "HWLOC_COMPONENTS": "-gl,-opencl",
    "OMPI_MCA_osc": "sm",
    "TERM": "xterm",
}
LINES = markers(PROGRAMS / "mpi/ranks.c")
IN_KERNEL = ["set breakpoint pending on", "break slices.cl:4 workitem 5", "run"]


def build_with_mpi(source):
    flags = [
        subprocess.check_output(["mpicc", f"--showme:{part}"], text=True) for part in ("compile", "link")
    ]
    return build(source, " ".join(flags).split())


@pytest.fixture(scope="module")
def slices():
    return build_with_mpi(ROOT / "examples/slices.c")


@pytest.fixture(scope="module")
def ranks():
    return build_with_mpi("mpi/ranks.c")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples/slices.cl", tmp_path)
    (tmp_path / "no vendors").mkdir()
    monkeypatch.chdir(tmp_path)
    for name, value in {**SETTINGS, "TMPDIR": tmp_path, "OCL_ICD_VENDORS": tmp_path / "no vendors"}.items():
        monkeypatch.setenv(name, str(value))
    return tmp_path


def commands(*lines):
    return [word for line in lines for word in ("-ex", line)]


def job(size, *arguments, launcher_flags=()):
    return [*MPIRUN, *launcher_flags, "-n", str(size), str(LANEDB), "-nx", *map(str, arguments)]


def run(words, typed="", **variables):
    result = subprocess.run(
        words,
        input=typed,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, **variables},
        timeout=COMMAND_SECONDS,
    )
    print(result.stdout[-5000:])
    return result.returncode, result.stdout


def alone(*arguments, **variables):
    return run([LANEDB, "-nx", *arguments], **variables)


def lines_of(rank, output):
    return "\n".join(re.findall(rf"\[rank {rank}\] (.*)", output))


@contextlib.contextmanager
def started(words, **options):
    process = pexpect.spawn(words[0], words[1:], encoding="utf-8", timeout=COMMAND_SECONDS, **options)
    try:
        yield process
    finally:
        if process.isalive():
            process.terminate()
        process.close()


def ending_of(process):
    process.expect(pexpect.EOF)
    process.wait()
    return process.exitstatus, process.before


def held_ranks(process, size):
    """The process of each rank, once all have got past MPI_Init."""
    found = {}
    while len(found) < size:
        process.expect(r"rank (\d+) is process (\d+)\s")
        found[int(process.match[1])] = int(process.match[2])
    return found


def test_check_writes_a_whole_report_for_each_rank(slices, folder):
    status, output = run(job(4, "--check", "--report", "out.%r.sarif", slices))
    assert status == 1
    assert "4 ranks saw 63 rises." in output
    check(lines_of(3, output), "slices.cl:4:...error: out-of-bounds read", "lanedb: 1 finding")
    for rank in range(4):
        (report,) = json.loads((folder / f"out.{rank}.sarif").read_text())["runs"]
        assert len(report["results"]) == (rank == 3)
        assert report["invocations"][0]["executionSuccessful"]
        assert (lines_of(rank, output) == "lanedb: no findings") == (rank != 3)


def test_only_the_listed_ranks_are_checked(slices, folder):
    assert run(job(4, "--rank", "0,2-3", "--check", "--report", "%r.sarif", slices))[0] == 1
    assert sorted(path.name for path in folder.glob("*.sarif")) == ["0.sarif", "2.sarif", "3.sarif"]


def test_a_rank_that_is_killed_has_reported_what_it_found(folder):
    (folder / "kill.py").write_text(
        "import signal\nclass Kill(gdb.Breakpoint):\n  def stop(self): signal.raise_signal(9)\nKill('_exit')"
    )
    program = [build(ROOT / "examples/blur.c"), ROOT / "examples/overrun.cl"]
    assert alone("-x", "kill.py", "--check", "--report", "out", *program)[0] == -signal.SIGKILL
    assert len(json.loads((folder / "out").read_text())["runs"][0]["results"]) == 1


def test_a_rank_that_fails_waits_for_the_others(folder):
    """Rank 0 works on until rank 1, which has quit, is in clock_nanosleep."""
    os.mkfifo("fifo")
    (folder / "script.1").write_text("shell echo $PPID > fifo\nquit 3\n")
    (folder / "script.0").write_text(
        "shell read pid < fifo; while grep -qv '^230 ' /proc/$pid/syscall; do :; done;"
        "test -e /proc/$pid/exe\n"
        "print $_shell_exitcode\n"
    )
    status, output = run(job(2, "-batch", "-x", "script.%r"))
    assert status == 3
    assert lines_of(0, output) == "$1 = 0"


def test_a_script_runs_in_each_rank_with_files_of_its_own(slices, folder):
    (folder / "script").write_text(
        "\n".join(["set logging file log.%r", "set logging enabled on", *IN_KERNEL, "print samples[i]"])
        + "\nprint rank == $_rank\nsave array samples.%r.%%.csv samples[0]@2\n"
        + "generate-core-file core.%r\ncontinue\nif $_rank == 1\ncontinue\nend\n"
    )
    status, output = run(job(2, "-batch", "-x", "script", slices))
    assert status == 0
    assert "\x1b" not in output
    for rank in range(2):
        for text in (lines_of(rank, output), (folder / f"log.{rank}").read_text()):
            check(text, "hit Breakpoint 1", f"$1 = {100 * rank + 5}", "$2 = 1", "exited normally")
        check((folder / f"samples.{rank}.%.csv").read_text(), f"{100 * rank + 1}")
        assert (folder / f"core.{rank}").exists()


def test_much_output_arrives_in_whole_lines(folder):
    (folder / "script").write_text(
        'set $i = 0\nwhile $i < 1000\nprintf "%d ", $_rank\nprintf "%070d\\n", $i++\nend\necho open'
    )
    status, output = run(job(3, "-batch", "-x", "script"))
    assert status == 0
    for rank in range(3):
        assert lines_of(rank, output).splitlines() == [*(f"{rank} {i:070}" for i in range(1000)), "open"]


def test_the_program_keeps_its_input(ranks):
    status, output = run(
        job(2, "-batch", "-return-child-result", "-ex", "run", "--args", ranks, "echo"), "42\n"
    )
    assert status == 0
    assert "rank 0 has 42" in output and "rank 1 has 42" in output


def test_a_crash_is_shown_and_ends_the_job(ranks):
    script = commands("set mpi exit-wait 0", "run", "backtrace")
    status, output = run(job(2, "-batch", *script, "--args", ranks, "crash"))
    assert status != 0
    check(lines_of(1, output), "SIGSEGV", f"ranks.c:{LINES['crash']}")


def test_ending_mpirun_leaves_nothing_behind(ranks, folder):
    with started(job(2, "--rank", "1", "-batch", "-ex", "run", "--args", ranks, "hold")) as mpirun:
        programs = [os.pidfd_open(pid) for pid in held_ranks(mpirun, 2).values()]
        assert len(list(folder.rglob("lanedb-vendors-*"))) == 2
        users = [os.pidfd_open(pid) for pid in processes_with(f"TMPDIR={folder}") if pid != os.getpid()]
        mpirun.kill(signal.SIGTERM)
        ending_of(mpirun)
    for process in [*programs, *users]:
        assert select.select([process], [], [], COMMAND_SECONDS)[0]
        os.close(process)
    assert not list(folder.rglob("lanedb-*"))


def processes_with(variable):
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
            if variable.encode() in file.read().split(b"\0"):
                yield int(pid)


def test_one_rank_takes_commands_from_mpirun(slices):
    typed = "\n".join([*IN_KERNEL, "print samples[i]", "set variable samples[6] = 0", "continue", ""])
    status, output = run(job(3, "-q", "--rank", "1", slices, launcher_flags=["--stdin", "1"]), typed)
    assert status == 0
    check(output, "(lanedb)", "$1 = 105", "exited normally")
    assert "[rank" not in output and "3 ranks saw 46 rises." in output


def test_one_rank_has_a_console_of_its_own(ranks):
    with started([str(LANEDB), "--open-console"]) as console:
        console.expect(r"--console (\S+) ")
        with started(job(2, "--rank", "0", "--console", console.match[1], "--args", ranks, "hold")) as mpirun:
            console.expect_exact("(lanedb) ")
            console.sendline("run")
            held_ranks(mpirun, 2)
            console.sendintr()
            console.expect("SIGINT.*lanedb. ")
            console.send("print $_ran\t\n")
            console.expect_exact("$1 = 0")
            console.sendline("continue")
            mpirun.sendline("7")
            console.expect("exited normally.*lanedb. ")
            console.sendline("quit")
            status, output = ending_of(mpirun)
        assert status == 0 and "rank 0 has 7" in output and "rank 1 has 7" in output
        assert ending_of(console)[0] == 0


def test_one_rank_takes_over_the_terminal_of_mpirun(ranks):
    words = job(
        2, "--rank", "1", "--console", "/dev/tty", "--args", ranks, "echo", launcher_flags=["--stdin", "none"]
    )
    with started(words) as terminal:
        terminal.expect_exact("(lanedb) ")
        terminal.sendintr()
        terminal.expect("Quit.*lanedb. ")
        for command in (f"break {LINES['shared']}", "run", "print rank", "continue"):
            terminal.sendline(command)
            terminal.expect_exact("(lanedb) ")
            assert command != "print rank" or "$1 = 1" in terminal.before
        terminal.sendline("quit")
        assert ending_of(terminal)[0] == 0


def test_attaching_to_one_rank(ranks):
    with started([*MPIRUN, "-n", "2", str(ranks), "hold"]) as mpirun:
        pid = held_ranks(mpirun, 2)[1]
        check(alone("-batch", "-p", str(pid), *commands("backtrace", "print rank"))[1], "main", "$1 = 1")
        mpirun.sendline("5")
        status, output = ending_of(mpirun)
    assert status == 0 and "rank 1 has 5" in output


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"])
def test_each_launcher_gives_the_rank(variable, folder):
    (folder / "12 %.gdb").write_text("print $_rank\nset mpi mark-output off\nprint 2\n")
    output = alone("-batch", "-x", "%r %%.gdb", **{"SLURM_PROCID": "0", variable: "12"})[1]
    assert output == "[rank 12] $1 = 12\n$2 = 2\n"


@pytest.mark.parametrize("variables", [{}, {"SLURM_PROCID": "0", "SLURM_JOB_ID": "7"}, {"PMI_RANK": "x"}])
def test_outside_a_job_nothing_is_marked(variables):
    assert alone("-batch", "-ex", "print $_rank", **variables) == (0, "$1 = 0\n")


@pytest.mark.parametrize("flags", [["-batch", "-ex", "run"], ["--rank", "0"]])
def test_the_program_inherits_files_and_variables(flags):
    """MPICH's ranks talk to their launcher through the descriptor in PMI_FD."""
    reader, writer = os.pipe()
    variables = {**os.environ, "PMI_RANK": "1", "PMI_SIZE": "2", "PMI_FD": str(writer)}
    program = ["/bin/bash", "-c", 'echo "$PMI_RANK $1" >&$PMI_FD', "", "a b"]
    subprocess.run([LANEDB, "-nx", *flags, "--args", *program], env=variables, pass_fds=[writer], check=True)
    os.close(writer)
    with open(reader) as file:
        assert file.read() == "1 a b\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--check", "--report", "out.sarif", "true"], 2, "several ranks would write out.sarif: put %r"),
        (["--check", "--report", "run1/out.sarif", "true"], 2, "several ranks would write run1/out.sarif"),
        (["--rank", "4", "true"], 1, "there is no rank 4: the job's last is 3"),
        (["--rank", "2-", "true"], 1, "is not a list of ranks"),
        (["--rank", "2", "./absent"], 1, "./absent: No such file or directory"),
        (["--rank", "2"], 1, "needs a program"),
        (["--console", "/dev/null", "true"], 1, "/dev/null is not a terminal"),
    ],
)
def test_flags_that_cannot_work_are_refused(arguments, status, message, folder):
    result = alone(*arguments, SLURM_PROCID="1", SLURM_STEP_NUM_TASKS="4")
    assert result[0] == status and message in result[1]
    assert not list(folder.glob("*.sarif"))


@pytest.mark.parametrize("command", ["gcore {}", "dump value {} $pc", "save array {} {{1, 2}}"])
def test_ranks_that_write_one_file_are_warned(command):
    script = commands("starti", command.format("own.%r.csv"), command.format("shared.csv"))
    _, output = alone("-batch", *script, "true", SLURM_PROCID="1", SLURM_STEP_NUM_TASKS="4")
    check(output, "Other ranks may write shared.csv too", "! may write own")


@pytest.mark.parametrize(
    "flags", [["--check"], ["-batch", *commands("handle SIGUSR1 nostop", "run"), "--args"]]
)
def test_a_checkpoint_signal_reaches_the_program(flags):
    script = "trap 'echo checkpoint; exit' USR1; kill -USR1 $PPID; while :; do :; done"
    check(alone(*flags, "sh", "-c", script, SLURM_PROCID="0", SLURM_STEP_NUM_TASKS="1")[1], "checkpoint")


def test_a_rank_with_no_input_says_how_to_get_a_prompt():
    status, output = run(job(2, "--rank", "1", "true"))
    assert status == 1
    check(lines_of(1, output), "--console DEVICE", "mpirun --stdin 1")


def test_two_debuggers_do_not_write_one_report():
    status, output = alone("--check", "--report", "out", LANEDB, "--check", "--report", "out", "true")
    assert status == 2 and "another lanedb is writing out" in output
