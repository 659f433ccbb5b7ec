"""Run clang-tidy on a build's sources, skipping those that passed with the same text and headers.

usage: tidy.py BUILD [PREFIX...]
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PASSED = Path(os.environ.get("LANEDB_TOOLS", Path.home() / ".cache/lanedb-toolchains")) / "tidy-passed"


def with_headers(path: Path, found: dict[Path, bytes]) -> dict[Path, bytes]:
    if path not in found and path.is_file():
        found[path] = path.read_bytes()
        for name in re.findall(rb'^#include "(.+)"', found[path], re.M):
            for folder in (path.parent, ROOT / "src", ROOT):
                with_headers(folder / name.decode(), found)
    return found


def passes(build: str, source: Path) -> bool:
    texts = [(ROOT / ".clang-tidy").read_bytes(), *with_headers(source, {}).values()]
    stamp = PASSED / hashlib.sha256(b"\0".join(texts)).hexdigest()
    if stamp.exists():
        return True
    command = ["clang-tidy-14", "--quiet", "-p", build, "--extra-arg=-Wno-unknown-warning-option"]
    result = subprocess.run([*command, source], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main(build: str, *prefixes: str) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    files = {entry["file"] for entry in json.loads(Path(build, "compile_commands.json").read_text())}
    wanted = tuple(str(ROOT / prefix) for prefix in prefixes or [""])
    sources = [Path(file) for file in sorted(files) if file.startswith(wanted) and file.endswith(".cpp")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda source: passes(build, source), sources))
    print(f"clang-tidy: {results.count(True)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
