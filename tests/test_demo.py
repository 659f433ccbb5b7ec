"""The README's first screen."""

import os
import subprocess

import pytest
from harness.toolchains import BUILD, ROOT
from harness.transcript import check


def play(*arguments):
    return subprocess.run(
        [ROOT / "scripts/demo", *arguments],
        env={**os.environ, "LANEDB_BUILD": str(BUILD)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    ).stdout


@pytest.mark.parametrize("device", ["gpu", "cpu"])
def test_demo_finds_and_mends_the_bug(device):
    check(play(device), "hit Breakpoint 1", "right = 30", "average (left=87, middle=90, right=93)", "All")


def test_readme_shows_what_the_demo_prints():
    shown = (ROOT / "README.md").read_text().split("```\n(lanedb)")[1].split("```")[0].strip().splitlines()
    check(play(), *(line.split(" (in=")[0] for line in shown))
