"""At each line of a numba-dpex kernel, the variables are what CPython gives them."""

import re
import runpy
import sys
from types import SimpleNamespace

from harness.drivers import run_on
from harness.toolchains import LANEDB, PROGRAMS, toolchain

SOURCE = PROGRAMS / "dpex/flow.py"
WORK_ITEM = 3


def python_trace():
    """The line and the variables, before each statement."""
    states = []

    def record(frame, event, _):
        if frame.f_code.co_name != "wander":
            return None
        if event == "line":
            states.append((frame.f_lineno, dict(frame.f_locals)))
        return record

    wander = runpy.run_path(str(SOURCE))["wander"]
    sys.settrace(record)
    try:
        wander(SimpleNamespace(get_id=lambda _: WORK_ITEM), {})
    finally:
        sys.settrace(None)
    return states


def test_stepping_shows_what_python_computes(tmp_path):
    expected = python_trace()
    script = tmp_path / "walk"
    script.write_text(
        f"set breakpoint pending on\ntbreak wander workitem {WORK_ITEM}\nrun\n"
        + "info locals\nnext\n" * len(expected)
    )
    command = [LANEDB, "-batch", "-x", script, "--args", toolchain("dpex") / "bin/python", SOURCE]
    output = run_on(command, NUMBA_OPT="0", NUMBA_DPEX_OPT="0").stdout
    stops = re.findall(r"^(\d+)\t.*\n((?:\w+ = .*\n)+)", output, re.M)
    assert [int(line) for line, _ in stops] == [line for line, _ in expected]
    for (line, text), (_, variables) in zip(stops, expected, strict=True):
        shown = dict(re.findall(r"(\w+) = ([^<\n]+)$", text, re.M))
        assert shown == {name: str(variables.get(name)).removesuffix(".0") for name in shown}, line
        assert {"total", "scale"} & variables.keys() <= shown.keys(), line
