"""Give GDB and lanedb the commands in tests/oracle/*.commands, and compare their answers.

The files have a transcript's header, then one command on each line. oracle/differences.toml lists where
the two may differ.
"""

import os
import re
import resource
import subprocess

import pytest
import tomllib
from harness.toolchains import LANEDB, PROGRAMS, ROOT, build, markers

FOLDER = ROOT / "tests/oracle"
DIFFERENCES = tomllib.loads((FOLDER / "differences.toml").read_text())
SEPARATOR = "@@@"
# What changes from run to run. Addresses in the program itself do not, and are compared.
NOISE = [
    (r"0x7ff[0-9a-f]{9}\b", "0xSTACK"),
    (r"0x55555555[9a-f][0-9a-f]{3}(?= \")", "0xHEAP"),
    (r"process \d+", "process N"),
    (r"^\$\d+ = ", "$N = "),
    (r"[ \t]+$", ""),
]


def read_script(path):
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    header = dict(line.split(": ", 1) for line in lines[:2])
    return header, lines[2:]


def cases():
    for path in sorted(FOLDER.glob("*.commands")):
        for variant in read_script(path)[0]["variants"].split(", "):
            yield pytest.param(path, variant.split(), id=f"{path.stem}-{variant.replace(' ', '')}")


def answers(debugger, program, commands, folder):
    arguments = [word for command in commands for word in ("-ex", f"echo {SEPARATOR}", "-ex", command)]
    output = subprocess.run(
        [debugger, "-nx", "-batch", *arguments, program],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"},
        cwd=folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
        timeout=300,
    ).stdout.decode(errors="replace")
    parts = output.split(SEPARATOR)[1:]
    assert len(parts) == len(commands), f"{debugger} ended at `{commands[len(parts) - 1]}':\n{output[-2000:]}"
    return [rewrite(part, NOISE) for part in parts]


def rewrite(text, rules):
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text, flags=re.M)
    return text.strip("\n")


def agrees(command, ours, theirs):
    wordings = DIFFERENCES["wording"]
    for_gdb = [(rule["gdb"], rule["lanedb"]) for rule in wordings]
    for_both = [(rule["gdb"], rule["lanedb"]) for rule in wordings if rule.get("in_both")]
    if rewrite(theirs, for_gdb) == rewrite(ours, for_both):
        return True
    expected = [entry["answers"].get(command) for entry in DIFFERENCES["answer"]]
    answer = ours.removeprefix("$N = ")
    return any(pattern is not None and re.fullmatch(pattern, answer, re.S) for pattern in expected)


@pytest.mark.parametrize(("path", "variant"), cases())
def test_answers_match_gdb(path, variant, tmp_path):
    header, commands = read_script(path)
    line_of = markers(PROGRAMS / header["program"])
    expanded = [re.sub(r"@\{([\w-]+)\}", lambda match: str(line_of[match[1]]), line) for line in commands]
    program = build(header["program"], variant[1:], variant[0])
    our_answers = answers(LANEDB, program, expanded, tmp_path)
    their_answers = answers("gdb", program, expanded, tmp_path)
    wrong = [
        f"> {command}\n--- gdb\n{theirs}\n--- lanedb\n{ours}"
        for command, ours, theirs in zip(commands, our_answers, their_answers, strict=True)
        if not agrees(command, ours, theirs)
    ]
    if wrong:
        pytest.fail(f"{len(wrong)} of {len(commands)} answers differ:\n" + "\n".join(wrong), pytrace=False)


def test_each_difference_has_a_reason_and_a_command():
    commands = {command for path in FOLDER.glob("*.commands") for command in read_script(path)[1]}
    assert len(commands) >= 300
    assert all(entry["reason"] for entries in DIFFERENCES.values() for entry in entries)
    assert {command for entry in DIFFERENCES["answer"] for command in entry["answers"]} <= commands
