"""Sources, command files and paths as people save them, and text that must not reach the terminal raw."""

import os
import re
import subprocess

import pexpect
import pytest
from harness.batch import batch
from harness.toolchains import LANEDB, build, toolchain
from harness.transcript import check

FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: text.encode("latin-1"),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
}
SOURCE = "int main(void) {\n  int n = 1; /* größe */\n\n  n += 2;\n  return n - 3;\n}\n"
COMMANDS = "# größe\ndefine twice\n  output $arg0 * \\\n  2\nend\n\nif 1\n  twice 21\nend\necho -done\\n\n"


def gcc(folder, *arguments):
    subprocess.run(["gcc", "-g", "-w", *arguments], check=True, cwd=folder)


@pytest.mark.parametrize("form", FORMS)
def test_source(form, tmp_path):
    (tmp_path / "a.c").write_bytes(FORMS[form](SOURCE))
    gcc(tmp_path, "a.c")
    output = batch(tmp_path / "a.out", "list 1,9", "break 4", "run", "next", "print n")
    check(
        output,
        "1 int main",
        "2 int n = 1; /* größe */",
        "6 }",
        "a.c:4",
        "4 n += 2;",
        "5 return n - 3;",
        "= 3",
    )
    assert not re.search("\r|\\^M|\ufeff", output)


def test_source_with_controls_and_a_very_long_line(tmp_path):
    comment = "/* \0\033[2J\u202e\u009b */ /*" + "x" * 2_000_000 + "*/\n"
    (tmp_path / "a.c").write_text(comment + SOURCE)
    gcc(tmp_path, "a.c")
    output = batch(tmp_path / "a.out", "list 1,5")
    assert output.startswith("1\t/* ^@^[[2J\\342\\200\\256\\302\\233 */") and output.endswith(
        "5\t  n += 2;\n"
    )


@pytest.mark.parametrize("form", FORMS)
def test_commands(form, tmp_path):
    text = FORMS[form](COMMANDS)
    (tmp_path / ".lanedbinit").write_bytes(text)
    assert batch(None, flags=["-x", tmp_path / ".lanedbinit"]) == "42-done\n"
    for arguments, typed in (["-batch"], b""), (["-nx", "-q"], text):
        environment = {**os.environ, "HOME": str(tmp_path)}
        done = subprocess.run(
            [LANEDB, *arguments], input=typed, capture_output=True, env=environment, timeout=60
        )
        assert re.search(rb"42(\(lanedb\) )?-done\n", done.stdout), done.stdout
        assert done.stderr == b""
    (tmp_path / "wrong").write_bytes(FORMS[form](COMMANDS + "frobnicate\n"))
    check(batch(None, "source wrong", cwd=tmp_path), "wrong:11: Error", '"frobnicate"')


@pytest.mark.parametrize("form", ["crlf", "cr", "bom", "latin-1"])
def test_python_script(form, tmp_path):
    script = ("# coding: latin-1\n" if form == "latin-1" else "") + 'if True:\n  print(len("größe"))\n'
    (tmp_path / "my script.py").write_bytes(FORMS[form](script))
    assert batch(None, "source my script.py", cwd=tmp_path) == "5\n"


def test_commands_in_utf16_are_refused(tmp_path):
    (tmp_path / "wide").write_text(COMMANDS, encoding="utf-16")
    check(batch(None, "source wide", cwd=tmp_path), "wide: The file is in UTF-16")


