"""Many threads, signals, children, objects, launches and attaches. Each has a quick size and a full one."""

import os
import random
import re
import signal
from pathlib import Path

import pytest
from harness.bystander import Bystander, PipedDebugger
from harness.drivers import POCL
from harness.toolchains import PROGRAMS, build, markers
from harness.transcript import check

STRESS = "safety/stress.c"
LAUNCHES = "safety/launches.c"
WORK = "safety/hours_of_work.c"
LINE = markers(PROGRAMS / STRESS)
MANY = 1_000_000_000
both_ways = pytest.mark.parametrize("variables", [{}, {"LANEDB_NO_FAST_PATHS": "1"}], ids=["fast", "plain"])


def sizes(quick, full):
    return pytest.mark.parametrize("count", [quick, pytest.param(full, marks=pytest.mark.slow)])


def stress(kind, count, *more, **variables):
    debugger = PipedDebugger("--args", build(STRESS), kind, count, count, *more, **variables)
    debugger.ask("set print thread-events off", "set breakpoint pending on")
    return debugger


def hit_counts(debugger):
    return [int(count) for count in re.findall(r"already hit (\d+) time", debugger.ask("info breakpoints"))]


def silent(command="continue"):
    return ["commands", "silent", command, "end"]


# How a breakpoint is made to count, and which part of the hits that is.
COUNTERS = {
    "trap": (["break hit", *silent()], 1),
    "condition": (["break hit if number % 4 == 1", *silent()], 4),
    "ignore": (["break hit", f"ignore 1 {MANY}"], 1),
    "condition and ignore": (["break hit if number % 2", f"ignore 1 {MANY}"], 2),
}


