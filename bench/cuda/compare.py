#!/usr/bin/env python3
"""Time lanedb and cuda-gdb on the same NVIDIA GPU, one after the other, and print a table of medians."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pexpect

SOURCE = Path(__file__).with_name("chain.cu")
LINE = next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if "@first" in text)
PROMPT = r"\((lanedb|cuda-gdb)\) $"
PAGER = "--Type <RET>"
MILLION = 1 << 20


class Session:
    def __init__(self, debugger: str, program: Path, limit: float):
        self.is_peer = "cuda-gdb" in debugger
        arguments = ["-q", "-nx", str(program)]
        self.child = pexpect.spawn(debugger, arguments, echo=False, encoding="utf-8", timeout=limit)
        self.child.delaybeforesend = None
        self.child.expect(PROMPT)
        for setting in ("confirm off", "height 0", "width 0", "style enabled off"):
            self.time(f"set {setting}")

    def time(self, command: str, expected: str = "", until: str = PROMPT) -> float:
        begin = time.monotonic()
        self.child.sendline(command)
        self.child.expect([until, PROMPT])
        output = str(self.child.before)
        if expected not in output:
            raise RuntimeError(f"no {expected!r} after {command!r}:\n{output[-1000:]}")
        return time.monotonic() - begin

    def launch(self, threads: int, clause: str = "") -> float:
        self.time(f"break chain.cu:{LINE} {clause}")
        return self.time(f"run {threads}", "value = i")

    def search(self, threads: int, clause: str, wanted: int) -> float:
        """From a stop at the kernel's start, so that the launch does not count."""
        self.time(f"tbreak chain.cu:{LINE - 1}")
        self.time(f"run {threads}", "int i =")
        self.time(f"break chain.cu:{LINE} {clause}")
        seconds = self.time("continue", "value = i")
        self.time("print i", f"{wanted}")
        return seconds


@contextmanager
def session(debugger: str, program: Path, limit: float) -> Iterator[Session]:
    opened = Session(debugger, program, limit)
    try:
        yield opened
        opened.child.sendline("quit")
        opened.child.expect(pexpect.EOF)
    finally:
        opened.child.close(force=True)


def first_screen(debugger: Session) -> float:
    debugger.launch(MILLION)
    debugger.time("set height 50")
    seconds = debugger.time("info cuda threads" if debugger.is_peer else "info threads", "chain.cu", PAGER)
    if debugger.child.after == PAGER:
        debugger.time("q")
    return seconds


def fifty_steps(debugger: Session) -> float:
    debugger.launch(MILLION)
    debugger.time("delete")
    return sum(debugger.time("next") for _ in range(50))


def far_work_item(debugger: Session) -> float:
    return debugger.search(MILLION, "if i == 1000000" if debugger.is_peer else "workitem 1000000", 1000000)


Work = Callable[[Session], float]
WORK: dict[str, Work] = {
    "Launch to first stop": lambda debugger: debugger.launch(MILLION),
    "First screen of `info threads`": first_screen,
    "50 `next`": fifty_steps,
    "`if i == 65000` of 65,536": lambda debugger: debugger.search(1 << 16, "if i == 65000", 65000),
    "`workitem 1000000` of 1,048,576": far_work_item,
    "`if i == 1000000` of 1,048,576": lambda debugger: debugger.search(MILLION, "if i == 1000000", 1000000),
}


def measure(work: Work, debugger: str, program: Path, options: argparse.Namespace) -> str:
    times: list[float] = []
    while len(times) < options.repeats and sum(times) < options.limit / 3:
        try:
            with session(debugger, program, options.limit) as opened:
                times.append(work(opened))
        except pexpect.TIMEOUT:
            return f"no stop in {options.limit:.0f} s"
    return f"{statistics.median(times):.3g} s ({len(times)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("debuggers", nargs="*", default=["build/bin/lanedb", "cuda-gdb"])
    parser.add_argument("--repeats", type=int, default=3, help="slow work is run fewer times")
    parser.add_argument("--limit", type=float, default=45, help="seconds to wait for a command")
    options = parser.parse_args()
    subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "chain"
        subprocess.run(["nvcc", "-g", "-G", "-arch=native", SOURCE, "-o", program], check=True)
        print("| Work (runs) |", " | ".join(Path(name).name for name in options.debuggers), "|")
        print("|---" * (len(options.debuggers) + 1) + "|")
        for title, work in WORK.items():
            cells = [measure(work, debugger, program, options) for debugger in options.debuggers]
            print(f"| {title} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
