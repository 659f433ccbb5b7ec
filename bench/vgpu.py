"""How fast the virtual GPU runs unoptimised kernels, and what a false condition adds."""

from collections.abc import Iterator, Sequence
from functools import partial

from frame import Bench, Figure, Line, Outcome, Program, at_most, execute, faster, row

# Work-items for lanedb and PoCL, and for Oclgrind.
KERNELS = {
    "stream": ("Streaming", 1 << 20, 1 << 14),
    "stencil": ("Stencil", 1 << 20, 1 << 13),
    "product": ("Matrix product", 1 << 16, 1 << 9),
    "reduction": ("Reduction with barriers", 1 << 18, 1 << 11),
    "collatz": ("Divergent loops", 1 << 15, 1 << 9),
    "maths": ("Maths functions", 1 << 18, 1 << 13),
    "tables": ("Private arrays and gathers", 1 << 16, 1 << 9),
}
ONE_CORE = {"POCL_MAX_PTHREAD_COUNT": "1", "OCLGRIND_NUM_THREADS": "1", "DPCPP_CPU_NUM_CUS": "1"}


def per_item(outcome: Outcome, items: int) -> Figure:
    return Figure(float(outcome.find(r"^seconds = (\S+)")), outcome.find(r"^mean = (\S+)")).per(items)


def named(program: Program, kernel: str, items: int) -> Program:
    """With the option that tells the driver which file its OpenCL C is from."""
    return program.given(kernel, items, 4, f"-g -cl-opt-disable -s {program.source}")


def in_lanedb(bench: Bench, program: Program, kernel: str, items: int, before: Sequence[str] = ()) -> Figure:
    """With the debugger attached, so that bounds are checked and history is kept as they are for a user."""
    return per_item(bench.lanedb.batch([*before, "run"], named(program, kernel, items)), items)


def in_pocl(bench: Bench, program: Program, kernel: str, items: int) -> Figure:
    return per_item(execute(program.given(kernel, items, OCL_ICD_VENDORS=bench.pocl_driver)), items)


def in_oclgrind(bench: Bench, program: Program, kernel: str, items: int, answer: str) -> Figure:
    """Its cost for each work-item of a smaller launch, whose answer is checked at that size."""
    figure = per_item(execute(program.given(kernel, items, 2, "-cl-opt-disable"), under=["oclgrind"]), items)
    ours = per_item(execute(program.given(kernel, items, 1, OCL_ICD_VENDORS=bench.vgpu_driver)), items)
    return Figure(figure.value, answer if figure.answer == ours.answer else figure.answer, f"{items:,} items")


@row
def opencl(bench: Bench) -> Iterator[Line]:
    """Processor time for each work-item of OpenCL C kernels at -cl-opt-disable."""
    program = bench.build("kernel_mix.c").given(**ONE_CORE)
    for kernel, (title, size, small_size) in KERNELS.items():
        for scale in bench.scales if kernel in ("stream", "product") else (1,):
            items = size * scale
            ours, pocl = bench.least(
                partial(in_lanedb, bench, program, kernel, items),
                partial(in_pocl, bench, program, kernel, items),
                runs=3,
            )
            peers = {"PoCL": pocl, "Oclgrind": in_oclgrind(bench, program, kernel, small_size, ours.answer)}
            goals = [faster(200, "Oclgrind"), at_most(1.5, "PoCL")]
            yield Line(f"{title}, each of {items:,} work-items", ours, peers, goals)


@row
def sycl(bench: Bench) -> Iterator[Line]:
    """The same for SYCL at -O0, which neither PoCL nor Oclgrind runs, against Intel's CPU device."""
    program = bench.build("kernel_mix.cpp").given(**ONE_CORE)
    for kernel, items in (("transform", 1 << 19), ("product", 1 << 15)):
        ours = in_lanedb(bench, program, kernel, items)
        intel = per_item(execute(program.given(kernel, items)), items)
        yield Line(f"SYCL {kernel}, each of {items:,} work-items", ours, {"Intel's CPU runtime": intel})


@row
def false_condition(bench: Bench) -> Iterator[Line]:
    """A breakpoint that none of 16 million work-items stops at, against no breakpoint."""
    program = bench.build("kernel_mix.c")
    items = 1 << (20 if bench.is_quick else 24)
    measure = partial(in_lanedb, bench, program, "stream", items)
    for test in ("if sum < 0", "if i == 1 << 30 && sum > 2", "if a[i] > 100", "workitem 99999999"):
        command = f"break {program.at('stream')} {test}"
        # It must have been set, and be the engine's to test.
        look = [command, f"tbreak {program.at('stream')}", "run", "info breakpoints", "kill"]
        bench.lanedb.batch(look, named(program, "stream", 256)).find("run across lanes")
        ours, plain = bench.least(partial(measure, [command]), measure, runs=3)
        work = f"`{test}`, each of {items:,} work-items"
        yield Line(work, ours, {"no breakpoint": plain}, [at_most(1.1, "no breakpoint")])


@row
def ignored_hits(bench: Bench) -> Iterator[Line]:
    """A breakpoint that every thread hits and that ignores them all, against no breakpoint."""
    program = bench.build("kernel_mix.c")
    items = 1 << (18 if bench.is_quick else 22)
    measure = partial(in_lanedb, bench, program, "stream", items)
    commands = [f"break {program.at('stream')}", "ignore 1 2000000000"]
    ours, plain = bench.least(partial(measure, commands), measure, runs=3)
    yield Line(f"`ignore`, each of {items:,} work-items", ours, {"no breakpoint": plain})
