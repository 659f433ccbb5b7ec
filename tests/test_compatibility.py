"""What has been released, as tests/released lists it, is still there."""

import lzma
import subprocess

from harness.dap import DapClient
from harness.toolchains import LANEDB, ROOT, build
from harness.transcript import check

RELEASED = ROOT / "tests/released"


def released(kind):
    names = (RELEASED / f"{kind}.txt").read_text().splitlines()
    assert names
    return names


def run(*arguments, text="", cwd=None):
    command = [LANEDB, "-nx", *arguments]
    return subprocess.run(command, input=text, cwd=cwd, capture_output=True, text=True, timeout=120)


def test_commands_and_settings():
    result = run("-batch", *(word for name in released("commands") for word in ("-ex", f"help {name}")))
    assert (result.returncode, result.stderr) == (0, "")


def test_flags():
    # A value for those that take one. The error after it ends the parsing before anything is done.
    for flag in released("flags"):
        if flag not in ("--args", "--check"):
            check(run(flag, "1", "--no-such-flag").stderr, "unrecognized option '--no-such-flag'")


def test_mi_commands():
    names = released("mi")
    result = run("-i=mi", text="".join(f"-info-gdb-mi-command {name}\n" for name in names))
    assert result.stdout.count('exists="true"') == len(names)


def test_dap_requests():
    with DapClient() as client:
        for name in released("dap"):
            if name not in ("initialize", "disconnect"):
                answer = client.response(client.client.send_request(name, {}))
                assert f'"{name}" is not supported' not in answer.get("message", "")


def test_python_names(tmp_path):
    modules = "printing types xmethod unwinder FrameDecorator FrameIterator".split()
    script = tmp_path / "names.py"
    script.write_text("\n".join([*(f"import gdb.{name}" for name in modules), *released("python")]))
    result = run("-batch", "-x", script)
    assert (result.returncode, result.stderr) == (0, "")


def test_saved_breakpoints():
    commands = [f"source {RELEASED}/breakpoints-0.1.gdb", "run blur.cl", "continue", "info breakpoints"]
    arguments = [word for command in commands for word in ("-ex", command)]
    result = run("-batch", *arguments, build(ROOT / "examples/blur.c"), cwd=ROOT / "examples")
    check(
        result.stdout,
        "Temporary breakpoint 2, find_device",
        "hit Breakpoint 1, with SIMD lane 14",
        "stop only if right > 2",
        "4 breakpoint keep n",
        "5 catchpoint keep y",
    )


def test_a_core_file_with_lanes(tmp_path):
    """Saved from examples/blur.c at `break blur.cl:3 workitem 30`. None of its other files is at hand."""
    core = tmp_path / "core"
    core.write_bytes(lzma.decompress((RELEASED / "blur-0.1.core.xz").read_bytes()))
    commands = ["up", "info locals", "print in[29]@3", "lanes right", "info kernels"]
    arguments = [word for command in commands for word in ("-ex", command)]
    check(
        run("-batch", "-iex", f"set sysroot {tmp_path}", "-c", core, *arguments).stdout,
        "#0 average (left=87, middle=90, right=90) at blur.cl:3",
        "Current thread is 2.2:14",
        "i = 30 left = 29 right = 30",
        "$1 = {87, 90, 93}",
        "16-29 14 17 .. 30 = 1 + X",
        "* 1 blur 32 32 running",
    )
