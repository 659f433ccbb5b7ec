"""Compile CUDA programs, and take turns on the NVIDIA GPU where there is one."""

import contextlib
import fcntl
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def has_gpu():
    return Path("/dev/nvidiactl").exists()


def nvcc_command(find_toolchain):
    nvcc = [shutil.which("nvcc")]
    if not nvcc[0]:
        nvcc = ["micromamba", "run", "-p", find_toolchain("nvcc"), "nvcc"]
    return [*nvcc, "-arch=native" if has_gpu() else "-arch=sm_90"]


@contextlib.contextmanager
def gpu_turn(needs=("gpu",)):
    """Two debuggers on one GPU can hang each other. A missing GPU skips the test, in CI too."""
    if "no-gpu" in needs and has_gpu():
        pytest.skip("needs a machine without an NVIDIA GPU")
    if "gpu" not in needs:
        yield
        return
    if not has_gpu():
        pytest.skip("needs an NVIDIA GPU")
    if "numba-cuda" in needs and subprocess.run(["python3", "-c", "import numba_cuda"]).returncode != 0:
        pytest.skip("needs numba-cuda in the python3 on the PATH")
    with open(Path(tempfile.gettempdir()) / "lanedb-gpu.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
