"""Run the debugger in batch mode, and fail if it crashes, hangs or meets an internal error."""

import os
import subprocess

from harness.toolchains import LANEDB


def batch(program, *commands, flags=(), cwd=None, env=None, seconds=120):
    """Its output and errors, in order."""
    arguments = [word for command in commands for word in ("-ex", command)]
    done = subprocess.run(
        [LANEDB, "-nx", "-batch", *flags, *arguments, *([program] if program else [])],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        timeout=seconds,
    )
    output = done.stdout.decode(errors="surrogateescape")
    assert done.returncode in (0, 1), f"{program}: status {done.returncode}, after:\n{output[-2000:]}"
    for failure in ("Internal error", "Out of memory", "runtime error:"):
        assert failure not in output, f"{program}:\n{output[: output.index(failure) + 500][-2000:]}"
    return output
