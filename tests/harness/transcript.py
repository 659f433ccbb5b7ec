"""Replay a transcript: a header, then commands with what each must print. See tests/README.md."""

import re
import shlex
from dataclasses import dataclass

from harness.nvidia import gpu_turn
from harness.terminal import Terminal
from harness.toolchains import PROGRAMS, TOOLS, build, markers, toolchain


@dataclass
class Transcript:
    header: dict
    lines: list

    @classmethod
    def read(cls, path):
        lines = [line for line in path.read_text().splitlines() if line.strip() and not line.startswith("# ")]
        header = {}
        while not lines[0].startswith(">"):
            key, _, value = lines.pop(0).partition(":")
            header[key] = value.strip()
        return cls(header, lines)

    def variants(self):
        """Each is a compiler and its flags."""
        return [variant.split() for variant in self.header.get("variants", "gcc").split(",")]


def pattern(expected):
    pieces = re.split(r"(?<!\\)\.\.\.", expected)
    parts = [r"\s+".join(map(re.escape, piece.replace("\\...", "...").split())) for piece in pieces]
    before = r"(?<![\w-])" if re.match(r"\w", expected) else ""
    after = r"(?!\w|\.\d*[1-9])" if re.search(r"\w$", expected) else ""
    return re.compile(before + ".*?".join(parts) + after, re.S)


def check(output, *expectations):
    """Each expectation must appear after the one before it; one that starts with `! ` must not appear."""
    position = 0
    for expected in expectations:
        if expected.startswith("! "):
            assert not pattern(expected[2:]).search(output), f"did not expect: {expected[2:]}\ngot:\n{output}"
        else:
            found = pattern(expected).search(output, position)
            assert found, f"expected: {expected}\ngot:\n{output}"
            position = found.end()


def replay(transcript, variant):
    with gpu_turn(transcript.header.get("needs", "").split()):
        replay_alone(transcript, variant)


def replay_alone(transcript, variant):
    header = transcript.header
    name, *flags = header["program"].split()
    source = PROGRAMS / name
    for needed in header.get("needs", "").split():
        if needed not in ("gpu", "no-gpu", "numba-cuda"):
            toolchain(needed)
    program = build(source, [*flags, *variant[1:]], variant[0])
    line_of = markers(source)

    def expand(text):
        text = re.sub(r"@\{([\w-]+)\}", lambda match: str(line_of[match[1]]), text)
        return text.replace("{tools}", str(TOOLS)).replace("{program}", str(program))

    steps = []
    for line in map(expand, transcript.lines):
        if line == ">" or line.startswith("> "):
            steps.append((line[2:], []))
        else:
            steps[-1][1].append(line.strip())

    arguments = shlex.split(expand(header.get("start", "{program}")))
    env = dict(item.split("=", 1) for item in shlex.split(expand(header.get("env", ""))))
    with Terminal(*arguments, env=env, cwd=source.parent) as terminal:
        for command, expectations in steps:
            output = terminal.ask(command)
            print(f"> {command}\n{output}", end="")
            check(output, *expectations)
