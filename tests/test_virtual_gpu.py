"""What debugging the virtual GPU needs beyond transcripts: Ctrl-C, attaching, and the choice of drivers."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness.drivers import POCL
from harness.terminal import Terminal
from harness.toolchains import PROGRAMS, VGPU, build, markers, toolchain
from harness.transcript import check

LANES = "vgpu/lanes.c"
LINE = markers(PROGRAMS / LANES)
PLATFORM = re.compile(r"^platform: (.*)$", re.M)


@contextlib.contextmanager
def spinning_program():
    environment = {**os.environ, "OCL_ICD_VENDORS": str(VGPU)}
    command = [build(LANES), "spin:32:16", "talk:1:1"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as program:
        try:
            assert program.stdout.readline() == "spinning\n"
            yield program
        finally:
            program.kill()


def test_ctrl_c_stops_an_endless_kernel():
    with Terminal(build(LANES)) as terminal:
        terminal.send("run spin:32:16")
        terminal.until("spinning")
        check(terminal.interrupt(), "Thread 2.1 received signal SIGINT", "spin (")
        terminal.ask("set variable out[0] = 3")
        check(terminal.ask("continue"), "gave 3 7 7 7", "exited normally]")


def test_ctrl_c_stops_a_thread_that_runs_alone():
    with Terminal(build(LANES)) as terminal:
        for command in ("set breakpoint pending on", "tbreak spin", "run spin:32:16"):
            terminal.ask(command)
        terminal.ask("set scheduler-locking on")
        terminal.send("continue")
        terminal.until("spinning")
        check(terminal.interrupt(), "Thread 2.1 received signal SIGINT", "spin (")


def test_attaching_finds_the_running_kernel_and_detaching_lets_it_go_on():
    with spinning_program() as program:
        with Terminal("-iex", "set vgpu off", "-p", program.pid) as terminal:
            check(terminal.ask("info devices"), "No devices.")
            terminal.ask("detach")
        # The next debugger must not inherit what this one leaves.
        with Terminal("-p", program.pid) as terminal:
            check(terminal.ask("info threads"), "2.1:[", "spin (", "2.2:[0-15]", "! lanedb-engine")
            terminal.ask(f"break {LINE['first']}")
            terminal.ask("detach")
        with Terminal("-p", program.pid) as terminal:
            terminal.ask("thread 2.2:3")
            check(terminal.ask("print id"), "= 19")
            terminal.ask("set variable out[0] = 5")
            terminal.ask(f"break {LINE['released']}")
            check(terminal.ask("continue"), "hit Breakpoint 1, with SIMD lanes [0-15]")
            terminal.ask("detach")
        check(program.stdout.read(), "spin ended with 0 and gave 5 7 7 7", "talk ended with 0")
        assert program.wait() == 0


def test_overwritten_state_gives_an_error():
    with Terminal(build(LANES)) as terminal:
        terminal.ask("set breakpoint pending on")
        terminal.ask(f"break {LINE['start']}")
        terminal.ask("run branches:16:16")
        terminal.ask("inferior 1")
        # The number of modules.
        terminal.ask("set variable *(int*)((char*)&lanedb_vgpu_arena + 104) = -1")
        terminal.ask("thread 2.1")
        check(terminal.ask("next"), "The virtual GPU's state has been overwritten.")
        check(terminal.ask("kill"), "killed]")


def platforms(*commands, **variables):
    with Terminal(build("vgpu/platforms.c"), env=variables) as terminal:
        output = [terminal.ask(command) for command in (*commands, "run")][-1]
    return sorted(PLATFORM.findall(output))


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"OCL_ICD_VENDORS": POCL},
        {"OCL_ICD_VENDORS": Path(POCL).name},
        {"OCL_ICD_VENDORS": Path(POCL).read_text().strip()},
        {"OPENCL_VENDOR_PATH": str(Path(POCL).parent)},
    ],
    ids=["default", "file", "name", "library", "directory"],
)
def test_adds_only_its_own_driver(variables):
    others = platforms("set vgpu off", **variables)
    assert others
    assert platforms(**variables) == sorted([*others, "lanedb"])


def test_keeps_the_vendors_of_a_loader_installed_elsewhere():
    library = toolchain("dpcpp") / "lib"
    assert platforms(LD_LIBRARY_PATH=str(library)) == ["Intel(R) OpenCL", "lanedb"]


def test_is_offered_once_to_a_program_that_already_has_it():
    assert platforms(OCL_ICD_VENDORS=str(VGPU)) == ["lanedb"]


def test_the_environment_turns_it_off():
    assert "lanedb" not in platforms(INTELGT_AUTO_ATTACH_DISABLE="1")
