"""Hazards of process control that need more than a transcript: attaching, signals from outside, libraries."""

import contextlib
import os
import re
import signal
import subprocess

import pytest
from harness.terminal import Terminal
from harness.toolchains import PROGRAMS, ROOT, build, markers
from harness.transcript import Transcript, check, replay

NO_FAST_PATHS = "LANEDB_NO_FAST_PATHS=1"
# Without the fast paths these take hours.
NEEDS_FAST_PATHS = {"one_line_loop", "signal_storm"}
FOLDER = ROOT / "tests/transcripts/hazards"
TRANSCRIPTS = [path for path in sorted(FOLDER.iterdir()) if path.stem not in NEEDS_FAST_PATHS]


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_hazard_without_fast_paths(path):
    transcript = Transcript.read(path)
    transcript.header["env"] = NO_FAST_PATHS
    replay(transcript, transcript.variants()[0])


@contextlib.contextmanager
def busy_program():
    """Yields its pid, and checks afterwards that it has come to no harm."""
    command = [build("hazards/busy_until_told.c")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        try:
            assert program.stdout.readline() == "ready\n"
            yield program.pid
            assert program.communicate(timeout=60)[0] == "intact\n"
        finally:
            program.kill()


def test_attach_and_detach_leave_no_trace():
    with busy_program() as pid, Terminal() as terminal:
        for _ in range(20):
            terminal.ask(f"attach {pid}")
            assert len(re.findall(r"Thread 0x\w+ \(LWP", terminal.ask("info threads"))) == 4
            terminal.ask("break round_of_work")
            check(terminal.ask("continue"), "round_of_work ()")
            check(terminal.ask("continue"), "round_of_work ()")
            terminal.ask("watch rounds")
            terminal.ask("continue")
            check(terminal.ask("detach"), "detached")
            terminal.ask("delete")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_attached_program_outlives_the_debugger(ending):
    with busy_program() as pid, Terminal("-p", pid) as terminal:
        terminal.ask("break round_of_work if rounds < 0")
        terminal.send("continue")
        terminal.until("Continuing")
        terminal.process.kill(ending)
        terminal.process.wait()


def test_detach_in_the_middle_of_a_call():
    with busy_program() as pid, Terminal("-p", pid) as terminal:
        terminal.ask("set scheduler-locking on")
        terminal.ask("break round_of_work")
        check(terminal.ask("call round_of_work()"), "stopped while in a function called from")
        terminal.ask("detach")


def test_attach_says_why_it_is_refused():
    with busy_program() as pid, Terminal("-p", pid) as first, Terminal() as second:
        check(second.ask(f"attach {pid}"), f"already traced by process {first.process.pid}")
        check(second.ask("attach 99999999"), "ptrace: No such process.")
        first.ask("detach")


def test_interrupt_stops_an_attached_program():
    with busy_program() as pid, Terminal("-p", pid) as terminal:
        terminal.send("continue")
        terminal.until("Continuing")
        check(terminal.interrupt(), "SIGINT")
        terminal.ask("detach")


def test_program_has_the_terminal_while_it_runs():
    with Terminal(build("hazards/busy_until_told.c")) as terminal:
        terminal.send("run")
        terminal.until("ready")
        check(terminal.interrupt(), "received signal SIGINT")
        terminal.send("continue")
        terminal.until("Continuing")
        terminal.send("some input")
        check(terminal.interrupt(), "received signal SIGINT")
        check(terminal.ask("print rounds >= 0"), "= 1")


@pytest.mark.parametrize("is_running", [False, True])
def test_program_killed_from_outside(is_running):
    with Terminal(build("hazards/busy_until_told.c")) as terminal:
        terminal.ask("break round_of_work")
        terminal.ask("run")
        pid = int(re.search(r"process (\d+)", terminal.ask("info inferiors"))[1])
        terminal.ask("condition 1 rounds < 0")
        if is_running:
            terminal.send("continue")
            terminal.until("Continuing")
        os.kill(pid, signal.SIGKILL)
        output = terminal.until_prompt() if is_running else terminal.ask("continue")
        check(output, "Program terminated with signal SIGKILL")
        check(terminal.ask("continue"), "The program is not being run.")


def test_library_that_is_loaded_twice():
    source = "hazards/reloaded_library.c"
    line = markers(PROGRAMS / source)
    with Terminal(build(source)) as terminal:
        terminal.ask("set breakpoint pending on")
        terminal.ask("break plugin")
        check(terminal.ask(f"run {build(source, ['-DLIBRARY', '-shared', '-fPIC'])}"), "plugin (round=1)")
        for round_number in (1, 2):
            check(terminal.ask("print calls"), "! = 10")
            check(terminal.ask("next"), f"{line['counted']} return calls")
            check(terminal.ask("print calls"), f"= {100 + round_number}")
            check(terminal.ask("print own"), "= 7")
            check(terminal.ask("continue"), f"plugin gave {107 + round_number}")


def test_two_jit_compilers_that_reuse_their_memory():
    source = "hazards/two_jit_compilers.c"
    library = build(source, ["-DLIBRARY", "-shared", "-fPIC"])
    objects = [build(source, [f"-DFACTOR={factor}", "-c"]) for factor in (2, 3)]
    with Terminal(build(source)) as terminal:
        terminal.ask("set breakpoint pending on")
        terminal.ask("break compiled")
        output = terminal.ask(f"run {library} {objects[0]} {objects[1]}")
        for argument, factor in ((1, 2), (2, 3), (3, 3), (4, 2)):
            check(output, f"compiled (value={argument})")
            terminal.ask("next")
            check(terminal.ask("print factor"), f"= {factor}")
            output = terminal.ask("continue")
        check(output, "sum 25", "exited normally")
