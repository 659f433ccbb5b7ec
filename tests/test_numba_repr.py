"""Values in a Numba function print exactly as NumPy's and Python's own repr has them."""

import json
import os
import subprocess

import pytest
from harness.toolchains import LANEDB, PROGRAMS, markers, toolchain

SOURCE = PROGRAMS / "numba/random_values.py"


def compare(tmp_path, seed, rounds):
    expected = tmp_path / "expected.json"
    script = tmp_path / "commands"
    script.write_text(
        f"set breakpoint pending on\nbreak {SOURCE.name}:{markers(SOURCE)['look']}\n"
        "commands\nsilent\necho <<\noutput value\necho >>\ncontinue\nend\nrun\n"
    )
    python = toolchain("numba") / "bin/python"
    shown = subprocess.run(
        [LANEDB, "-nx", "-batch", "-x", script, "--args", python, SOURCE, str(seed), str(rounds), expected],
        env={**os.environ, "NUMBA_OPT": "0"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    got = [part.partition(">>")[0] for part in shown.stdout.split("<<")[1:]]
    wanted = json.loads(expected.read_text())
    assert len(got) == len(wanted), shown.stderr
    different = [f"got\n{a}\nwanted\n{b}\n" for a, b in zip(got, wanted, strict=True) if a != b]
    assert not different, f"{len(different)} of {len(wanted)} differ:\n" + "\n".join(different[:8])


def test_numba_values_print_as_their_repr(tmp_path):
    compare(tmp_path, seed=1, rounds=6)


@pytest.mark.slow
def test_many_more_numba_values(tmp_path):
    compare(tmp_path, seed=2, rounds=150)
