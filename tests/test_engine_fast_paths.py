"""The virtual GPU's compiled accesses and its own ignore counts change no answer."""

import re

import pytest
from harness.terminal import Terminal
from harness.toolchains import PROGRAMS, build, markers
from harness.transcript import check
from test_conditions import judged_hits

ROWS = "vgpu/rows.c"
AT = {name: f"rows.c:{line}" for name, line in markers(PROGRAMS / ROWS).items()}
SLOW_PATHS = {"LANEDB_NO_FAST_PATHS": "1"}


def debugger(*commands, env=None):
    terminal = Terminal(build(ROWS), env=env or {})
    for command in ("set breakpoint pending on", *commands):
        terminal.ask(command)
    return terminal


@pytest.mark.parametrize("width", [8, 16, 32])
def test_compiled_accesses_give_what_interpreted_ones_do(width):
    def sums(env):
        with debugger(f"set vgpu simd-width {width}", env=env) as terminal:
            return re.findall(r"mix gave \d+", terminal.ask("run mix:4096:4096 mix:8192:8192"))

    compiled = sums({})
    assert len(compiled) == 2 and compiled == sums(SLOW_PATHS)


def test_a_replay_reads_what_compiled_loads_did():
    with debugger(f"tbreak {AT['mixed']} workitem 60000", "run mix:65536:65536") as terminal:
        terminal.ask(f"break {AT['mixed']} workitem 64")
        output = terminal.ask("reverse-continue")
        assert "host has changed" not in output
        check(terminal.ask("print id"), "= 64")


@pytest.mark.parametrize("kernel", ["load", "store"])
def test_compiled_accesses_keep_to_the_bounds_of_each_launch(kernel):
    with debugger() as terminal:
        output = terminal.ask(f"run {kernel}:4096:4097 {kernel}:4096:4096")
        assert output.count(f"{kernel} gave") == 1
        check(terminal.ask("print $_workitem_global_id"), "= {4095, 0, 0}")


def test_compiled_conditions_miss_no_hit():
    conditions = {
        "narrow[id] % 5000 == 4999": lambda i: i % 5000 == 4999,
        "wide[id] >> 32 == 60001 || wide[id] == 40000 * 0x100000003": lambda i: i in (60001, 40000),
        "id == 1 << 15 && half_id > 2": lambda i: i == 1 << 15,
        "narrow[50000] - id < 20": lambda i: 49980 < i <= 50000,
        "(30000 - id) / 7 == -4000": lambda i: 58000 <= i < 58007,
        "(id > 45000 ? half_id * 4 : -1.0) == 100000": lambda i: i == 50000,
        "(char) id == -3 && id * 8L > 500000": lambda i: i % 256 == 253 and i > 62500,
    }
    first = markers(PROGRAMS / ROWS)["judge"]
    with debugger("set vgpu simd-width 8") as terminal:
        for index, condition in enumerate(conditions):
            terminal.ask(f"break rows.c:{first + index} if {condition}")
            terminal.ask(f"ignore {index + 1} 1000")
        assert "exited normally" in terminal.ask("run judge:65536:65536")
        for number, holds in enumerate(conditions.values(), 1):
            threads = {item // 8 for item in range(65536) if holds(item)}
            assert f"already hit {len(threads)} time" in terminal.ask(f"info breakpoints {number}")


@pytest.mark.parametrize("condition", ["", "if id % 48 == 5"])
def test_ignored_hits_end_at_the_same_one_whoever_counts(condition):
    def stops(env):
        seen = []
        few = "set environment LANEDB_VGPU_RESIDENT_THREADS 16"
        with debugger(few, f"break {AT['count']} {condition}", "run count:65536:8", env=env) as terminal:
            for count in (70, 3, 90):
                terminal.ask(f"ignore 1 {count}")
                terminal.ask("continue")
                seen.append(terminal.ask("output {id, round, narrow[0]}"))
            check(terminal.ask("info breakpoints"), "already hit 167 times")
        return seen

    assert stops({}) == stops(SLOW_PATHS)


def test_ignored_hits_are_counted_in_the_engine_across_launches():
    with debugger(f"break {AT['count']}", "ignore 1 1000000") as terminal:
        output, judged = judged_hits(terminal, "run count:49152:8 count:49152:8")
        assert "exited normally" in output
        check(terminal.ask("info breakpoints"), "already hit 12288 times", "ignore next 987712 hits")
        assert judged < 300  # the first gathering


def test_a_condition_that_fails_is_not_ignored():
    with debugger(f"break {AT['count']} if source[1] == 1", "ignore 1 1000000") as terminal:
        check(terminal.ask("run count:65536:8"), "Cannot access memory at address 0x4")
        check(terminal.ask("print get_group_id(0)"), "= 625")
