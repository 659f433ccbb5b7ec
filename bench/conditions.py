"""What a breakpoint costs each time that it is passed without a stop, in kernels on the CPU.

Each program times its own kernel. The cost is that time, less the time with no debugger, for each item. A
temporary breakpoint at the same line proves that the debugger has found it; lanedb's has the opposite
condition, which proves that it can stop.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from frame import Bench, Debugger, Figure, Line, Outcome, Program, execute, faster, row

ITEMS = 1 << 22
# The peers would take minutes over a million.
PEER_ITEMS = 1 << 12
GOALS = [faster(1000, "GDB"), faster(10000, "GDB")]


@dataclass(frozen=True)
class Case:
    work: str
    words: str  # what follows the location in `break`
    gdb_words: str | None = None  # where GDB needs others
    then: Sequence[str] = ()


@dataclass(frozen=True)
class Kernel:
    name: str
    program: Program
    location: str
    arguments: Sequence[str] = ()
    gdb_location: str | None = None
    unit: str = "items"


FALSE = Case("a false condition", "if element < 0")
IGNORED = Case("`ignore`", "", then=["ignore $bpnum 2000000000"])
WORK_ITEM = Case("`workitem`", "workitem 2000000000", "if __ocl_dbg_gid0 == 2000000000")


def kernel_time(outcome: Outcome) -> Figure:
    seconds, last = outcome.find(r"^seconds = (\S+), last = (\d+)$").split()
    return Figure(float(seconds), last)


def cost(
    bench: Bench, debugger: Debugger, kernel: Kernel, case: Case, items: int, remote: bool = False
) -> Figure:
    is_ours = debugger is bench.lanedb
    program = kernel.program.given(items, *kernel.arguments)
    location = kernel.location if is_ours else kernel.gdb_location or kernel.location
    words = case.words if is_ours else case.gdb_words or case.words
    opposite = words.removeprefix("thread 1 ").replace("< 0", "> 0").replace("2000000000", "0")
    start = [f"tbreak {location} {opposite if is_ours else ''}", "run"]
    if remote:
        connect = f"target remote | {bench.gdbserver} - {' '.join(program.command)}"
        start = ["set sysroot", connect, "set breakpoint condition-evaluation target", start[0], "continue"]

    def measure() -> Figure:
        outcome = debugger.batch([*start, f"break {location} {words}", *case.then, "continue"], program)
        outcome.find(r"Temporary breakpoint 1[.\d]*, ")
        outcome.find(r"^(Breakpoint 2 at)")
        return kernel_time(outcome)

    runs = 4 if is_ours and items == ITEMS else 1
    debugged, alone = bench.least(measure, lambda: kernel_time(execute(program)), runs)
    return debugged.minus(alone.value).per(items)


def lines(bench: Bench, kernel: Kernel, cases: Sequence[Case]) -> Iterator[Line]:
    for case in cases:
        peers = {"GDB": cost(bench, bench.gdb, kernel, case, PEER_ITEMS)}
        if case is FALSE:
            peers["gdbserver"] = cost(bench, bench.gdb, kernel, case, PEER_ITEMS, remote=True)
        for scale in bench.scales if case is FALSE else bench.scales[:1]:
            ours = cost(bench, bench.lanedb, kernel, case, ITEMS * scale)
            work = f"{kernel.name}, {case.work}: each of {ITEMS * scale:,} {kernel.unit}"
            yield Line(work, ours, peers, GOALS)


@row
def cxx(bench: Bench) -> Iterator[Line]:
    """A breakpoint that does not stop, in C++ with OpenMP."""
    program = bench.build("conditions_cxx.cpp", ["-fopenmp"])
    element = Case(
        "a vector's element in the condition", "if in[i] * 0.5 < 0", "if in._M_impl._M_start[i] * 0.5 < 0"
    )
    # Thread 1 has half of the items, so it needs a condition as well.
    thread = Case("`thread` and a false condition", "thread 1 if element < 0")
    yield from lines(bench, Kernel("C++", program, program.at("store")), [FALSE, element, IGNORED, thread])


@row
def sycl(bench: Bench) -> Iterator[Line]:
    """A breakpoint that does not stop, on SYCL's CPU device."""
    program = bench.build("conditions_sycl.cpp")
    element = Case(
        "an accessor's element in the condition", "if in[i] < 0", "if in.MData[i.common_array[0]] < 0"
    )
    kernel = Kernel("SYCL", program, program.at("store"), unit="passes")
    yield from lines(bench, kernel, [FALSE, element, WORK_ITEM, IGNORED])


@row
def opencl(bench: Bench) -> Iterator[Line]:
    """A breakpoint that does not stop, on Intel's OpenCL runtime and on PoCL."""
    program = bench.build("conditions_opencl.c")
    # Under its own name, or GDB would slide the line into the host's code.
    location = f"scale.cl:{program.line('store')}"
    intel = program.given(OCL_ICD_VENDORS=bench.intel_driver)
    yield from lines(bench, Kernel("Intel OpenCL", intel, location), [FALSE, WORK_ITEM])
    # GDB sees each variable as an array over the work-group, and knows no ids.
    cases = [Case(case.work, case.words, "if element[0][0][0] < 0") for case in (FALSE, WORK_ITEM)]
    yield from lines(bench, Kernel("PoCL", program.given(OCL_ICD_VENDORS=bench.pocl_driver), location), cases)


@row
def numba(bench: Bench) -> Iterator[Line]:
    """A breakpoint that does not stop, in Numba."""
    program = bench.build("conditions_numba.py")
    element = Case("an array's element in the condition", "if samples[i] < 0", "if samples.data[i] < 0")
    yield from lines(bench, Kernel("Numba", program, program.at("store")), [FALSE, element])
    body = Kernel(
        "Numba prange", program, program.at("parallel"), ["parallel"], f"<string>:{program.line('parallel')}"
    )
    yield from lines(bench, body, [Case(FALSE.work, FALSE.words)])
