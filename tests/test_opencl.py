"""Work-items, their variables and source text on Intel's CPU runtime and PoCL."""

import collections
import itertools
import re

import pytest
from harness.terminal import Terminal
from harness.toolchains import PROGRAMS, build, toolchain

IDENTITIES = "opencl/identities.c"
AXES = ("$_workitem_global_id[{}]", "$_workitem_local_id[{}]", "$_thread_workgroup[{}]", "get_local_size({})")
IDS = ",".join(each.format(axis) for each in AXES for axis in range(3))


@pytest.fixture(params=["intel", "pocl"])
def runtime(request):
    return request.param


def environment(runtime):
    if runtime == "intel":
        return {"OCL_ICD_VENDORS": str(toolchain("dpcpp") / "etc/OpenCL/vendors")}
    # A cache of its own for each text of the kernels.
    return {
        "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd",
        "POCL_CACHE_DIR": str(build(IDENTITIES).parent / "cache"),
    }


def debugger(runtime, source, *arguments, **variables):
    terminal = Terminal(
        build(source), *arguments, env={**environment(runtime), **variables}, cwd=PROGRAMS / "opencl"
    )
    terminal.ask("set breakpoint pending on")
    terminal.ask("set vgpu off")
    return terminal


def work_items(launch):
    """The global id, local id, group id and local size of each work-item of KERNEL:GLOBAL:LOCAL[:OFFSET]."""
    fields = [[int(number) for number in field.split(",")] for field in [*launch.split(":")[1:], "0"]]
    sizes, groups, offsets = (fields[0] + [1, 1])[:3], (fields[1] + [1, 1])[:3], (fields[2] + [0, 0])[:3]
    for position in itertools.product(*map(range, sizes)):
        axes = [
            (offset + at, at % group, at // group, min(group, size - at // group * group))
            for at, size, group, offset in zip(position, sizes, groups, offsets, strict=True)
        ]
        yield tuple(zip(*axes, strict=True))


def expected_lines(number, items):
    for item in items:
        me = item[0][0] + 100 * item[0][1] + 10000 * item[0][2]
        yield " ".join(map(str, [number, me, me, *itertools.chain(*item)]))


def trace(terminal, number, expression):
    terminal.ask(f"break identities.c:{number}")
    moves = ["up-silently"] if expression.startswith("up ") else []
    report = f'printf "@{number}{" %d" * 14}\\n", $me, {expression.removeprefix("up ")}, {IDS}'
    for line in ["commands", "silent", "set $me = me", *moves, report, "continue", "end"]:
        terminal.ask(line)


def check_identities(runtime, launches, options="-g -cl-opt-disable"):
    expected = collections.Counter()
    with debugger(runtime, IDENTITIES) as terminal:
        for number, line in enumerate((PROGRAMS / IDENTITIES).read_text().splitlines(), 1):
            mark = re.search(r"// (\w+): (\d) (.*)", line)
            own = [launch for launch in launches if mark and launch.startswith(mark[1] + ":")]
            for launch in own * int(mark[2]) if own else []:
                expected.update(expected_lines(number, work_items(launch)))
            if own:
                trace(terminal, number, mark[3])
        output = terminal.ask(f"run -b '{options}' {' '.join(launches)}")
    assert "exited normally" in output, output[-600:]
    seen = collections.Counter(re.findall(r"^@(.*)", output, re.M))
    wrong, missing = sorted(seen - expected), sorted(expected - seen)
    assert (wrong[:8], missing[:8]) == ([], []), f"{len(wrong)} wrong, {len(missing)} missing"


def test_every_line_shows_its_own_work_item(runtime):
    launches = ["plain:8,4,2:4,2,2:10,20,30", "plain:3:1", "barriers:6,4:3,2", "conditional:8:4:5", "nested:4,4:2,4"]
    check_identities(runtime, launches)


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["4:2", "2:1", "2,8:1,4", "4,1,4:2,1,2", "1,1,6:1,1,3", "96:48", "6,6,3:3,3,3:1,2,3"])
def test_every_shape_of_work_group(runtime, shape):
    check_identities(runtime, [f"{kernel}:{shape}" for kernel in ("plain", "barriers", "conditional", "nested")])


def test_sub_groups_and_uneven_groups():
    launches = ["sub_groups:32:16", "sub_groups:16,2:8,2:3,4", "sub_groups:24:12", "barriers:10,5:4,3", "plain:7:4"]
    check_identities("intel", launches, "-g -cl-opt-disable -cl-std=CL2.0")
