"""Work-items, their variables and source text on Intel's CPU runtime and PoCL."""

import collections
import itertools
import os
import re
import subprocess

import pytest
from harness.terminal import Terminal
from harness.toolchains import PROGRAMS, ROOT, build, markers, toolchain
from harness.transcript import Transcript, check, replay

IDENTITIES = "opencl/identities.c"
TWINS = "opencl/twin_programs.c"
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
    launches = "plain:4,2,2:2,2,2:10,20,30 plain:2:1 barriers:3,4:3,2 conditional:8:4:5 nested:2,4:2,2"
    check_identities(runtime, launches.split())


SHAPES = ["6:3", "2:1", "2,8:1,4", "4,1,4:2,1,2", "1,1,6:1,1,3", "40:20", "3,2,4:3,2,2:1,2,3"]


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_work_group(runtime, shape):
    kernels = ["plain", "barriers", "nested"]
    # Where a group is one wide, PoCL itself runs the first work-item twice after a conditional barrier.
    if runtime != "pocl" or not shape.split(":")[1].startswith("1,"):
        kernels.append("conditional")
    check_identities(runtime, [f"{kernel}:{shape}" for kernel in kernels])


def test_sub_groups_and_uneven_groups():
    launches = "sub_groups:8,2:8,2:3,4 sub_groups:12:12 barriers:3,3:2,2"
    check_identities("intel", launches.split(), "-g -cl-opt-disable -cl-std=CL2.0")


FOLDER = ROOT / "tests/transcripts/opencl"
TRANSCRIPTS = [path for path in sorted(FOLDER.iterdir()) if "pocl" not in path.stem]


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_transcript_on_intel(path):
    transcript = Transcript.read(path)
    transcript.header["env"] = f"OCL_ICD_VENDORS={environment('intel')['OCL_ICD_VENDORS']}"
    replay(transcript, ["gcc"])


def test_variable_that_intel_does_not_keep_is_not_another_work_items():
    with debugger("intel", "opencl/kernels.c") as terminal:
        terminal.ask(f"break kernels.c:{markers(PROGRAMS / 'opencl/kernels.c')['update']} workitem 5,2")
        terminal.ask("run tiles:8,8:4,4")
        check(terminal.ask("info locals"), "x = 5", "y = 2", "column = <not kept past the barrier>")


def test_cached_build_with_other_line_numbers_shows_no_text(tmp_path):
    def first_stop(heading, **variables):
        with debugger("pocl", TWINS, POCL_CACHE_DIR=str(tmp_path), HEADING=heading, **variables) as terminal:
            terminal.ask("break scaled")
            return terminal.ask("run")

    check(first_stop("// old\n" * 2), "4 int product = value * 2;")
    check(first_stop("// new\n" * 2), "4 int product = value * 2;", "! Detaching")
    check(first_stop("// new\n" * 3), "POCL_KERNEL_CACHE=0", "scaled (value=0)", "! int", "! new")
    check(first_stop("// new\n" * 3, POCL_KERNEL_CACHE="0"), "5 int product = value * 2;")


def test_work_item_of_optimized_code_is_not_guessed():
    with debugger("intel", "opencl/kernels.c") as terminal:
        terminal.ask("break ids")
        terminal.ask("run -b -g ids:64:32")
        check(terminal.ask("print $_workitem_global_id"), "optimized; build it with -cl-opt-disable")


@pytest.mark.parametrize("programs", ["one", "two"])
def test_text_after_attaching_is_right_or_absent(runtime, programs):
    command = [build(TWINS), f"wait-after-{programs}"]
    variables = {**os.environ, **environment(runtime)}
    with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        try:
            assert program.stdout.readline() == b"built\n"
            with Terminal("-p", program.pid) as terminal:
                terminal.ask("set breakpoint pending on")
                terminal.ask("tbreak scaled workitem 1")
                program.stdin.close()
                text = "2 int product = value * 2;" if programs == "one" else "! value * 3"
                check(terminal.ask("continue"), "scaled (value=1)", text)
        finally:
            program.kill()


def test_group_that_pocl_replicates_shows_no_other_work_items_values(tmp_path):
    with debugger("pocl", "opencl/kernels.c", POCL_CACHE_DIR=str(tmp_path)) as terminal:
        terminal.ask(f"break kernels.c:{markers(PROGRAMS / 'opencl/kernels.c')['store']}")
        terminal.ask("run ids:2:2")
        check(terminal.ask("continue"), "Breakpoint 1...", "out[x] = odd")
        check(terminal.ask("print x"), "<work-item not known>")
        check(terminal.ask("print $_workitem_global_id"), "POCL_FULL_REPLICATION_THRESHOLD=1")
        terminal.ask("set environment POCL_FULL_REPLICATION_THRESHOLD=1")
        terminal.ask("set environment POCL_KERNEL_CACHE=0")
        terminal.ask("run ids:2:2")
        check(terminal.ask("continue"), "Work-item {1, 0, 0}")
        check(terminal.ask("print x"), "= 1")
