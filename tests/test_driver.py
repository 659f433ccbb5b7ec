"""The virtual GPU as an OpenCL driver, with no debugger."""

import re
import subprocess

import pytest
from harness.drivers import output_on, run_on
from harness.toolchains import PROGRAMS, VGPU, build, toolchain

API_CHECKS = re.findall(r"CHECK\((\w+)\)[,}]", (PROGRAMS / "driver/api.c").read_text())


def driver_program(name):
    return build(f"driver/{name}.c")


@pytest.mark.parametrize("check", API_CHECKS)
def test_api(check):
    assert output_on([driver_program("api"), check]) == "passed\n"


@pytest.mark.parametrize(("options", "width"), [("-g", 8), ("", 16), ("-g -O2", 32)])
def test_built_in_functions(options, width):
    source = PROGRAMS / "driver/builtins.cl"
    output = output_on(
        [driver_program("run_kernels"), source, f"-cl-std=CL3.0 {options}", 32, 32, 1], width=width
    )
    results = dict(re.findall(r"^(\w+)\(1\):(.*)", output, re.M))
    assert results == dict.fromkeys(re.findall(r"kernel void (\w+)", source.read_text()), " 0" * 32)
    assert "[ 1.50|ab  |0xff|-1099511627776|z|-1,2,3|0.5,2.0|%]\n" in output


@pytest.mark.parametrize("flags", [[], ["-O2"]], ids=["O0", "O2"])
@pytest.mark.parametrize("width", [8, 16, 32])
def test_sycl_features(flags, width):
    output = output_on([build("sycl/features.cpp", flags)], width=width)
    assert "stream 3 1.5 1, 2\n" in output
    assert "printf 3 abc\n" in output
    assert output.endswith("0 failed\n"), output


def test_the_driver_loads_only_the_c_library():
    dynamic = subprocess.run(["readelf", "-d", VGPU], check=True, capture_output=True, text=True).stdout
    assert set(re.findall(r"NEEDED.*\[(lib\w+)", dynamic)) <= {"libc", "libm"}


def test_failed_sycl_assertion_aborts():
    result = run_on([build("sycl/features.cpp"), "assert"])
    assert result.returncode == -6
    assert "id[0] != 5" in result.stderr


def test_numba_dpex_and_dpnp():
    python = toolchain("dpex") / "bin/python"
    assert output_on([python, PROGRAMS / "dpex/features.py"]) == "lanedb virtual GPU: all correct\n"


def opencl_module(folder):
    clang = ["clang-15", "-c", "-target", "spir64", "-cl-std=CL2.0", "-g", "-O0", "-emit-llvm", "-o", "k.bc"]
    without_intel = "-Dintel_sub_group_shuffle_down(a,b,n)=sub_group_shuffle_down(a,n)"
    subprocess.run([*clang, without_intel, PROGRAMS / "driver/builtins.cl"], cwd=folder, check=True)
    subprocess.run(["llvm-spirv-15", "k.bc"], cwd=folder, check=True)
    return folder / "k.spv"


def sycl_module(folder):
    run_on([build("sycl/device_values.cpp")], cwd=folder, SYCL_DUMP_IMAGES="1")
    return max(folder.glob("*.spv"), key=lambda path: path.stat().st_size)


@pytest.mark.parametrize("count", [200, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("make_module", [opencl_module, sycl_module])
def test_malformed_modules_are_refused_with_a_log(make_module, count, tmp_path):
    refused = int(output_on([driver_program("mutate"), make_module(tmp_path), 0, count]))
    assert refused > count // 5
