"""However the debugger ends, and whatever it was doing, an attached process runs on unchanged."""

import json
import os
import random
import resource
import signal
from pathlib import Path

import pytest
from harness.bystander import Bystander, PipedDebugger
from harness.terminal import Terminal
from harness.toolchains import LANEDB, PROGRAMS, VGPU, build, markers

WORK = "safety/hours_of_work.c"
LAUNCHES = "safety/launches.c"
ADD = f"hours_of_work.c:{markers(PROGRAMS / WORK)['add']}"
FOR_EVER = 2_000_000_000

# The commands that lead to each state. All but the last come back to the prompt.
STOPPED = {
    "at a breakpoint": ["break add", "watch watched if watched == 2", "continue", "continue"],
    "after a step": [f"break {ADD} if step == 3", "continue", "continue", "stepi", "next", "stepi"],
}
RUNNING = {
    "trapping": [f"break {ADD} if $_isvoid(step)", "continue"],
    "compiled": [
        f"break {ADD} if sum * 2.5 < -*pointer",
        "break add_all",
        f"ignore 2 {FOR_EVER}",
        "continue",
    ],
    "watching": ["watch watched if watched == 2", "continue"],
    "stepping": ["thread 2", f"next {FOR_EVER}"],
    "printing": [f'dprintf {ADD},"%d\\n", step', "continue"],
    "calling": ["break add", "continue", "call never_return()"],
}
REQUESTS = [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT]
FATAL = [signal.SIGSEGV, signal.SIGABRT, signal.SIGUSR1, signal.SIGXCPU]


@pytest.fixture(autouse=True)
def no_core_files():
    before = resource.getrlimit(resource.RLIMIT_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (0, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_CORE, before)


def worker(*arguments):
    return Bystander(build(WORK), *arguments, CATCH_FAULTS="1")


def reach(state, debugger, program):
    if state in STOPPED:
        assert "hit Breakpoint 1" in debugger.ask(*STOPPED[state])
        return
    *setup, last = RUNNING[state]
    debugger.ask(*setup)
    debugger.send(last)
    if state == "calling":
        assert program.read_line() == "called"
    else:
        program.wait_for_progress()


def end_with(ending, debugger):
    debugger.process.send_signal(ending)
    assert debugger.wait() == (0 if ending in REQUESTS else -ending), debugger.output


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGSEGV], ids=lambda ending: ending.name)
@pytest.mark.parametrize("state", [*STOPPED, *RUNNING])
def test_signal_in_every_state(state, ending):
    with worker() as program, PipedDebugger("-p", program.pid) as debugger:
        reach(state, debugger, program)
        end_with(ending, debugger)
        program.check(may_keep_pages=ending in FATAL)
        if state == "compiled" and ending in REQUESTS:
            assert "SIGINT" not in debugger.until("[lanedb has been told to end]")


@pytest.mark.parametrize("count", [6, pytest.param(100, marks=pytest.mark.slow)])
def test_signals_while_threads_and_children_come_and_go(count):
    rng = random.Random(count)
    with Bystander(build(WORK), "spawning") as program:
        for _ in range(count):
            state, ending = rng.choice([*RUNNING][:-1]), rng.choice(REQUESTS + FATAL)
            variables = {"LANEDB_NO_FAST_PATHS": "1"} if rng.random() < 0.25 else {}
            print(state, ending.name, variables)
            with PipedDebugger("-p", program.pid, **variables) as debugger:
                reach(state, debugger, program)
                end_with(ending, debugger)
            program.check(may_keep_pages=True)


@pytest.mark.parametrize("state", STOPPED)
def test_sigkill_at_the_prompt(state):
    with worker() as program, PipedDebugger("-p", program.pid) as debugger:
        reach(state, debugger, program)
        debugger.ask("break give_verdict", "awatch seven")
        if state == "after a step":
            assert "stopped while in a function" in debugger.ask("print add(1, 3, 0)")
        end_with(signal.SIGKILL, debugger)
        program.check(may_keep_pages=True)


def test_sigkill_after_a_signal_has_cut_a_step_short():
    with worker() as program, PipedDebugger("-p", program.pid) as debugger:
        debugger.ask("set scheduler-locking on", "thread 1")
        os.kill(program.pid, signal.SIGRTMIN + 2)
        assert "received signal SIG36" in debugger.ask("stepi")
        end_with(signal.SIGKILL, debugger)
        program.check(may_keep_pages=True)


