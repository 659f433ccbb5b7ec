"""Random damage to each part of a program gives messages and partial answers, never a crash or a hang."""

import random
import subprocess

import pytest
from harness.batch import batch
from harness.elf import sections
from harness.toolchains import PROGRAMS, build, markers
from harness.transcript import check

SOURCE = "damage/shapes.cpp"
BUILDS = {
    "gcc": ("gcc", []),
    "gcc-O2-dwarf4": ("gcc", ["-O2", "-gdwarf-4", "-fdebug-types-section"]),
    "clang-O1": ("clang", ["-O1"]),
    "compressed": ("gcc", ["-gz"]),
}
# Loading the C library's debug file would take most of the time.
WITHOUT_PROCESS = [
    "set debug-file-directory",
    f"break shapes.cpp:{markers(PROGRAMS / SOURCE)['area']}",
    "break twice",
    "ptype/o geometry::Box",
    "print geometry::Shape::origin",
    "info functions area",
    "info types geometry",
    "info variables origin",
    "info scope area",
    "list main",
    "info line twice",
    "disassemble /s main",
    "complete print geometry::",
    "info files",
]
WITH_PROCESS = [
    "run",
    "backtrace full",
    "delete 2",
    "continue",
    "print *this",
    "print -object -- *(geometry::Shape*)this",
    "print corners[1].x + calls",
    "ptype this",
    "info frame",
    "next",
    "finish",
    "step",
    "backtrace full",
]
EDGES = [0, 1, 0x7F, 0x80, 0xFF, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF, 1 << 47, (1 << 63) - 1, (1 << 64) - 1]


def mutate(image, offset, size, rng):
    for _ in range(rng.choice([1, 2, 8, 1 + size // 200])):
        at = offset + rng.randrange(size)
        width = min(rng.choice([1, 1, 2, 4, 8]), offset + size - at)
        elsewhere = offset + rng.randrange(size - width + 1)
        image[at : at + width] = rng.choice(
            [
                rng.randbytes(width),
                rng.choice(EDGES).to_bytes(8, "little")[:width],
                image[elsewhere : elsewhere + width],
            ]
        )


def try_mutants(name, seeds, folder):
    compiler, flags = BUILDS[name]
    original = build(SOURCE, flags, compiler).read_bytes()
    parts = sections(original)
    # The program runs as before whatever these hold.
    unread = [part for part in parts if part.startswith((".debug_", ".eh_frame")) or part.endswith("tab")]
    unread += ["section table", ".debug_info", ".debug_info", ".debug_abbrev"]
    parts["headers"] = (16, 1000)
    for seed in seeds:
        rng = random.Random(f"{name} {seed}")
        part = rng.choice([*unread, "headers", ".dynsym", ".rela.plt"])
        image = bytearray(original)
        mutate(image, *parts[part], rng)
        mutant = folder / f"{name}-{seed}"
        mutant.write_bytes(image)
        mutant.chmod(0o755)
        batch(mutant, *WITHOUT_PROCESS, *(WITH_PROCESS if part in unread else []), seconds=60)
        mutant.unlink()


def test_the_commands_reach_the_values_of_a_sound_program():
    output = batch(build(SOURCE), *WITHOUT_PROCESS, *WITH_PROCESS)
    check(
        output, "{x = 1, y = 2", "twice (value=3)", "colour = geometry::Colour::Green", "= 12", "{1.5, 2.5}"
    )


@pytest.mark.parametrize("name", BUILDS)
def test_mutants(name, tmp_path):
    try_mutants(name, range(12), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILDS)
def test_many_mutants(name, tmp_path):
    try_mutants(name, range(12, 500), tmp_path)


def test_every_length_of_a_truncated_program(tmp_path):
    whole = build(SOURCE).read_bytes()
    cut = tmp_path / "cut"
    for size in [0, 3, 20, 63, 64, 700, 5000, len(whole) // 2, len(whole) - 1000, len(whole) - 1]:
        cut.write_bytes(whole[:size])
        output = batch(cut, *WITHOUT_PROCESS)
        assert "truncated" in output or "not recognized" in output, output


def test_stripped_program_is_debugged_by_address(tmp_path):
    subprocess.run(["strip", "-o", tmp_path / "bare", build(SOURCE)], check=True)
    output = batch(
        tmp_path / "bare", "break main", "break printf", "run", "backtrace", "info locals", "finish"
    )
    check(output, 'Function "main" not defined', "#0 ...printf", "#1 ... in ?? ()")