@both_ways
@pytest.mark.parametrize("counter", COUNTERS)
@sizes(60, 1000)
def test_threads_that_start_and_exit_at_one_breakpoint(count, counter, variables):
    commands, share = COUNTERS[counter]
    with stress("threads", count, **variables) as debugger:
        check(debugger.ask(*commands, "run"), f"{4 * count} hits", "exited normally")
        assert hit_counts(debugger) == [4 * count // share]


@both_ways
@sizes(40, 2000)
def test_steps_in_a_storm_of_signals(count, variables):
    rng = random.Random(count)
    with stress("signals", count, **variables) as debugger:
        debugger.ask("handle SIG36 nostop noprint pass", f"tbreak {LINE['sum']}", "run")
        debugger.ask("break hit", f"ignore 2 {MANY}")
        for i in range(count - 1):
            over_call = rng.choice(
                [["next"], ["step", "finish"], ["stepi", "next"], ["advance hit", "finish"]]
            )
            output = debugger.ask("next", *over_call)
            if "finish" in over_call and "@loop" not in output:
                output += debugger.ask("next")
            check(output + debugger.ask("next", "output i"), "@call", "@loop", f"@sum ... {i + 1}")
        check(debugger.ask("continue"), f"{count} hits", "exited normally")
        assert hit_counts(debugger) == [count]


@both_ways
@pytest.mark.parametrize("counter", ["trap", "ignore"])
@sizes(40, 1000)
def test_children_under_breakpoints(count, counter, variables):
    with stress("children", count, **variables) as debugger:
        others = ["break execve if $rdi == 0", "break waitpid if $rdi == 0"]
        check(debugger.ask(*COUNTERS[counter][0], *others, "run"), "! wrong", "hits", "exited normally")
        assert hit_counts(debugger) == [count]


@both_ways
@sizes(8, 200)
def test_exec_from_threads_that_hit_a_breakpoint(count, variables):
    with stress("exec", count, **variables) as debugger:
        check(debugger.ask("break hit if number > 0", f"ignore 1 {MANY}", "run"), "0 hits", "exited normally")
        assert hit_counts(debugger) == [count]


@pytest.mark.parametrize(
    "counter", [["condition 1 value >= 0", f"ignore 1 {MANY}"], silent()], ids=["ignore", "trap"]
)
@sizes(100, 2000)
def test_jit_objects(count, counter):
    with stress("jit", count, build(STRESS, ["-DIS_OBJECT", "-c"])) as debugger:
        check(debugger.ask("break compiled", *counter, "tbreak finished", "run"), "finished ()")
        check(debugger.ask("continue"), f"{count} hits", "exited normally")
        assert hit_counts(debugger) == [count]


def kilobytes(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def process_of(debugger):
    return int(re.search(r"process (\d+)", debugger.ask("info inferiors"))[1])


def on_device(device, *arguments):
    variables = {"OCL_ICD_VENDORS": POCL} if device == "pocl" else {}
    debugger = PipedDebugger("--args", build(LAUNCHES), *arguments, **variables)
    debugger.ask("set breakpoint pending on", f"set vgpu {'on' if device == 'vgpu' else 'off'}")
    return debugger


@pytest.mark.parametrize("device", ["vgpu", "pocl"])
@sizes(2000, 100_000)
def test_launches_take_no_more_memory(count, device):
    with on_device(device, 1, count + 1) as debugger:
        debugger.ask("break count workitem 3", f"ignore 1 {MANY}")
        check(
            debugger.ask(f"break before_launch if number == {count // 4} || number == {count}", "run"), "hit"
        )
        processes = debugger.process.pid, process_of(debugger)
        before = [kilobytes(pid) for pid in processes]
        check(debugger.ask("continue"), f"number={count}")
        growth = [kilobytes(pid) - old for pid, old in zip(processes, before, strict=True)]
        print("kilobytes", before, "grew by", growth)
        assert max(growth) < 256
        check(debugger.ask("continue"), "all right")
        assert hit_counts(debugger) == [count + 1, 2]


@pytest.mark.parametrize("device", ["vgpu", "pocl"])
@sizes(10, 300)
def test_kernels_from_several_host_threads(count, device):
    with on_device(device, 6, count) as debugger:
        debugger.ask("break count workitem 5", *silent(), "break before_launch", *silent())
        # The virtual GPU's compiler is started by a child that shares the program's traps, untraced.
        debugger.ask("break syscall if $rdi < 0", "break execve if $rdi == 0")
        check(debugger.ask("run"), "all right", "exited normally")
        assert hit_counts(debugger) == [6 * count, 6 * count]


COMMANDS = [
    *("continue", "next 5", "step 5", "stepi 20", "finish", "backtrace", "info threads", "info locals"),
    *("thread apply all backtrace", "break getpid", "info registers", "info breakpoints", "x/4i $pc"),
]
VICTIMS = {
    "threads": (WORK, ["spawning"], "add", ["print add(1, 2, 0)", "watch watched", "condition 1 step == 4"]),
    "kernel": (LAUNCHES, [2, MANY], "count", ["print twice(2)", "reverse-step", "watch out[3]"]),
}


@pytest.mark.parametrize("victim", VICTIMS)
@sizes(4, 150)
def test_program_killed_at_random_moments(count, victim, tmp_path):
    source, arguments, function, more = VICTIMS[victim]
    rng = random.Random(count)
    os.mkfifo(tmp_path / "input")
    with PipedDebugger(build(source)) as debugger, open(tmp_path / "input", "r+b", 0):
        debugger.ask(
            "set breakpoint pending on", f"set args {' '.join(map(str, arguments))} <{tmp_path}/input"
        )
        for _ in range(count):
            check(debugger.ask("delete", f"break {function}", "set var $n = $bpnum", "run"), "hit Breakpoint")
            pid = process_of(debugger)
            commands = [each.replace("condition 1", "condition $n") for each in COMMANDS + more]
            debugger.send(*rng.choices(commands, k=rng.randrange(4)), r"echo <now>\n")
            debugger.send(*rng.choices(commands, k=8))
            output = debugger.until("<now>")
            for _ in range(rng.randrange(200)):
                os.sched_yield()
            os.kill(pid, signal.SIGKILL)
            output += debugger.ask("continue", "continue", "continue", "info inferiors")
            check(output, "! Internal error", "terminated with signal SIGKILL", "<null>")


@sizes(10, 200)
def test_attach_and_detach_cycles(count):
    rng = random.Random(count)
    moves = ["continue", "stepi", "next", "print add(1, 2, 0)", "watch watched", "finish", "thread 2"]
    with Bystander(build(WORK), "spawning") as program, PipedDebugger() as debugger:
        descriptors = []
        for _ in range(count):
            commands = [rng.choice(["break add", "break add if step == 4"]), "continue"]
            commands += rng.choices(moves, k=rng.randrange(4))
            print(commands)
            output = debugger.ask(f"attach {program.pid}", *commands, "detach", "delete")
            check(output, "! Internal error", "hit Breakpoint", "detached]")
            program.check()
            descriptors.append(len(os.listdir(f"/proc/{debugger.process.pid}/fd")))
        assert descriptors[-1] == descriptors[1]


@pytest.mark.parametrize("blocked", ["none", "one", "all", "all but traps", "changed"])
def test_bad_pointer_in_a_thread_that_blocks_faults(blocked):
    with PipedDebugger("--args", build("safety/blocked_faults.c"), blocked) as debugger:
        debugger.ask("handle SIGSEGV nostop noprint", "break visit if *pointer == 0")
        output = debugger.ask("run", "info breakpoints")
        check(output, "Cannot access memory at address 0x8", "compiled into the program")
        output += debugger.ask("continue", "continue", "signal SIGTRAP")
        if blocked == "changed":
            check(output, "warning: Linux has reset the program's handler of SIGSEGV")
        else:
            check(output, "! warning", "same mask", "own handler of SIGTRAP", "own handler of SIGSEGV")


def test_two_ignore_counts_at_one_address_are_exact_and_not_called_compiled():
    with stress("threads", 20) as debugger:
        debugger.ask(
            "break main", "run", "break hit", "ignore 2 1000", "break hit if number % 2", "ignore 3 1000"
        )
        check(debugger.ask("info breakpoints"), "! compiled", "at each hit: only one ignore count")
        check(debugger.ask("continue"), "80 hits")
        assert hit_counts(debugger) == [1, 80, 40]
