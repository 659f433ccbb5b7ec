"""At every instruction of an optimised kernel, a variable shows a value that it really has, or none."""

import re

import pytest
from harness.drivers import run_on
from harness.toolchains import LANEDB, PROGRAMS, build

TURNS = 4


def true_values(item):
    """All that each variable of optimised.cl holds in one work-item."""
    table = [item + 1, item + 2, item + 3]
    values = {"id": {item}, "wide": {item - 100}, "odd": {["false", "true"][item % 2]}, "right": {item}}
    values |= {"narrow": {(item * 50 + 128) % 256 - 128}, "half_id": {f"{item / 2:g}"}, "turns": {TURNS}}
    values |= {"pair": {f"{{{item}, {item + 40}}}"}, "turn": set(range(TURNS + 1)), "total": {total := 1000}}
    for turn in range(TURNS):
        left = turn + 20
        step, bonus = (left + item) * item, table[turn % 3] + 500
        total += bonus if step % 2 == item % 2 else -step
        inner = {"left": left, "sum": left + item, "shifted": 4 * (left + item), "quotient": (left - 9) // 2}
        for name, value in {**inner, "step": step, "bonus": bonus, "total": total}.items():
            values.setdefault(name, set()).add(value)
    return {name: set(map(str, held)) for name, held in values.items()}


@pytest.mark.parametrize("level", ["-O1", "-O2"])
@pytest.mark.parametrize("item", [3, 6])
def test_no_instruction_shows_a_wrong_value(level, item, tmp_path):
    script = tmp_path / "walk"
    script.write_text(
        f"set breakpoint pending on\nbreak walk workitem {item}\nrun\ndelete\n"
        "while $_inferior == 2\ninfo args\ninfo locals\nstepi\nend\n"
    )
    program = [build("driver/run_kernels.c"), PROGRAMS / "driver/optimised.cl", f"-g {level}", 8, 8, TURNS]
    command = [LANEDB, "-batch", "-x", script, "--args", *program]
    output = run_on(command).stdout
    expected = true_values(item)
    shown = set(re.findall(rf"^({'|'.join(expected)}) = ({{.*}}|[^<\s]+)", output, re.M))
    assert {(name, value) for name, value in shown if value not in expected[name]} == set()
    assert {name for name, _ in shown} >= {"id", "wide", "narrow", "turn", "step", "total"}
