"""Seeded random kernels in CUDA C++ and numba-cuda: at each tick, every variable must be what Python has."""

import random
import re
import subprocess

import pytest
from harness.nvidia import gpu_turn, nvcc_command
from harness.terminal import Terminal
from harness.toolchains import toolchain

NAMES = "abcd"
THREAD = 5
KERNELS = 5
TICK = "out[i] += 1"

PYTHON_START = """import numpy as np; np.row_stack = np.vstack
from numba import cuda
device, kernel = cuda.jit(device=True, debug=True, opt=False), cuda.jit(debug=True, opt=False)
@device
def one(x): return x * 7 % 101
@device
def two(x, y): return (x + y) % 97, x % 13
"""
CXX_START = (
    """struct Two { long first, second; };
__device__ long one(long x) { return x * 7 % 101; }
__device__ Two two(long x, long y) { return {(x + y) % 97, x % 13}; }
#define SWAP(x, y) do { long t = x; x = y; y = t; } while (0)
"""
    + "\n" * 3
)


def assignment(rng):
    """A statement's lines, in Python and in C++."""
    (v, w), x, y, k = rng.sample(NAMES, 2), rng.choice(NAMES), rng.choice(NAMES + "i"), rng.randrange(50)
    same = [
        f"{v} = ({x} * 3 + {y} + {k}) % 103",
        f"{v} = {w}",
        f"{v} = {k}",
        f"{v} += {y}",
        f"{v} = one({x})",
        f"{v} = {w} = {x} + {k}",
    ]
    return rng.choice(
        [[(text, text + ";")] for text in same]
        + [
            [(f"{v}, {w} = two({x}, {y})", f"{{ Two t = two({x}, {y}); {v} = t.first; {w} = t.second; }}")],
            [
                (
                    f"{v}, {w} = {w}, {v}",
                    rng.choice([f"{{ long t = {v}; {v} = {w}; {w} = t; }}", f"SWAP({v}, {w});"]),
                )
            ],
            [(f"{v} = {x} if {y} > {k} else {w}", f"{v} = {y} > {k} ? {x} : {w};")],
            [(f"{v} += 1", rng.choice([f"++{v};", f"{v}++;"]))],
            [(f"if {y} > {k}: {v} = {x} + 1", f"if ({y} > {k}) {v} = {x} + 1;")],
            [(f"{v} = ({x} +", f"{v} = {x} +"), (f"    {y})", f"{y};")],
        ]
    )


def block(rng, depth, in_loop=False):
    lines = [(TICK, TICK + ";")] if depth == 0 or rng.random() < 0.6 else []
    for _ in range(rng.randint(1, 3) if depth else 6):
        kind = rng.random() if depth < 2 else 1
        test = f"({rng.choice(NAMES)} + i) % 2"
        j = f"j{depth}"
        if kind < 0.3:
            lines += [(f"if {test}:", f"if ({test}) {{"), *block(rng, depth + 1, in_loop)]
            if kind < 0.15:
                lines += [("else:", "} else {"), *block(rng, depth + 1, in_loop)]
            elif in_loop and kind < 0.25:
                lines += [rng.choice([("    break", "break;"), ("    continue", "continue;")])]
            lines += [("", "}")]
        elif kind < 0.42:
            lines += [(f"for {j} in range(3):", f"for (long {j} = 0; {j} < 3; ++{j}) {{")]
            lines += [(f"    a += {j}", f"a += {j};"), *block(rng, depth + 1, True), ("", "}")]
        elif kind < 0.48:
            lines += [(f"{j} = 0", f"{{ long {j} = 0;"), (f"while {j} < 2:", f"while ({j} < 2) {{")]
            lines += [(f"    {j} += 1", f"{j} += 1;"), *block(rng, depth + 1, True), ("", "} }")]
        else:
            lines += [line for _ in range(rng.randint(1, 2)) for line in assignment(rng)]
            lines += [(TICK, TICK + ";")] if rng.random() < 0.7 else []
    return [("    " + python, cxx) for python, cxx in lines]