def test_odd_paths(tmp_path):
    folder = tmp_path / "my é'dir:1"
    folder.mkdir()
    odd = "it's (ü),1:2.c"
    (folder / "a b.c").write_text(
        "int twice(int);\nint main(void) {\n  int v[2] = {1, 2};\n  return twice(v[1]);\n}\n"
    )
    (folder / odd).write_text("int twice(int x) {\n  return 2 * x;\n}\n")
    gcc(folder, "-shared", "-fPIC", odd, "-o", "lib ü.so")
    gcc(folder, "a b.c", "./lib ü.so", "-o", "my prog")
    output = batch(
        "my prog",
        'break "a b.c":4',
        "run",
        f'break "{odd}:2"',
        "save breakpoints b ps.txt",
        'dump value "v al.bin" v',
        "save array 'v al.csv' v",
        "delete",
        'source "b ps.txt"',
        "continue",
        'complete list "a b',
        r"complete source b\ p",
        "complete file 'my p",
        "complete file my",
        cwd=folder,
        env={"TMPDIR": str(folder)},
    )
    check(output, "main () at a b.c:4", f"twice (x=2) at {odd}:2", "2 return 2 * x;")
    assert output.endswith("list \"a b.c\":\nsource b\\ ps.txt\nfile 'my prog'\nfile my\\ prog\n")
    assert (folder / "v al.bin").read_bytes() == b"\1\0\0\0\2\0\0\0"
    assert (folder / "v al.csv").read_text() == "1\n2\n"


def test_source_that_is_newer_than_the_running_program_is_warned_of_once(tmp_path):
    (tmp_path / "a.c").write_text(SOURCE)
    gcc(tmp_path, "a.c")
    os.utime(tmp_path / "a.c", (1000, 1000))
    os.utime(tmp_path / "a.out", (2000, 2000))
    # The rebuilt file is not the one that is running.
    output = batch(
        "a.out", "start", "echo |", "shell touch a.c; gcc -g a.c", "next", "next", "list", cwd=tmp_path
    )
    before, _, after = output.partition("|")
    assert (
        "warning" not in before and after.count("warning: Source file is more recent than executable.") == 1
    )


NUMBA = """\
import numba
import numpy as np

@numba.njit(debug=True, parallel=True)
def total(a):
  # größe
  s = 0.0
  for i in numba.prange(a.size):
    s += a[i]
  return s

total(np.arange(4.0))
"""


@pytest.mark.parametrize("form", ["cr", pytest.param("crlf", marks=pytest.mark.slow)])
def test_numba_source_that_is_untidy_and_then_changes(form, tmp_path):
    script = tmp_path / "my kernel.py"
    script.write_bytes(FORMS[form](NUMBA))
    commands = [
        "set breakpoint pending on",
        'break "my kernel.py":9 if i == 3',
        "run 'my kernel.py'",
        "print a[i]",
    ]
    commands += ["echo |", "shell touch 'my kernel.py'", "frame", "frame"]
    output = batch(toolchain("numba") / "bin/python", *commands, cwd=tmp_path, env={"NUMBA_OPT": "0"})
    before, _, after = output.partition("|")
    check(before, "my kernel.py:9", "9 s += a[i]", "= 3", "! has changed")
    assert after.count("Source file has changed since this code was compiled.") == 1


SHOWING = [
    "break marked",
    "run",
    "print title",
    "print bytes",
    "print wide",
    "x/s title",
    "x/6c bytes",
    "backtrace",
]
SHOWING += [
    "info threads",
    "thread 1",
    "info symbol $pc",
    "x/i $pc",
    "info source",
    "info sources odd",
    "list",
]
SHOWING += [
    "info breakpoints",
    "info line",
    "print $pc",
    "backtrace -all",
    "info functions mark",
    "up",
    "disassemble",
]
RAW = re.compile("\033\\[8m|\033\\]|\033\\[2J|\u009b|\udc9b|\u202e|\a")


def test_control_characters_are_escaped():
    output = batch(build("damage/controls.c"), *SHOWING)
    check(
        output,
        r'"\033]0;owned\a\302\233\342\200\256end"',
        r"odd\033[8m\342\200\256.c",
        r'"\033[8m\012\302\233name"',
    )
    assert not RAW.search(output) and "\033" not in output


def test_control_characters_are_escaped_among_colours():
    arguments = ["-nx", "-batch", *(word for command in SHOWING for word in ("-ex", command))]
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    terminal = pexpect.spawn(
        str(LANEDB), [*arguments, str(build("damage/controls.c"))], env=environment, timeout=120
    )
    output = terminal.read().decode(errors="surrogateescape")
    assert "\033[32m" in output and not RAW.search(output), output


def test_printf_and_echo_stay_raw():
    output = batch(build("damage/controls.c"), r'printf "%s", bytes', r"echo \033[1m")
    assert output == "\033[2J\udc9b\r\033[1m"
