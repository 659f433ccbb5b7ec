"""The rows, and what each is handed."""

import time
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path

from frame import programs
from frame.programs import ROOT, TOOLS, Program
from frame.table import Figure, Line
from frame.tools import Debugger, Failure


def check_answers(figures: Sequence[Figure]) -> None:
    if len(answers := {figure.answer for figure in figures}) > 1:
        raise Failure(f"the answer changed between runs: {sorted(answers)}")


class Bench:
    def __init__(self, lanedb: Path, is_quick: bool, scratch: Path):
        self.lanedb = Debugger("lanedb", str(lanedb))
        self.gdb = Debugger("GDB", str(TOOLS / "gdb/bin/gdb"))
        self.lldb = Debugger("LLDB", "lldb-19")
        self.gdbserver = str(TOOLS / "gdb/bin/gdbserver")
        self.is_quick = is_quick
        # Each row does its work at these multiples of its size.
        self.scales = (1,) if is_quick else (1, 10)
        # Removed at the end of the run.
        self.scratch = scratch
        # Values of OCL_ICD_VENDORS that leave a program one OpenCL driver.
        self.vgpu_driver = str(lanedb.parents[1] / "lib/liblanedb-vgpu.so")
        self.intel_driver = programs.INTEL_OPENCL["OCL_ICD_VENDORS"]
        self.pocl_driver = "/etc/OpenCL/vendors/pocl.icd"

    def build(self, source: str | Path, flags: Sequence[str] = (), compiler: str | None = None) -> Program:
        """Compile a file of bench/programs (C, C++, SYCL or Numba) with -g -O0 and then `flags`."""
        return programs.build(ROOT / "bench/programs" / source, flags, compiler)

    def median(self, measure: Callable[[], Figure], runs: int = 5, budget: float = 2.0) -> Figure:
        """Measure `runs` times, or until `budget` seconds have gone. Every run must give the same answer."""
        end = time.monotonic() + budget
        figures = [measure()]
        while not self.is_quick and len(figures) < runs and time.monotonic() < end:
            figures.append(measure())
        check_answers(figures)
        return sorted(figures, key=lambda figure: figure.value)[(len(figures) - 1) // 2]

    def least(
        self, first: Callable[[], Figure], second: Callable[[], Figure], runs: int
    ) -> tuple[Figure, Figure]:
        """For a difference near the noise: the two take turns, and the least of each counts."""
        pairs = [(first(), second()) for _ in range(1 if self.is_quick else runs)]
        for figures in zip(*pairs, strict=True):
            check_answers(figures)
        by_value = attrgetter("value")
        return min((pair[0] for pair in pairs), key=by_value), min((pair[1] for pair in pairs), key=by_value)


Row = Callable[[Bench], Iterator[Line]]
ROWS: dict[str, Row] = {}


def row(function: Row) -> Row:
    """Make `function` the row TOPIC.FUNCTION."""
    ROWS[f"{function.__module__}.{function.__name__}"] = function
    return function