@pytest.mark.parametrize("ending", ["detach", "quit", "end of input"])
def test_ending_by_command(ending):
    with worker() as program, PipedDebugger("-p", program.pid) as debugger:
        reach("after a step", debugger, program)
        assert "stopped while in a function" in debugger.ask("break add", "call add(1, 2, 0)")
        if ending != "end of input":
            debugger.send(ending)
        debugger.process.stdin.close()
        debugger.until("detached]")
        assert debugger.wait() == 0
        program.check()


@pytest.mark.parametrize("state", ["printing", "stepping", "at a breakpoint"])
def test_closed_output(state):
    with worker() as program, PipedDebugger("-p", program.pid) as debugger:
        reach(state, debugger, program)
        debugger.close_output()
        if state in STOPPED:
            debugger.send("backtrace")
        debugger.wait()
        program.check()


@pytest.mark.parametrize("state", ["compiled", "at a breakpoint"])
def test_terminal_that_goes_away(state):
    with worker() as program, Terminal("-p", program.pid) as terminal:
        *setup, last = {**STOPPED, **RUNNING}[state]
        for line in setup:
            terminal.ask(line)
        terminal.send(last)
        terminal.until_prompt() if state in STOPPED else program.wait_for_progress()
        terminal.process.ptyproc.fileobj.close()
        terminal.process.wait()
        program.check()


def start_mi(debugger, pid):
    debugger.send("-gdb-set mi-async on", f"-target-attach {pid}")
    debugger.send(f'-break-insert -c "step < 0" {ADD}', "-exec-continue")
    debugger.until("*running")


def start_dap(debugger, pid):
    points = [{"name": "add", "condition": "step < 0"}]
    requests = [
        ("initialize", {"adapterID": "lanedb"}),
        ("attach", {"pid": pid}),
        ("setFunctionBreakpoints", {"breakpoints": points}),
        ("configurationDone", {}),
    ]
    for number, (command, arguments) in enumerate(requests, 1):
        body = json.dumps({"seq": number, "type": "request", "command": command, "arguments": arguments})
        debugger.process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
    debugger.until('"configurationDone"')


@pytest.mark.parametrize("ending", ["input", "output", "SIGTERM", "SIGSEGV"])
@pytest.mark.parametrize("protocol", ["mi", "dap"])
def test_editor_that_goes_away(protocol, ending):
    with worker() as program, PipedDebugger(f"--interpreter={protocol}") as debugger:
        (start_mi if protocol == "mi" else start_dap)(debugger, program.pid)
        program.wait_for_progress()
        assert program.read_code() != program.code
        if ending == "input":
            debugger.process.stdin.close()
        elif ending == "output":
            debugger.close_output()
        else:
            debugger.process.send_signal(signal.Signals[ending])
        debugger.wait()
        program.check(may_keep_pages=ending == "SIGSEGV")


# A script can really crash the debugger, in the middle of judging a hit.
CRASHES = {
    "bad pointer": ("ctypes.string_at(0)", -signal.SIGSEGV),
    "in another thread": ("t = Thread(target=ctypes.string_at, args=[0]); t.start(); t.join()", -11),
    "stack overflow": ("sys.setrecursionlimit(1 << 30); f = lambda x: list(map(f, [x])); f(0)", -11),
    "damaged heap": ("p = ctypes.c_void_p(c.malloc(5000)); c.malloc(5000); c.free(p); c.free(p)", -6),
    "escaped exception": ("ctypes.CDLL('libstdc++.so.6')._ZSt17__throw_bad_allocv()", None),
    "exit": ("c.exit(3)", 3),
}


@pytest.mark.parametrize("crash", CRASHES)
def test_crash_inside_the_debugger(crash, tmp_path):
    statements, status = CRASHES[crash]
    script = tmp_path / "crash.py"
    script.write_text(f"""import ctypes, sys
from threading import Thread
c = ctypes.CDLL(None)
c.malloc.restype = ctypes.c_void_p
class Crash(gdb.Breakpoint):
    def stop(self):
        {statements}
Crash("give_verdict")
""")
    with worker() as program, PipedDebugger("-p", program.pid) as debugger:
        debugger.ask(f"source {script}", f"break {ADD} if sum < 0", "watch watched if watched == 2")
        debugger.send("continue")
        debugger.process.stdin.close()
        program.wait_for_progress()
        assert debugger.wait() == status or status is None, debugger.output
        program.check(may_keep_pages=True)


