"""`break`, `run`, `bt` and `print` on large C++ programs with full debug information."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from frame import Bench, Debugger, Figure, Line, Program, faster, row
from frame.programs import BUILT, ROOT

SOURCES = ROOT / "bench/programs"
UNITS = 50
COMPILERS = {"GCC": "g++", "Clang": "clang++-15"}
FRAME_LINE = r"^[ *]*(?:frame )?#\d+:? .* at (?:\S*/)?([\w.]+:\d+)(?::\d+)?(?: \[opt\])?$"
NUMBER = r"^(?:\$\d+ =|\([\w :]+\)) (\d+)$"


def generate(compiler: str, version: int, units: int) -> Program:
    """Copies of one object, each with names of its own, stand in for an hour of compiling."""
    text = "".join(path.read_text() for path in sorted(SOURCES.glob("large*")))
    key = hashlib.sha256(f"{text}{compiler}{version}{units}".encode()).hexdigest()[:16]
    home = BUILT / key
    program = Program(home / f"part{units - 1:04}.cpp", [str(home / "large")])
    if (home / "large").exists():
        return program
    print(f"Building a program of {units} units with {compiler}", file=sys.stderr)
    home.mkdir(parents=True, exist_ok=True)
    names = [f"part{number:04}" for number in range(units)]
    for name in ["partNNNN", *names]:
        (home / f"{name}.cpp").write_text((SOURCES / "large_part.cpp").read_text().replace("partNNNN", name))
    for name in ("large.h", "large_main.cpp"):
        shutil.copy(SOURCES / name, home)
    command = [compiler, "-std=c++20", f"-gdwarf-{version}", "-O0"]
    subprocess.run([*command, "-c", "partNNNN.cpp", "large_main.cpp"], cwd=home, check=True)
    pattern = (home / "partNNNN.o").read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        objects = [Path(folder, f"{name}.o") for name in names]
        for path in objects:
            path.write_bytes(pattern.replace(b"partNNNN", path.stem.encode()))
        subprocess.run(
            [compiler, "-fuse-ld=gold", "large_main.o", *objects, "-o", "large"], cwd=home, check=True
        )
    return program


def debug_build_of_lanedb() -> Program:
    """Built once from a copy of the tree: any version of lanedb is a large program."""
    home = BUILT / "lanedb-debug"
    if not (home / "build").exists():
        shutil.copytree(ROOT, home, ignore=shutil.ignore_patterns("build", ".*"), dirs_exist_ok=True)
    if not (home / "build/bin/lanedb").exists():
        print(f"Building lanedb with -g in {home}, which takes some minutes", file=sys.stderr)
        for command in ("-B build -G Ninja -DCMAKE_BUILD_TYPE=Debug", "--build build --target lanedb"):
            subprocess.run(["cmake", *command.split()], cwd=home, check=True, stdout=subprocess.DEVNULL)
    return Program(home / "src/main/main.cpp", [str(home / "build/bin/lanedb")])


def stop_and_look(debugger: Debugger, program: Program, place: str, expressions: Sequence[str]) -> Figure:
    commands = [f"b {place}", "run", "bt", *(f"p {expression}" for expression in expressions), "kill"]
    outcome = debugger.batch(commands, program)
    # LLDB repeats the first frame, and shows the C library's below main.
    lines = [line for line in outcome.find(FRAME_LINE).split() if ".c:" not in line and "libc" not in line]
    # Debuggers may differ on the line where a prologue ends.
    callers = lines[2:] if debugger.name == "LLDB" else lines[1:]
    return Figure(outcome.seconds, f"{callers} {outcome.find(NUMBER)}")


def compare(bench: Bench, title: str, program: Program, place: str, expressions: Sequence[str]) -> Line:
    ours, gdb, lldb = (
        bench.median(partial(stop_and_look, debugger, program, place, expressions), budget=1)
        for debugger in (bench.lanedb, bench.gdb, bench.lldb)
    )
    megabytes = Path(program.command[0]).stat().st_size >> 20
    work = f"`break`, `run`, `bt`, `print`: {title}, {megabytes} MB"
    return Line(work, ours, {"GDB": gdb, "LLDB": lldb}, [faster(3, "GDB", "LLDB")])


@row
def generated(bench: Bench) -> Iterator[Line]:
    """A first stop, a backtrace through a dozen units, and some values."""
    for name, compiler in COMPILERS.items():
        for version, scale in [(4, 1), *((5, scale) for scale in bench.scales)]:
            units = UNITS * scale
            program = generate(compiler, version, units)
            place = f"{program.source.stem}::settle"
            expressions = ["ledger.balance", "audits", "part0007::audits"]
            yield compare(bench, f"{units} units, {name}, DWARF {version}", program, place, expressions)


@row
def itself(bench: Bench) -> Iterator[Line]:
    """The same on lanedb, built by GCC with -g."""
    program = debug_build_of_lanedb().given("-nx", "-batch", "-ex", "print 42")
    # Not the parameter's value: GDB stops before it has been stored.
    yield compare(bench, "lanedb itself", program, "lanedb::parse_syntax", ["sizeof(text)"])
