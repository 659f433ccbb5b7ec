"""What a debugger costs before its first stop."""

import shutil
from collections.abc import Iterator, Sequence
from functools import partial

from frame import Bench, Debugger, Figure, Goal, Line, Program, execute, faster, megabytes, row

RESULT = r"^(?:\$\d+ =|result =|\(.*\)) (\d+)$"
# Run by the debugger, which is the shell's parent.
PEAK_MEMORY = "grep VmHWM /proc/$PPID/status"


def commands_to_stop(program: Program) -> list[str]:
    return [f"b {program.at('store')}", "run", "p result"]


def stop(debugger: Debugger, program: Program) -> Figure:
    return debugger.batch([*commands_to_stop(program), "kill"], program).figure(RESULT)


def peak_memory(debugger: Debugger, program: Program) -> Figure:
    shell = "platform shell" if debugger.name == "LLDB" else "shell"
    outcome = debugger.batch([*commands_to_stop(program), f"{shell} {PEAK_MEMORY}", "kill"], program)
    return Figure(int(outcome.find(r"^VmHWM:\s*(\d+) kB")) * 1024, outcome.find(RESULT))


def time_added(bench: Bench, work: str, program: Program, peers: Sequence[Debugger], *goals: Goal) -> Line:
    """Equal runs of a Numba program differ by more than lanedb adds, so the least of several counts."""
    times_alone: list[float] = []

    def run_alone() -> Figure:
        figure = execute(program).figure(RESULT)
        times_alone.append(figure.value)
        return figure

    execute(program)  # fills the caches
    debugged, alone = bench.least(partial(stop, bench.lanedb, program), run_alone, runs=9)
    ours = debugged.minus(alone.value)
    # A slow peer runs once, so it is set against a typical run.
    baseline = sorted(times_alone)[len(times_alone) // 2]
    theirs = {peer.name: bench.median(partial(stop, peer, program)).minus(baseline) for peer in peers}
    return Line(f"Time added before the first stop: {work}", ours, theirs, goals)


def sycl_program(bench: Bench, device: str, scale: int) -> tuple[str, Program]:
    program = bench.build("first_stop.cpp", [f"-DKERNELS={scale}"]).given(device, 64 * scale)
    return "SYCL" if scale == 1 else f"SYCL, {scale} kernels", program


@row
def own_start(bench: Bench) -> Iterator[Line]:
    """Starting, printing a number and ending."""
    program = bench.build("crowd.c")
    ours, gdb = (
        bench.median(partial(lambda d: d.batch(["p 1"], program).figure(RESULT), debugger), runs=15, budget=1)
        for debugger in (bench.lanedb, bench.gdb)
    )
    yield Line("Start, `print 1` and end", ours, {"GDB": gdb})


@row
def first_stop(bench: Bench) -> Iterator[Line]:
    """The time added before the first stop in a kernel."""
    tenth = faster(10, "GDB")
    for scale in bench.scales:
        peers = [bench.gdb, bench.lldb] if scale == 1 else [bench.gdb]
        yield time_added(bench, *sycl_program(bench, "cpu", scale), peers, tenth)
    for scale in bench.scales:
        work = "Numba" if scale == 1 else f"Numba, {scale} functions"
        yield time_added(bench, work, bench.build("first_stop_numba.py").given(scale), [bench.gdb], tenth)
    _, program = sycl_program(bench, "gpu", 1)
    on_device = program.given(OCL_ICD_VENDORS=bench.vgpu_driver)
    yield time_added(bench, "SYCL on the virtual GPU", on_device, [])


@row
def memory(bench: Bench) -> Iterator[Line]:
    """The debugger's peak memory at that stop."""
    for scale in bench.scales:
        work, program = sycl_program(bench, "cpu", scale)
        peers = [bench.gdb, bench.lldb] if scale == 1 else [bench.gdb]
        theirs = {peer.name: peak_memory(peer, program) for peer in peers}
        ours = peak_memory(bench.lanedb, program)
        yield Line(f"Peak memory at the first stop: {work}", ours, theirs, [faster(4, "GDB")], megabytes)


@row
def crowds(bench: Bench) -> Iterator[Line]:
    """The time added by many libraries, JIT objects and threads."""
    program = bench.build("crowd.c")
    library = bench.build("crowd_member.c", ["-shared", "-fPIC"]).command[0]
    jit_object = bench.build("crowd_member.c", ["-c"]).command[0]
    for number in range(50 * bench.scales[-1]):
        shutil.copy(library, bench.scratch / f"member{number}.so")
    for name, count, file in [
        ("libraries", 50, bench.scratch / "member"),
        ("JIT objects", 200, jit_object),
        ("threads", 100, ""),
    ]:
        for scale in bench.scales:
            crowded = program.given(name.split()[-1], count * scale, file)
            # GDB takes over three minutes for 2,000 JIT objects.
            peers = [bench.gdb] if scale == 1 or name != "JIT objects" else []
            yield time_added(bench, f"{count * scale:,} {name}", crowded, peers)