def test_debugger_that_runs_out_of_memory():
    with worker() as program, PipedDebugger("-p", program.pid) as debugger:
        reach("after a step", debugger, program)
        resource.prlimit(debugger.process.pid, resource.RLIMIT_AS, (0, 0))
        debugger.send("set max-value-size unlimited", "print *&seven@100000000", "info functions", "continue")
        debugger.process.stdin.close()
        debugger.until("Out of memory")
        debugger.wait()
        program.check(may_keep_pages=True)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGABRT], ids=lambda ending: ending.name)
def test_signals_that_are_on_their_way_all_arrive(ending):
    with worker() as program, PipedDebugger("-p", program.pid) as debugger:
        debugger.ask()
        for _ in range(5):
            os.kill(program.pid, signal.SIGRTMIN + 2)
        program.signals = 5
        assert "received signal SIG36" in debugger.ask("continue")
        end_with(ending, debugger)
        program.wait_for_progress()
        program.check(may_keep_pages=True)


def test_program_in_a_sandbox_is_not_made_to_break_its_rules():
    sandbox = build("safety/confined.c"), "no-memfd"
    with Bystander(*sandbox, build(WORK)) as program, PipedDebugger("-p", program.pid) as debugger:
        output = debugger.ask("break add", "ignore 1 50", "continue", "info breakpoints", "detach")
        assert "hit 51 times" in output, output
        program.check()


def test_ctrl_c_spares_a_program_in_the_debuggers_own_process_group(tmp_path):
    os.mkfifo(tmp_path / "input")
    script = tmp_path / "both"
    script.write_text(f"""#!/bin/sh
trap : INT
env --default-signal=INT {build(WORK)} <{tmp_path}/input >{tmp_path}/output &
exec 3>{tmp_path}/input
until [ -s {tmp_path}/output ]; do :; done
{LANEDB} "$@" -p $! 3>&-
exec 3>&-
wait $!
echo "the program gave $?."
""")
    script.chmod(0o755)
    with Terminal(debugger=script) as terminal:
        for _ in range(3):
            terminal.send("continue")
            terminal.until("Continuing")
            assert "SIGINT" in terminal.interrupt()
            terminal.interrupt()
            assert "hit Temporary breakpoint" in terminal.ask("tbreak add") + terminal.ask("continue")
        terminal.interrupt()
        terminal.send("quit")
        terminal.until("the program gave 0")


def test_program_that_was_stopped_stays_so():
    with worker() as program:
        os.kill(program.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, program.pid, os.WSTOPPED)
        with PipedDebugger("-p", program.pid) as debugger:
            assert "hit Breakpoint 1" in debugger.ask("break add", "continue", "detach")
        assert "\nState:\tS" not in Path(f"/proc/{program.pid}/status").read_text()
        os.kill(program.pid, signal.SIGCONT)
        program.check()


@pytest.mark.slow
def test_sigterm_ends_a_debugger_that_is_stuck():
    with worker() as program, PipedDebugger("-p", program.pid) as debugger:
        debugger.ask("break add", "continue")
        debugger.send("python", "import signal", "while True:")
        debugger.send(
            "  try: print('stuck', flush=True); signal.pause()", "  except BaseException: pass", "end"
        )
        debugger.until("stuck")
        debugger.process.terminate()
        assert debugger.wait() == -signal.SIGTERM
        program.check(may_keep_pages=True)


IN_KERNEL = {
    "at a breakpoint": ["continue"],
    "in the past": ["continue", "next", "next", "next", "reverse-next", "reverse-next"],
    "in a call": ["continue", "break twice", "print twice(4)"],
    "running": ["continue", "condition 1 id < 0"],
}


def test_endings_in_a_kernel_on_the_virtual_gpu():
    drivers = {"OCL_ICD_VENDORS": str(VGPU), "OCL_ICD_FILENAMES": str(VGPU)}
    with Bystander(build(LAUNCHES), 2, 0, **drivers) as program:
        for state, commands in IN_KERNEL.items():
            for ending in (signal.SIGTERM, signal.SIGSEGV, signal.SIGKILL)[: 2 if state == "running" else 3]:
                print(state, ending.name)
                with PipedDebugger("-p", program.pid) as debugger:
                    assert "with SIMD lanes" in debugger.ask("break count", *commands)
                    if state == "running":
                        debugger.send("continue")
                        program.wait_for_progress()
                    end_with(ending, debugger)
                program.check(may_keep_pages=True)
