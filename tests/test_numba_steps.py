"""Step through seeded random functions, and compare each line and variable with Python's own run of them."""

import os
import random
import re
import subprocess
import sys

import pytest
from harness.toolchains import LANEDB, toolchain

NAMES = ["a", "b", "c", "d"]
CALLS = [(0, 1), (3, 0), (2, 5)]


def statements(dice, depth, in_loop):
    """Zeros are frequent, since storing one looks just like releasing a variable."""

    def term():
        return dice.choice([*NAMES, *NAMES, "0", "0", "1", "7"])

    def block(is_loop):
        return ["    " + line for line in statements(dice, depth + 1, in_loop or is_loop)]

    lines = []
    for _ in range(dice.randint(1, 3) if depth else 5):
        name, other = dice.sample(NAMES, 2)
        kind = dice.randrange(10 if depth < 2 else 6)
        if kind < 2:
            lines += [f"{name} = {term()}"]
        elif kind == 2:
            lines += [f"{name} = {other} {dice.choice('+-&')} {term()}"]
        elif kind == 3:
            lines += [f"{name} += {dice.choice(['1', other])}"]
        elif kind == 4:
            lines += [dice.choice([f"{name}, {other} = {other}, {name}", f"{name} = int({other} / 2)"])]
        elif kind == 5:
            leave = dice.choice(["break", "continue"]) if in_loop else f"return {other}"
            lines += [f"if {name} + n > {dice.randint(2, 9)}:", f"    {leave}"]
        elif kind < 8:
            lines += [f"if {name} + n > {dice.randint(0, 4)}:", *block(False)]
            lines += ["else:", *block(False)] if dice.random() < 0.5 else []
        elif kind == 8:
            lines += [f"for i{depth} in range(n):", *block(True)]
        else:
            lines += [f"w{depth} = n", f"while w{depth} > 0:", f"    w{depth} -= 2", *block(True)]
    return lines


def write_functions(seed, count):
    dice = random.Random(seed)
    lines = []
    for number in range(count):
        body = ["b = 0", "c = n + 1", "d = 4", *statements(dice, 0, False)]
        lines += [
            f"def f{number}(n, a):",
            *("    " + line for line in body),
            f"    return {dice.choice(NAMES)}",
        ]
    return "\n".join(lines) + "\n"


def trace_in_python(text, count):
    """The line and variables before each statement, for each call."""
    runs, scope = [], {}
    exec(compile(text, "made.py", "exec"), scope)

    def record(frame, event, _):
        if event == "line":
            runs[-1].append((frame.f_lineno, dict(frame.f_locals)))
        return record

    for number in range(count):
        for arguments in CALLS:
            runs.append([])
            sys.settrace(record)
            scope[f"f{number}"](*arguments)
            sys.settrace(None)
    return runs


def trace_in_debugger(folder, count, runs, optimization):
    """The same, at a breakpoint on every line."""
    lines = sorted({line for run in runs for line, _ in run})
    script = "set breakpoint pending on\n" + "".join(
        f"break made.py:{line}\ncommands\nsilent\necho @\nframe\ninfo args\ninfo locals\ncontinue\nend\n"
        for line in lines
    )
    (folder / "commands").write_text(script + "run\n")
    (folder / "main.py").write_text(
        f"import made, numba\nfor number in range({count}):\n"
        "    f = numba.njit(debug=True)(getattr(made, f'f{number}'))\n"
        f"    for arguments in {CALLS}:\n        print('@call', flush=True)\n        f(*arguments)\n"
    )
    output = subprocess.run(
        [LANEDB, "-nx", "-batch", "-x", "commands", "--args", toolchain("numba") / "bin/python", "main.py"],
        env={**os.environ, "NUMBA_OPT": optimization},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=900,
    ).stdout
    return [
        [
            (int(re.search(r"made.py:(\d+)", stop)[1]), dict(re.findall(r"^(\w+) = (.*)$", stop, re.M)))
            for stop in call.split("@")[1:]
        ]
        for call in output.split("@call")[1:]
    ]


def find_faults(source, *runs):
    # A `for` stops only on entry, and a bare jump may have no code.
    python_run, debugger_run = (
        [stop for stop in run if not re.match(r"\s*(for|break|continue)\b", source[stop[0]])] + [(0, {})]
        for run in runs
    )
    for (line, truth), (stop, variables) in zip(python_run, debugger_run, strict=False):
        if stop != line:
            yield f"stopped at {stop} instead of {line}"
            return
        for name, value in variables.items():
            is_needed = re.search(rf"\b{name}\b", source[line].rpartition(" = ")[2])
            wanted = str(truth.get(name, "<not yet assigned>"))
            if value != wanted and (value != "<optimized out>" or is_needed):
                yield f"{line}: {name} is {value} instead of {wanted}"


def compare(folder, seed, count, known_faults=()):
    text = write_functions(seed, count)
    (folder / "made.py").write_text(text)
    source = ["", *text.splitlines()]
    wanted = trace_in_python(text, count)
    got = trace_in_debugger(folder, count, wanted, "0")
    assert len(got) == len(wanted)
    faults = [fault for runs in zip(wanted, got, strict=True) for fault in find_faults(source, *runs)]
    assert set(faults) == set(known_faults), f"in {folder}/made.py:\n" + "\n".join(dict.fromkeys(faults))
    values = [value for run in got for _, variables in run for value in variables.values()]
    assert values.count("<optimized out>") < len(values) / 3


def test_numba_lines_and_variables_are_pythons(tmp_path):
    compare(tmp_path, seed=1, count=6)


@pytest.mark.slow
def test_many_more_numba_functions(tmp_path):
    # A variable that starts as 0 and is swapped in nested loops is lost; see the limits in docs/numba.md.
    compare(tmp_path, seed=2, count=40, known_faults=["842: a is <optimized out> instead of 0"])


def find_false_values(python_run, debugger_run):
    """Optimised code merges and reorders stops, so a value may be from any pass through its line."""
    possible = {}
    for (line, before), (_, after) in zip(python_run, python_run[1:] + python_run[-1:], strict=True):
        for name, value in [*before.items(), *after.items()]:
            possible.setdefault(line, {}).setdefault(name, set()).add(str(value))
    for line, variables in debugger_run:
        for name, value in variables.items():
            # A line that Python did not run can have an instruction that the optimiser moved.
            if line in possible and value[0] != "<" and value not in possible[line].get(name, ()):
                yield f"{line}: {name} is {value}, not one of {possible[line].get(name)}"


@pytest.mark.parametrize("seed, count", [(3, 4), pytest.param(4, 40, marks=pytest.mark.slow)])
def test_optimised_numba_shows_no_false_value(tmp_path, seed, count):
    text = write_functions(seed, count)
    (tmp_path / "made.py").write_text(text)
    wanted = trace_in_python(text, count)
    got = trace_in_debugger(tmp_path, count, wanted, "3")
    faults = [fault for runs in zip(wanted, got, strict=True) for fault in find_false_values(*runs)]
    values = [value for run in got for _, variables in run for value in variables.values()]
    assert not faults, f"in {tmp_path}/made.py:\n" + "\n".join(dict.fromkeys(faults))
    assert sum(value[0] != "<" for value in values) > len(values) / 10
