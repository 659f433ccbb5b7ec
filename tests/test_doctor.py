"""lanedb --doctor, on this machine and on ones that are made to look poorer."""

import os
import re
import shutil
import subprocess

import pytest
from harness.terminal import COMMAND_SECONDS
from harness.toolchains import LANEDB, build, toolchain
from harness.transcript import check


def doctor(*wrapper, debugger=LANEDB, cwd=None, **variables):
    """The exit status, and each subject's lines."""
    environment = {"PATH": "/usr/bin:/bin", "HOME": os.environ["HOME"], **variables}
    result = subprocess.run(
        [*wrapper, debugger, "--doctor"],
        env=environment,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=COMMAND_SECONDS,
    )
    print(result.stdout)
    assert result.stderr == ""
    subjects = {}
    for state, subject, text in re.findall(r"^  (\w+) +(.{18}) (.*(?:\n +-> .*)?)", result.stdout, re.M):
        subjects[subject.strip()] = subjects.get(subject.strip(), "") + f"{state}: {text}\n"
    return result.returncode, subjects


def test_it_finds_what_the_tests_use():
    path = f"{toolchain('numba')}/bin:{toolchain('cuda')}/bin:/usr/bin:/bin"
    status, found = doctor(PATH=path, LANEDB_DOCTOR_TIMEOUT="100")
    assert status == 0
    for subject in ("Starting programs", "Virtual GPU", "OpenCL C on it", "OpenCL loader", "Python scripts"):
        assert found[subject].startswith("ok")
    check(found["OpenCL driver"], "ok: libpocl...(CPU)")
    check(found["Numba"], "ok: 0.68")
    check(found["nvdisasm"], "ok:...release")
    check(found["MPI"], "ok:...Open MPI")
    check(found["numba-dpex"], "missing", f"-> {toolchain('numba')}/bin/python3 -m pip install numba-dpex")


@pytest.mark.slow
def test_it_tries_environments_as_their_programs_would():
    """Intel's driver wants a newer libstdc++ than lanedb's, and numba-dpex aborts without a device."""
    _, found = doctor(
        PATH=f"{toolchain('dpex')}/bin", CONDA_PREFIX=toolchain("dpcpp"), LANEDB_DOCTOR_TIMEOUT="100"
    )
    check(found["OpenCL driver"], "ok:...libintelocl.so...(CPU)", "! broken")
    check(found["numba-dpex"], "ok: 0.23.0")


def test_bad_drivers_are_named(tmp_path):
    crashing = build("doctor/bad_driver.c", ["-shared", "-fPIC", "-DCRASH"])
    hanging = build("doctor/bad_driver.c", ["-shared", "-fPIC"])
    for name, library in {"a": crashing, "b": hanging, "c": "libabsent.so", "d": "libm.so.6"}.items():
        (tmp_path / f"{name}.icd").write_text(f"{library}\r\n")
    (tmp_path / "libcuda.so.1").symlink_to(crashing)
    status, found = doctor(
        PATH="", OCL_ICD_VENDORS=tmp_path, LD_LIBRARY_PATH=tmp_path, LANEDB_DOCTOR_TIMEOUT="5"
    )
    assert status == 0
    check(found["OpenCL driver"], "it crashed: Segmentation fault", "(a.icd)")
    check(found["OpenCL driver"], "no answer in 5 s", "(b.icd)")
    check(found["OpenCL driver"], "libabsent.so: cannot open", "(c.icd)", "is not an OpenCL driver")
    check(found["NVIDIA driver"], "broken: it crashed")
    check(found["Python"], "missing", "-> sudo apt install python3")


def test_without_ptrace_it_fails_and_says_why(tmp_path):
    status, found = doctor(build("doctor/without_ptrace.c"), PATH="", OCL_ICD_VENDORS=tmp_path)
    assert status == 1
    check(found["Starting programs"], "broken", "seccomp")
    check(found["Attaching"], "limited: Operation not permitted")
    check(found["Fixed addresses"], "limited", "seccomp=unconfined")
    check(found["OpenCL driver"], "missing", "pocl-opencl-icd")


def test_nothing_is_loaded_from_the_current_folder(tmp_path):
    mark = tmp_path / "mark"
    for module in ("numba", "numba_cuda", "importlib", "sitecustomize"):
        (tmp_path / f"{module}.py").write_text(f"open({str(mark)!r}, 'w')")
    (tmp_path / "icpx").write_text(f"#!/bin/sh\n: > {mark}")
    (tmp_path / "icpx").chmod(0o755)
    (tmp_path / "libOpenCL.so.1").symlink_to(build("doctor/bad_driver.c", ["-shared", "-fPIC", "-DCRASH"]))
    _, found = doctor(
        cwd=tmp_path, PATH=".::/usr/bin", PYTHONPATH=".:", LD_LIBRARY_PATH=".", OCL_ICD_VENDORS=tmp_path
    )
    assert not mark.exists()
    assert found["OpenCL loader"].startswith("ok") and found["Python"].startswith("ok")


def test_damaged_installations_are_told_from_missing_ones(tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy(LANEDB, tmp_path / "bin")
    (tmp_path / "numba.py").write_text("raise ImportError('Numba needs NumPy 2')")
    _, found = doctor(debugger=tmp_path / "bin/lanedb", PYTHONPATH=tmp_path, OCL_ICD_VENDORS=tmp_path)
    check(found["Virtual GPU"], "broken", "liblanedb-vgpu.so", "move its whole tree")
    check(found["Python scripts"], "missing", "liblanedb-python.so")
    check(found["Numba"], "broken: import numba: ImportError: Numba needs NumPy 2")
