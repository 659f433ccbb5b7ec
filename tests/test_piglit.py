"""Debian's piglit on the virtual GPU. docs/opencl-driver.md explains the exceptions."""

import json
import re
from pathlib import Path

import pytest
from harness.drivers import run_on

PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
SKIPPED = """
    amdgcn-callee-saved-registers call-clobbers-amdgcn program-tester-check-local-size-test-should-skip
    image-attributes image-read-2d image-write-2d sampler cl-api-enqueue-fill-image cl-api-get-image-info
""".split()
FAILING = """
    amdgcn-f32-inline-immediates atomic_int64_cmpxchg-local include-directories
    cl-api-create-program-with-binary cl-api-get-command-queue-info cl-api-get-device-info
    cl-api-get-extension-function-address-for-platform cl-api-get-kernel-arg-info cl-api-get-kernel-info
    cl-api-set-kernel-arg cl-custom-use-sub-buffer-in-kernel cl-program-predefined-macros
""".split()


def cases(paths, quick_one_in):
    return [
        pytest.param(path, id=path.name, marks=[pytest.mark.slow] if number % quick_one_in else [])
        for number, path in enumerate(sorted(paths))
    ]


def programs(pattern):
    return [path for path in PIGLIT.glob(pattern) if path.suffix in (".cl", ".program_test")]


def check(name, command, **options):
    result = run_on(command, cwd=PIGLIT, PIGLIT_SOURCE_DIR=str(PIGLIT), **options)
    verdicts = [json.loads(text) for text in re.findall(r'^PIGLIT: ({"result".*)', result.stdout, re.M)]
    expected = "skip" if name in SKIPPED else "fail" if name in FAILING else "pass"
    assert verdicts[-1:] == [{"result": expected}], result.stdout[-3000:] + result.stderr[-3000:]


def check_program(path, **options):
    check(path.stem, [PIGLIT / "bin/cl-program-tester", path], **options)


@pytest.mark.parametrize("path", cases(programs("tests/cl/program/execute/*"), 1))
def test_execute(path):
    check_program(path)


@pytest.mark.parametrize("path", cases(programs("tests/cl/program/execute/*"), 10))
def test_execute_for_debugging(path):
    check_program(path, width=8, LANEDB_VGPU_BUILD_OPTIONS="-g")


@pytest.mark.parametrize("path", cases(programs("tests/cl/program/execute/builtin/**/*"), 10))
def test_built_in(path):
    check_program(path)


@pytest.mark.parametrize("path", cases(programs("generated_tests/cl/**/*"), 25))
def test_generated(path):
    check_program(path)


@pytest.mark.parametrize("path", cases(programs("tests/cl/program/build/**/*"), 4))
def test_build(path):
    check_program(path)


@pytest.mark.parametrize(
    "path", cases(set(PIGLIT.glob("bin/cl-[acp]*")) - {PIGLIT / "bin/cl-program-tester"}, 1)
)
def test_api(path):
    check(path.name, [path])
