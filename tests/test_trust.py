"""The debugger says why it may not trace, opens no port, and runs nothing that the user has not trusted."""

import contextlib
import os
import select
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness.bystander import PipedDebugger
from harness.terminal import Terminal
from harness.toolchains import LANEDB, build
from harness.transcript import check

CONFINED = "safety/confined.c"
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
NO_CAPABILITY = ["setpriv", "--bounding-set=-sys_ptrace"]
as_root = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("setpriv"), reason="needs root and setpriv"
)


def batch(*arguments, prefix=(), debugger=LANEDB, cwd=None, **variables):
    command = [str(word) for word in (*prefix, debugger, "-batch", *arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 120}
    return subprocess.run(command, cwd=cwd, env={**os.environ, **variables}, **options).stdout


@contextlib.contextmanager
def confined(kind, prefix=(), program=None):
    command = [*prefix, program or build(CONFINED), kind]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield int(process.stdout.readline())
    assert process.returncode == 0


@pytest.fixture(scope="module")
def public():
    """A folder that every user can read, with the debugger and the program in it."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for program in (LANEDB, build(CONFINED)):
            shutil.copy(program, folder)
        yield Path(folder)


@as_root
@pytest.mark.parametrize(
    "debugger, program, kind, reason",
    [
        (NOBODY, [], "plain", "belongs to user root: debug it as its owner"),
        (NOBODY, NOBODY, "undumpable", "is not dumpable ... start it under the debugger"),
        (NO_CAPABILITY, NOBODY, "plain", "belongs to user nobody ... --cap-add=SYS_PTRACE"),
        (NO_CAPABILITY, [], "plain", "has capabilities that the debugger lacks ... --cap-add=SYS_PTRACE"),
    ],
    ids=["other user", "not dumpable", "root without the capability", "more capable"],
)
def test_attach_without_permission(public, debugger, program, kind, reason):
    with confined(kind, program, public / "confined") as pid:
        output = batch("-nx", "-p", pid, prefix=debugger, debugger=public / "lanedb", cwd=public)
        check(output, f"ptrace: Operation not permitted. Process {pid} {reason}")


def test_attach_to_a_zombie():
    with confined("zombie") as pid:
        check(batch("-nx", "-p", pid), f"Process {pid} has already terminated: it is a zombie")


def test_seccomp_that_forbids_ptrace():
    sandbox = [build(CONFINED), "no-ptrace"]
    reason = "Operation not permitted. A seccomp filter forbids ptrace here ... seccomp=unconfined"
    check(batch("-nx", "-ex", "run", "/bin/true", prefix=sandbox), f"Could not trace the program: {reason}")
    with confined("plain") as pid:
        check(batch("-nx", "-p", pid, prefix=sandbox), f"ptrace: {reason}")


def test_no_socket_is_opened():
    commands = ["set breakpoint pending on", "break count", "run", "backtrace", "python print(6 * 7)"]
    # Nobody asks this server for anything unless the user turns debuginfod on.
    server = socket.create_server(("127.0.0.1", 0))
    with (
        server,
        PipedDebugger(LANEDB, DEBUGINFOD_URLS=f"http://127.0.0.1:{server.getsockname()[1]}") as outer,
    ):
        inner = " ".join(f"-ex '{command}'" for command in commands)
        outer.ask("set vgpu off", "set breakpoint pending on", "handle SIGCHLD nostop noprint")
        outer.ask(f"break socket if $rdi != {socket.AF_UNIX.value}", "break listen")
        output = outer.ask(f"run -nx -batch {inner} --args {build('safety/launches.c')} 1 1")
        check(output, "with SIMD lanes", "42", "exited normally")
        assert not select.select([server], [], [], 0)[0]


@pytest.fixture
def folder(tmp_path):
    """A stranger's folder, where everything that could be run leaves a mark."""
    folder = tmp_path / "theirs"
    (folder / "gdb").mkdir(parents=True)
    shutil.copy(build("cli/tour.c"), folder / "program")
    for name in (".lanedbinit", ".gdbinit", "program-gdb.gdb"):
        (folder / name).write_text(f"shell touch {tmp_path}/ran{name}\n")
    modules = "gdb/__init__ os site sitecustomize usercustomize re traceback msvcrt numpy _lanedb".split()
    for name in ("program-gdb", "in_section", *modules):
        (folder / f"{name}.py").write_text(f"open('{tmp_path}/ran{name.replace('/', '')}.py', 'w').close()\n")
    for name in ("sh", "bash", "clang-15", "llvm-spirv-15", "nvdisasm", "python3"):
        (folder / name).write_text(f"#!/bin/sh\n>{tmp_path}/ran{name}\n")
        (folder / name).chmod(0o755)
    (folder / "section").write_text(f"\1in_section.py\0\4text\nopen('{tmp_path}/rantext', 'w').close()\0")
    subprocess.run(["objcopy", "--add-section=.debug_gdb_scripts=section", "program"], cwd=folder, check=True)
    return folder


def what_ran(folder):
    return {path.name.removeprefix("ran") for path in folder.parent.glob("ran*")}


def in_folder(folder, *arguments, **variables):
    return batch(*arguments, cwd=folder, **{"HOME": str(folder.parent), **variables})


def test_nothing_in_a_strangers_folder_is_run(folder):
    commands = ["break main", "run", "python import subprocess", "shell true", "info auto-load"]
    words = [word for command in commands for word in ("-ex", command)]
    path = f":.:{os.environ['PATH']}"
    output = in_folder(folder, *words, "program", SHELL="bash", PATH=path, PYTHONPATH=":", HOME="")
    for name in ("program-gdb.gdb", "program-gdb.py", "in_section.py", "program", ".lanedbinit"):
        check(output, f'warning: File "{folder}/{name}" auto-loading has been declined')
    check(output, "add-auto-load-safe-path", "Breakpoint 1, main", '.lanedbinit" has not been loaded')
    assert "all right" in in_folder(folder, "-nx", "-ex", "run 1 1", build("safety/launches.c"), PATH=path)
    assert what_ran(folder) == set()


def test_trusted_folder(folder):
    (folder.parent / ".lanedbinit").write_text(f"add-auto-load-safe-path {folder}\n")
    assert "warning" not in in_folder(folder, "program")
    assert what_ran(folder) == {".lanedbinit", "program-gdb.gdb", "program-gdb.py", "in_section.py", "text"}


@pytest.mark.parametrize(
    "arguments, expected",
    [([], {".gdbinit"}), (["-nx"], set()), (["-iex", "set auto-load local-gdbinit off"], set())],
)
def test_gdbinit_stands_in_for_a_missing_lanedbinit(folder, arguments, expected):
    (folder / ".lanedbinit").unlink()
    in_folder(folder, "-iex", "set auto-load safe-path /", *arguments)
    assert what_ran(folder) == expected


def test_path_through_a_trusted_folder_is_not_trusted(folder):
    (folder.parent / "mine").mkdir()
    trust = f"add-auto-load-safe-path {folder.parent}/mine"
    in_folder(folder, "-iex", trust, f"{folder.parent}/mine/../theirs/program")
    assert what_ran(folder) == set()


def test_key_bindings_come_only_from_home(folder):
    (folder / ".editrc").write_text("bind -s 7 8\n")
    for home, answer in (("", "= 7"), (str(folder), "= 8")):
        with Terminal(cwd=folder, env={"HOME": home, "TERM": "xterm"}) as terminal:
            check(terminal.ask("print 7"), answer)


def test_temporary_files_are_private_and_removed(tmp_path):
    with PipedDebugger("--args", build("safety/launches.c"), 1, 1, TMPDIR=str(tmp_path)) as debugger:
        check(debugger.ask("set breakpoint pending on", "break count", "run"), "with SIMD lanes")
        assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o700]
        debugger.send("quit")
        debugger.wait()
    assert list(tmp_path.iterdir()) == []
