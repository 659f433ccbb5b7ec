"""Files that are no programs, that are damaged in one known place, or that change while they are in use."""

import os
import re
import shutil
import struct
import subprocess

import pytest
from harness.batch import batch
from harness.elf import patch, sections
from harness.toolchains import PROGRAMS, build, markers
from harness.transcript import check

NAMES = ["first", "second", "third"]


def gcc(folder, *arguments):
    subprocess.run(["gcc", "-g", *arguments], check=True, cwd=folder)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A program of three units, and two versions of a library that it uses."""
    folder = tmp_path_factory.mktemp("sound")
    for number, name in enumerate(NAMES, 1):
        (folder / f"{name}.c").write_text(f"struct {{ int n; }} {name} = {{{number}}};\n")
    with open(folder / "third.c", "a") as file:
        file.write("int get(void);\nint main(void) {\n  return get() - 10;\n}\n")
    (folder / "lib.c").write_text(
        "#ifdef NEW\nlong filler[9] = {1};\n#endif\nint held = 10;\nint get(void) { return held; }\n"
    )
    gcc(folder, "-shared", "-fPIC", "lib.c", "-o", "libget.so")
    gcc(folder, "-shared", "-fPIC", "lib.c", "-DNEW", "-o", "new.so")
    rest = ["-L.", "-lget", "-Wl,-rpath,$ORIGIN", "-o"]
    gcc(folder, *(f"{name}.c" for name in NAMES), *rest, "program")
    (folder / "other.c").write_text("long filler[9] = {1};\nstruct { int n; } second = {22};\n")
    gcc(folder, "other.c", "third.c", *rest, "rebuilt")
    return folder


@pytest.fixture
def folder(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "copy")


def test_files_that_are_no_programs(folder):
    image = (folder / "program").read_bytes()
    (folder / "empty").touch()
    (folder / "folder").mkdir()
    os.mkfifo(folder / "pipe")
    (folder / "circle").symlink_to("circle")
    (folder / "script").write_text("#!/bin/sh\n")
    (folder / "narrow").write_bytes(image[:4] + b"\1" + image[5:])
    (folder / "arm").write_bytes(image[:18] + b"\xb7" + image[19:])
    (folder / "core").write_bytes(image[:16] + b"\4" + image[17:])
    answers = {
        "empty": "file format not recognized",
        "folder": "file format not recognized",
        "pipe": "file format not recognized",
        "circle": "Too many levels of symbolic links",
        "script": "It is a script",
        "narrow": "only 64-bit",
        "arm": "only x86-64",
        "core": "is a core file",
    }
    output = batch("program", *(f"file ./{name}" for name in answers), "print second", cwd=folder)
    check(output, *(f"{name}...{answer}" for name, answer in answers.items()), "= {n = 2}")


@pytest.mark.parametrize(
    "offset, damage, is_recovered",
    [
        (0, b"\0\0\0\0", True),
        (0, b"\xf0\xff\xff\x7f", True),
        (0, b"\xff\xff\xff\xff", False),
        (0, b"\x20", True),
        (4, b"\x63", False),
        (8, b"\xff\xff\xff\xff", False),
        (12, b"\x7f", False),
        (0, bytes(40), False),
    ],
)
def test_damaged_unit_does_not_hide_its_neighbours(folder, offset, damage, is_recovered):
    program = folder / "program"
    start, _ = sections(program.read_bytes())[".debug_info"]
    second = start + 4 + struct.unpack_from("<I", program.read_bytes(), start)[0]
    patch(program, second + offset, damage)
    output = batch(program, "print first", "print third", "print second", "info sources", "list main,")
    check(output, "= {n = 1}", "= {n = 3}", "int main(void)")
    assert "is damaged" in output and ("= {n = 2}" in output) == is_recovered, output


def test_data_that_was_cut_off_is_not_read_as_zeros(folder):
    program = folder / "program"
    address = re.search(r"0x\w+", batch(program, "print &second"))[0]
    os.truncate(program, sections(program.read_bytes())[".data"][0])
    check(batch(program, f"x/d {address}"), "is truncated", "Cannot access memory")


@pytest.mark.parametrize("replace", ["cat rebuilt > program", "mv rebuilt program"])
def test_rebuilt_program_is_read_again(folder, replace):
    commands = ["break main", "run", "print second", "kill", f"shell {replace}", "run", "print second"]
    output = batch("program", *commands, cwd=folder)
    check(
        output, "= {n = 2}", "program' has changed; re-reading symbols.", "Breakpoint 1, main", "= {n = 22}"
    )


def test_program_that_is_cut_short_while_it_is_open(folder):
    commands = ["print first", "shell cp program whole; truncate -s 0 program", "print second", "list main"]
    commands += ["shell cat whole > program", "break main", "file program", "print third"]
    check(batch("program", *commands, cwd=folder), "= {n = 1}", "has changed", "! {n = 0}", "= {n = 3}")


@pytest.mark.parametrize("replace", ["rm program libget.so", "mv new.so libget.so; mv rebuilt program"])
def test_running_program_keeps_the_symbols_of_its_own_files(folder, replace):
    commands = ["start", f"shell {replace}", "print second", "print held", "step"]
    check(batch("program", *commands, cwd=folder), "= {n = 2}", "= 10", "get () at lib.c")


@pytest.mark.parametrize("replace", ["cat new.so > libget.so", "truncate -s 100 libget.so"])
def test_library_that_is_overwritten_in_use_loses_its_symbols(folder, replace):
    commands = ["start", "print held", f"shell {replace}", "print filler", "info line get", "print second"]
    output = batch("program", *commands, cwd=folder)
    check(output, "= 10", "has been overwritten", 'No symbol "filler"', "! lib.c", "$2 = {n = 2}")


def test_separate_files_that_are_pipes_or_lead_in_circles(folder):
    gcc(folder, "-gsplit-dwarf", "-c", "second.c")
    gcc(folder, "first.c", "second.o", "third.c", "libget.so", "-o", "split")
    (folder / "second.dwo").unlink()
    os.mkfifo(folder / "second.dwo")
    check(batch(folder / "split", "print second", "print third"), "Could not find DWO", "= {n = 3}")

    subprocess.run(
        ["dwz", "-m", folder / "shared", "program", shutil.copy(folder / "program", folder / "twin")],
        cwd=folder,
        check=True,
    )
    (folder / "shared").unlink()
    os.mkfifo(folder / "shared")
    check(batch(folder / "program", "print second", "break main"), "'.gnu_debugaltlink'", "Breakpoint 1 at")

    subprocess.run(["objcopy", "-g", "--add-gnu-debuglink=rebuilt", "rebuilt"], cwd=folder, check=True)
    check(batch(folder / "rebuilt", "print second", "break main"), "Breakpoint 1 at")


def test_split_file_that_is_cut_short_while_it_is_open(folder):
    gcc(folder, "-gsplit-dwarf", "-c", "second.c")
    gcc(folder, "first.c", "second.o", "third.c", "libget.so", "-o", "split")
    commands = [
        "print &second",
        "shell truncate -s 0 second.dwo",
        "info types",
        "ptype second",
        "print third",
    ]
    check(batch("split", *commands, cwd=folder), "<second>", "has been overwritten", "= {n = 3}")


def test_jit_objects_that_are_garbage():
    end = markers(PROGRAMS / "damage/jit.c")["end"]
    output = batch(build("damage/jit.c"), f"break {end}", "run", "print survived", "backtrace", "continue")
    check(output, "not in executable format", "is truncated", "Breakpoint 1", "= 1", "exited normally")
