"""What recording costs a kernel on the virtual GPU, and how long going back takes."""

from collections.abc import Iterator
from functools import partial

from frame import Bench, Figure, Line, Program, at_most, row, under

ITEMS = 1 << 20
KERNELS = {"stream": "a load and a store", "reduce": "a reduction", "scatter": "scattered stores"}


def launch_time(bench: Bench, program: Program, settings: list[str]) -> Figure:
    outcome = bench.lanedb.batch([*settings, "run"], program)
    return Figure(float(outcome.find(r" in (\S+) s$")), outcome.find(r"^status 0, sum (\d+)"))


@row
def recording(bench: Bench) -> Iterator[Line]:
    """The processor time of a launch with its history recorded, and without."""
    for scale in bench.scales:
        for kernel, work in KERNELS.items():
            program = bench.build("history.c").given(kernel, ITEMS * scale)
            measure = partial(launch_time, bench, program)
            ours, plain = bench.least(partial(measure, []), partial(measure, ["set record size 0"]), runs=3)
            title = f"Recording {ITEMS * scale:,} work-items: {work}"
            yield Line(title, ours, {"no history": plain}, [at_most(1.3, "no history")])


@row
def reverse_step(bench: Bench) -> Iterator[Line]:
    """The slowest of five reverse steps, near the end of a large launch."""
    for scale in bench.scales:
        items = ITEMS * scale
        program = bench.build("history.c").given("stream", items)
        with bench.lanedb.session(program) as session:
            session.do(f"break {program.at('store')} workitem {items - 10000}")
            session.do("run")
            steps = [session.do("reverse-next") for _ in range(5)]
            session.do("print value == id").find(r"= (?:1|true)$")
        slowest = Figure(max(step.seconds for step in steps), "")
        yield Line(f"`reverse-next` in a launch of {items:,} work-items", slowest, {}, [under(0.1)])
