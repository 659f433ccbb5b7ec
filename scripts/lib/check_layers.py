"""Reject an include that points from a layer to a later one, or to a sibling."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# A folder may include itself, the folders that contain it, and the rows above its own.
DEBUGGER = [
    ["base"],
    ["spirv", "predicate"],
    ["device/abi"],
    ["symbols"],
    ["arch"],
    ["target"],
    ["stack"],
    ["values"],
    ["expr"],
    ["runtimes"],
    ["control"],
    ["debugger"],
    ["frontends", "backends"],
    ["python", "doctor"],
    ["main"],
]
DEVICE = [*DEBUGGER[:3], ["device/builtins"], ["device/engine"], ["device/checks"], ["device/icd"]]


def find(rows: list[list[str]], path: str) -> tuple[int, str] | None:
    for number, row in enumerate(rows):
        for layer in row:
            if path.startswith(layer + "/"):
                return number, layer
    return None


def is_allowed(source: str, included: str) -> bool:
    rows = DEVICE if source.startswith("device/") else DEBUGGER
    here, there = find(rows, source), find(rows, included)
    return here is not None and there is not None and (there == here or there[0] < here[0])


def main() -> int:
    faults = 0
    for path in sorted([*ROOT.glob("src/**/*"), *ROOT.glob("device/**/*")]):
        if path.suffix not in (".h", ".cpp"):
            continue
        source = str(path.relative_to(ROOT)).removeprefix("src/")
        for included in re.findall(r'^#include "(.+)"', path.read_text(), re.M):
            if not is_allowed(source, included):
                print(f"{path.relative_to(ROOT)}: may not include {included}")
                faults += 1
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
