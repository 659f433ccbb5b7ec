"""Past a limit the answer names its setting, and a long command gives way to Ctrl-C."""

import pytest
from harness.batch import batch
from harness.terminal import Terminal
from harness.toolchains import PROGRAMS, build, markers
from harness.transcript import check

SOURCE = "damage/data.cpp"
LINES = markers(PROGRAMS / SOURCE)
VAST = ["start", "set $vast = (int*)mmap(0, 1L << 36, 1, 0x4022, -1, 0)"]


def test_value_sizes():
    output = batch(
        build(SOURCE),
        *VAST,
        "print *$vast@1000000000",
        "print (*$vast@30000000) = *$vast@30000000",
        "set max-value-size unlimited",
        "print *$vast@1000000000",
        "print (*$vast@1000000000) = *$vast@1000000000",
        "x/9999999999x $vast",
    )
    check(
        output,
        r"{0 <repeats 16384 times>\...}",
        "requires 120000000 bytes, which is more than max-value-size",
        r"{0 <repeats 8388608 times>\...}",
        "more than max-value-size can allow",
        "too large",
    )


def test_bound_of_a_variable_length_array_that_is_garbage():
    commands = [f"break {LINES['sized']}", "run", "print sizeof numbers"]
    for bound in ["-5", "1L << 62", "1L << 40"]:
        commands += [f"set var __vla_expr0 = {bound}", "print -elements 1 -- numbers", "info locals"]
    output = batch(build(SOURCE, ["-fstandalone-debug"], "clang"), *commands)
    check(output, "= 16", "= <optimized out>", "= <optimized out>", "Cannot access memory")


@pytest.fixture(scope="module")
def terminal():
    with Terminal(build(SOURCE)) as terminal:
        for command in [*VAST, f"advance {LINES['ready']}"]:
            terminal.ask(command)
        yield terminal


@pytest.mark.parametrize(
    "command",
    [
        "x/2000000000xb $vast",
        "x/2000000000i $vast",
        "x/-2000000000s $vast + (1L << 33)",
        "find $vast, +(1L << 36), 1",
        "disassemble $vast, +(1L << 36)",
        "plot $vast@(1L << 34)",
        "print -elements unlimited -- thicket",
    ],
)
def test_interrupt(terminal, command):
    terminal.send(f"if 1\necho begun\\n\n{command}\nend")
    terminal.until("begun")
    terminal.process.sendintr()
    terminal.until("Quit")
    terminal.until_prompt()
    check(terminal.ask("print loop.id"), "= 1")


@pytest.mark.slow
def test_endless_recursion():
    output = batch(build("damage/stacks.c"), "run deep", "backtrace -2", "backtrace -all", "up 100000")
    check(output, "SIGSEGV", "in descend (depth=0)", "in main (", "frames)", "#100000 ... in descend")