def kernels(seed):
    rng, lines = random.Random(seed), []
    for number in range(KERNELS):
        lines += [("@kernel", ""), (f"def k{number}(out):", f"__global__ void k{number}(long *out) {{")]
        lines += [("    i = cuda.grid(1)", "long i = threadIdx.x;")]
        lines += [(f"    {v} = i + {n}", f"long {v} = i + {n};") for n, v in enumerate(NAMES, 1)]
        result = "out[i] = -1 - " + " - ".join(rng.sample(NAMES, rng.randint(2, 4)))
        lines += [*block(rng, 0), ("    " + TICK, TICK + ";"), ("    " + result, result + "; }")]
    return ["\n".join(side) + "\n" for side in zip(*lines, strict=True)]


def ticks_in_python(text, number):
    """By the count before it, each tick's line and variables."""
    ticks = []
    offset = PYTHON_START.count("\n")
    lines = [
        line.replace(TICK, f"tick({n}, locals())") for n, line in enumerate(text.split("\n"), offset + 1)
    ]
    names = {"one": lambda x: x * 7 % 101, "two": lambda x, y: ((x + y) % 97, x % 13), "kernel": lambda f: f}
    names["tick"] = lambda line, variables: ticks.append((line, dict(variables)))
    exec("\n".join(lines).replace("cuda.grid(1)", str(THREAD)), names)
    names[f"k{number}"]({})
    return ticks


def audit(terminal, file, python):
    """Returns the share of values that were known."""
    known, total, wrong = 0, 0, []
    terminal.ask("set breakpoint pending on")
    for number in range(KERNELS):
        ticks = ticks_in_python(python, number)
        terminal.ask(f"tbreak {file}:{ticks[0][0]} workitem {THREAD}")
        terminal.ask("continue" if number else "run")
        for _ in range(400):
            line = int(re.search(r":(\d+)\n", terminal.ask("frame"))[1])
            count = int(re.search(r"= (-?\d+)", terminal.ask("print out[i]"))[1])
            if not 0 <= count < len(ticks):
                break
            if ticks[count][0] == line:
                for name, text in re.findall(r"^(\w+) = (.*)", terminal.ask("info locals"), re.M):
                    expected = ticks[count][1].get(name)
                    total += name in NAMES
                    known += name in NAMES and text == str(expected)
                    if expected is not None and text not in (str(expected), "<optimized out>"):
                        wrong.append(f"{file}:{line}: {name} = {text}, not {expected}")
            terminal.ask("next")
    print(*wrong, f"{known} of {total} values were known", sep="\n")
    assert not wrong, "\n".join(wrong)
    return known / total


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1])
def test_cuda_variables_are_never_wrong(tmp_path, seed):
    python, cxx = kernels(seed)
    launches = "".join(f"cudaMemset(out, 0, 256); k{number}<<<1, 32>>>(out);" for number in range(KERNELS))
    main = f"int main() {{ long *out; cudaMalloc(&out, 256); {launches} cudaDeviceSynchronize(); }}\n"
    (tmp_path / "drawn.cu").write_text(CXX_START + cxx + main)
    with gpu_turn():
        subprocess.run([*nvcc_command(toolchain), "-g", "-G", "drawn.cu"], cwd=tmp_path, check=True)
        with Terminal(tmp_path / "a.out") as terminal:
            assert audit(terminal, "drawn.cu", python) > 0.7


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1])
def test_numba_variables_are_never_wrong(tmp_path, seed):
    python, _ = kernels(seed)
    launches = "".join(f"k{number}[1, 32](np.zeros(32, np.int64))\n" for number in range(KERNELS))
    (tmp_path / "drawn.py").write_text(PYTHON_START + python + launches)
    with gpu_turn(("gpu", "numba-cuda")), Terminal("--args", "python3", tmp_path / "drawn.py") as terminal:
        assert audit(terminal, "drawn.py", python) > 0.6
