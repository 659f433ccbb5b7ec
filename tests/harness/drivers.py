"""Run a program on one OpenCL driver, with no debugger."""

import os
import subprocess

from harness.toolchains import VGPU

POCL = "/etc/OpenCL/vendors/pocl.icd"


def run_on(command, driver=VGPU, width=None, cwd=None, **variables):
    # ocl-icd reads the first variable, and the Khronos loader the second.
    environment = {
        **os.environ,
        "OCL_ICD_VENDORS": str(driver),
        "OCL_ICD_FILENAMES": str(driver),
        **variables,
    }
    if width:
        environment["LANEDB_VGPU_SIMD_WIDTH"] = str(width)
    return subprocess.run(
        [str(word) for word in command],
        env=environment,
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=900,
    )


def output_on(command, **options):
    """The standard output of a program that must succeed."""
    result = run_on(command, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout
