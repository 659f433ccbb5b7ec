"""Replay the transcripts of a page of the manual, in a copy of examples/. See tests/README.md."""

import contextlib
import fcntl
import hashlib
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field

from harness.nvidia import gpu_turn, nvcc_command
from harness.terminal import COMMAND_SECONDS, Terminal
from harness.toolchains import LANEDB, ROOT, TOOLS, toolchain
from harness.transcript import check

BLOCK = re.compile(r"^```\n(.*?)^```$|^<!-- given\n(.*?)^-->$|^```\w+\n.*?^```$", re.M | re.S)
PROMPT = re.compile(r"(\$|\(lanedb\)) (.*)|> ?(.*)")
ADDRESS = re.compile(r"0x[0-9a-f]{6,}")


@dataclass
class Step:
    is_shell: bool
    command: str
    expected: list = field(default_factory=list)


def steps_of(text):
    steps = []
    for shown, hidden in BLOCK.findall(text):
        lines = (shown or hidden).splitlines()
        if not lines or not PROMPT.match(lines[0]):
            continue
        for line in lines:
            if typed := PROMPT.fullmatch(line):
                steps.append(Step(typed[1] == "$", typed[2] if typed[1] else typed[3]))
            elif line.strip(". \t"):
                steps[-1].expected.append(ADDRESS.sub("0x...", line.strip()))
    return steps


def compile_sycl(arguments, folder):
    """DPC++ takes many seconds, so the pages share what it has built."""
    prefix = toolchain("dpcpp")
    output = arguments[arguments.index("-o") + 1]
    sources = [folder / name for name in arguments if name.endswith(".cpp")]
    key = hashlib.sha256(f"{arguments}{[path.read_text() for path in sources]}".encode()).hexdigest()[:16]
    cache = TOOLS / "built" / key
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (cache / output).exists():
            for path in sources:
                shutil.copy(path, cache)
            command = ["micromamba", "run", "-p", prefix, "icpx", *arguments, f"-Wl,-rpath,{prefix}/lib"]
            subprocess.run(command, check=True, cwd=cache)
    shutil.copy(cache / output, folder)


def environment_for(commands, folder):
    """What the reader has after installing lanedb and activating the page's toolchain."""
    path = [str(LANEDB.parent)]
    environment = {"HOME": str(folder), "POCL_CACHE_DIR": str(folder / ".pocl")}
    if "icpx" in commands:
        environment["OCL_ICD_VENDORS"] = str(toolchain("dpcpp") / "lib/intel-ocl-cpu/libintelocl.so")
    if re.search(r"\bpython\b", commands):
        path.append(str(toolchain("numba") / "bin"))
    if "mpirun" in commands:
        environment |= dict.fromkeys(
            (
                "OMPI_ALLOW_RUN_AS_ROOT",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
                "OMPI_MCA_rmaps_base_oversubscribe",
            ),
            "1",
        )
        environment |= {"OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo"}
    return {**environment, "PATH": os.pathsep.join([*path, os.environ["PATH"]])}


def run_in_shell(step, folder, environment):
    program, *arguments = shlex.split(step.command)
    if program == "icpx":
        return compile_sycl(arguments, folder)
    command = step.command
    if program == "nvcc":
        command = shlex.join(map(str, [*nvcc_command(toolchain), *arguments]))
    result = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=COMMAND_SECONDS,
    )
    print(f"$ {step.command}\n{result.stdout}", end="")
    # A failure must be shown to the reader.
    assert result.returncode == 0 or step.expected, result.stdout
    check(result.stdout, *step.expected)


def start_session(step, folder, environment):
    words = shlex.split(step.command)
    start = words.index("lanedb")
    assigned = dict(word.split("=", 1) for word in words[:start])
    terminal = Terminal(*words[start + 1 :], env={**environment, **assigned}, cwd=folder)
    print(f"$ {step.command}\n{terminal.greeting}", end="")
    return terminal


def replay_page(text, scratch):
    steps = steps_of(text)
    folder = shutil.copytree(ROOT / "examples", scratch / "examples")
    commands = "\n".join(step.command for step in steps if step.is_shell)
    with gpu_turn(["gpu"] if "nvcc" in commands else []), contextlib.ExitStack() as session:
        environment = environment_for(commands, folder)
        terminal = None
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            if not step.is_shell:
                assert terminal, f"nothing starts lanedb before: {step.command}"
                output = terminal.ask(step.command)
                print(f"(lanedb) {step.command}\n{output}", end="")
                check(output, *step.expected, "! Undefined command")
                continue
            session.close()
            terminal = None
            if following is not None and not following.is_shell:
                terminal = session.enter_context(start_session(step, folder, environment))
                check(terminal.greeting, *step.expected)
            else:
                run_in_shell(step, folder, environment)
