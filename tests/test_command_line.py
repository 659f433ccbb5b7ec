"""The debugger's flags, command files and exit status, with no terminal."""

import os
import re
import shutil
import signal
import subprocess

import pytest
from harness.toolchains import LANEDB, PROGRAMS, ROOT, build


@pytest.fixture(scope="module")
def tour():
    return build(PROGRAMS / "cli/tour.c")


def run(*arguments, text_in="", debugger=LANEDB, **options):
    return subprocess.run(
        [debugger, *map(str, arguments)],
        input=text_in,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=60,
        check=False,
        **options,
    )


def batch(*commands, more=(), **options):
    return run(
        "-nx", "-batch", *(word for command in commands for word in ("-ex", command)), *more, **options
    )


def test_the_reference_is_current():
    assert batch("help -markdown").stdout == (ROOT / "docs/commands.md").read_text(), (
        "run: build/bin/lanedb -batch -nx -ex 'help -markdown' > docs/commands.md"
    )


@pytest.mark.parametrize(
    ("flag", "status", "text"),
    [
        ("--version", 0, "lanedb 0."),
        ("--help", 0, "--args PROGRAM"),
        ("--configuration", 0, "x86_64"),
        ("--nope", 1, "unrecognized option '--nope'"),
    ],
)
def test_flags_that_only_print(flag, status, text):
    result = run(flag)
    assert (result.returncode, text in result.stdout) == (status, True)


@pytest.mark.parametrize(
    ("commands", "status"), [(["nope", "print 1"], 0), (["print 1", "nope"], 1), (["quit 3 + 4", "nope"], 7)]
)
def test_batch_status_is_that_of_the_last_command(commands, status):
    assert batch(*commands).returncode == status


def test_arguments_reach_the_program_unchanged(tour):
    words = ["a b", "", "$HOME", "*", "it's", "-ex", "end ", "two\nlines"]
    result = batch("run", more=["-return-child-result", "--args", tour, *words])
    assert "".join(f"[{word}]\n" for word in words) in result.stdout
    assert result.returncode == len(words)


def test_startup_order(tmp_path, tour):
    (tmp_path / ".lanedbinit").write_text("echo init\\n\n")
    (tmp_path / "my script").write_text("echo file\\n\n")
    arguments = [
        "-batch",
        "-ex",
        "output table[1]",
        "-x",
        tmp_path / "my script",
        "-iex",
        "output table",
        tour,
    ]
    home = {**os.environ, "HOME": str(tmp_path)}
    expected = 'No symbol table is loaded.  Use the "file" command.\n2file\n'
    assert run(*arguments, env=home).stdout == "init\n" + expected
    assert run("-nx", *arguments, env=home).stdout == expected


def test_an_init_file_in_the_working_folder_is_not_run(tmp_path):
    (tmp_path / ".lanedbinit").write_text("print 6 * 7\n")
    output = run("-batch", cwd=tmp_path, env={**os.environ, "HOME": str(tmp_path / "home")}).stdout
    assert "auto-loading has been declined" in output and "= 42" not in output


def test_a_windows_script_stops_at_its_first_error(tmp_path):
    script = tmp_path / "script"
    script.write_bytes(b"\xef\xbb\xbfif 1\r\n  print 1 + \\\r\n2\r\nend\r\n\r\nnope\r\nprint 4\r\n")
    assert batch(more=["-x", script]).stdout == (
        f'$1 = 3\n{script}:6: Error in sourced command file:\nUndefined command: "nope".  Try "help".\n'
    )


def test_a_script_that_sources_itself_ends(tmp_path):
    script = tmp_path / "script"
    script.write_text(f"source {script}\n")
    assert batch(f"source {script}", "print 1").stdout.endswith(
        "The limit is 1024 (max-user-call-depth).\n$1 = 1\n"
    )


def test_piped_commands_answer_their_own_questions(tour):
    output = run("-q", "-nx", tour, text_in="break area\nrun\n").stdout
    assert output.endswith("Quit anyway? (y or n) [answered Y; input not from terminal]\n")


def test_the_name_of_a_link_chooses_the_gdb_preset(tmp_path):
    (tmp_path / "gdb-oneapi").symlink_to(LANEDB)
    output = run("-nx", text_in="show backtrace fold\n", debugger=tmp_path / "gdb-oneapi").stdout
    assert "GNU gdb" in output
    assert "(gdb) Folding of runtime frames is off." in output


def test_logging(tmp_path):
    log = tmp_path / "log"
    copying = [
        f"set logging file {log}",
        "set logging enabled on",
        "print 1",
        "nope",
        "set logging enabled off",
    ]
    output = batch(*copying, "set logging redirect on", "set logging on", "print 2").stdout
    assert output == '$1 = 1\nUndefined command: "nope".  Try "help".\n'
    assert log.read_text() == output + "$2 = 2\n"


def test_sources_that_have_moved(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new folder"
    old.mkdir()
    shutil.copy(PROGRAMS / "cli/tour.c", old)
    subprocess.run(["gcc", "-g", "tour.c", "-o", tmp_path / "tour"], cwd=old, check=True)
    old.rename(new)
    assert "No such file or directory" in batch("list area", more=[tmp_path / "tour"]).stdout
    assert "@width" in batch("list area", more=["-d", new, tmp_path / "tour"]).stdout
    os.utime(new / "tour.c", (2**32, 2**32))
    output = batch(f"set substitute-path {old} '{new}'", "break area", "run", more=[tmp_path / "tour"]).stdout
    assert re.search(r"at tour.c:\d+\nwarning: Source file is more recent than executable.\n.*@width", output)


def test_dump_leaves_the_file_alone_if_memory_is_unreadable(tmp_path, tour):
    path = tmp_path / "bytes"
    batch(f"dump binary value {path} box.corners[1]", f"dump memory {path} 0x7000000 0x7000010", more=[tour])
    assert path.read_bytes() == bytes([3, 0, 0, 0, 4, 0, 0, 0])


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, "closed pipe"])
def test_an_endless_script_can_be_ended(ending):
    pipe = subprocess.PIPE
    with subprocess.Popen([LANEDB, "-q", "-nx"], stdin=pipe, stdout=pipe) as debugger:
        debugger.stdin.write(b"while 1\necho again\\n\nend\n")
        debugger.stdin.flush()
        debugger.stdout.readline()
        if ending == "closed pipe":
            debugger.stdout.close()
        else:
            debugger.send_signal(ending)
            debugger.stdout.read()
        assert debugger.wait(timeout=60) == 0
