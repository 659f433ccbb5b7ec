"""Random damage to each part of a program gives messages and partial answers, never a crash or a hang."""

import random
import re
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


def debug_mutant(path, image, commands):
    """The file stays only if it makes the test fail."""
    path.write_bytes(image)
    path.chmod(0o755)
    batch(path, *WITHOUT_PROCESS, *commands, seconds=60)
    path.unlink()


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
        debug_mutant(folder / f"{name}-{seed}", image, WITH_PROCESS if part in unread else [])


def try_rewired(seeds, folder):
    """Entries that refer to the wrong entries still parse, so they get further than wrong bytes do."""
    program = build(SOURCE)
    original = program.read_bytes()
    start, _ = sections(original)[".debug_info"]
    dump = subprocess.run(["readelf", "-wi", program], capture_output=True, text=True, check=True).stdout
    links = re.findall(r"<(\w+)> +DW_AT_(?!sibling|import)\w+ *: <0x(\w+)>", dump)
    sizes = re.findall(r"<(\w+)> +DW_AT_(?:byte_size|data_member_location|upper_bound|bit_size) *: \d", dump)
    for seed in seeds:
        rng = random.Random(seed)
        image = bytearray(original)
        for place, _ in rng.sample(links, len(links) // rng.choice([4, 20, 100])):
            at = start + int(place, 16)
            image[at : at + 4] = int(rng.choice(links)[1], 16).to_bytes(4, "little")
        for place in rng.sample(sizes, len(sizes) // rng.choice([10, 100])):
            if image[start + int(place, 16)] < 0x80:
                image[start + int(place, 16)] = rng.choice([0, 1, 3, 8, 16, 33, 127])
        debug_mutant(folder / f"rewired-{seed}", image, WITH_PROCESS)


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


def test_rewired_entries(tmp_path):
    try_rewired(range(12), tmp_path)


@pytest.mark.slow
def test_many_rewired_entries(tmp_path):
    try_rewired(range(12, 500), tmp_path)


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


def garbling(name, words, rng):
    """Commands that put garbage in one word of a variable, look at it, and put the word back."""
    word = f"((unsigned long*)&{name})[{rng.randrange(words)}]"
    garbage = rng.choice(
        [str(rng.choice(EDGES)), f"$old + {rng.choice([-8, -1, 8, 1 << 40])}", f"(long)&{name}"]
    )
    looks = [f"output {name}", f"output {name}[1]", f"plot {name}"]
    return [f"set $old = {word}", f"set {word} = {garbage}", *looks, f"set {word} = $old"]


def test_garbage_in_the_headers_of_containers():
    program = build("oracle/library.cpp")
    start = ["set debug-file-directory", f"break {markers(PROGRAMS / 'oracle/library.cpp')['filled']}", "run"]
    before = batch(program, *start, "info locals")
    names = re.findall(r"^(\w+) = ", before, re.MULTILINE)
    sizes = re.findall(r"\$\d+ = (\d+)", batch(program, *start, *(f"print sizeof {name}" for name in names)))
    rng = random.Random(1)
    commands = []
    for name, size in zip(names, map(int, sizes), strict=True):
        for _ in range(size // 8 * 2):
            commands += garbling(name, size // 8, rng)
    output = batch(
        program, *start, "set print elements 20", *commands, "set print elements 200", "info locals"
    )
    assert "is damaged" in output and output.endswith(before[before.index(f"\n{names[0]} = ") + 1 :])


def test_garbage_in_an_accessor():
    load = markers(PROGRAMS / "sycl/transform.cpp")["load"]
    rng = random.Random(1)
    commands = [command for _ in range(40) for command in garbling("in", 4, rng)]
    output = batch(build("sycl/transform.cpp"), f"break {load}", "run gpu", *commands, "print in[2]")
    assert "the accessor is not constructed or is damaged" in output
    assert output.endswith("= 102\n")
