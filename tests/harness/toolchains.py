"""Find the build and the toolchains, and compile test programs once for each content and flags."""

import fcntl
import hashlib
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness.nvidia import nvcc_command

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LANEDB_BUILD", ROOT / "build"))
LANEDB = BUILD / "bin/lanedb"
VGPU = BUILD / "lib/liblanedb-vgpu.so"
PROGRAMS = ROOT / "tests/programs"
TOOLS = Path(os.environ.get("LANEDB_TOOLS", Path.home() / ".cache/lanedb-toolchains"))
COMPILERS = {"gcc": ("gcc", "g++"), "clang": ("clang-15", "clang++-15")}


def toolchain(name):
    """The prefix of a conda environment. Its absence skips the test, or fails it in CI."""
    prefix = TOOLS / name
    if not (prefix / "conda-meta").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}: run scripts/toolchains")
    return prefix


def markers(source):
    """The line number of each `@name` comment."""
    lines = source.read_text(errors="replace").splitlines()
    return {
        name: number
        for number, line in enumerate(lines, 1)
        for name in re.findall(r"(?://|#|/\*) @([\w-]+)", line)
    }


def compile_command(source, text, arguments, compiler):
    if "sycl/sycl.hpp" in text:
        prefix = toolchain("dpcpp")
        return ["micromamba", "run", "-p", prefix, "icpx", "-fsycl", *arguments, f"-Wl,-rpath,{prefix}/lib"]
    if source.suffix == ".cu":
        # `-lineinfo` asks for optimised kernels.
        return [*nvcc_command(toolchain), *([] if "-lineinfo" in arguments else ["-G"]), *arguments]
    libraries = ["-pthread", "-lm", *(["-lOpenCL"] if "CL/cl.h" in text else [])]
    if source.suffix == ".c":
        return [COMPILERS[compiler][0], *arguments, *libraries]
    return [COMPILERS[compiler][1], "-std=c++20", *arguments, *libraries]


def build(source, flags=(), compiler="gcc"):
    """Compile `source` (a path below tests/programs) with -g -O0 and then `flags`."""
    source = PROGRAMS / source
    if source.suffix == ".py":
        return source
    text = source.read_text(errors="replace")
    for header in re.findall(r'#include "(.+)"', text):
        text += (source.parent / header).read_text()
    key = hashlib.sha256(f"{source}{text}{list(flags)}{compiler}".encode()).hexdigest()[:16]
    binary = TOOLS / "built" / key / source.stem
    binary.parent.mkdir(parents=True, exist_ok=True)
    with open(binary.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not binary.exists():
            arguments = ["-g", "-O0", source, *flags, "-o", binary]
            subprocess.run(compile_command(source, text, arguments, compiler), check=True, cwd=source.parent)
        # A fresh checkout of the same text would otherwise be newer than its binary.
        if binary.stat().st_mtime < source.stat().st_mtime:
            os.utime(binary)
    return binary
