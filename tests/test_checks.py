"""The virtual GPU's checks, through `lanedb --check`: what must be found, what must not, and the report."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness.toolchains import LANEDB, PROGRAMS, build, markers, toolchain
from harness.transcript import check

BUGGY, SOUND, SYCL = "checks/buggy.c", "checks/sound.c", "checks/sycl_kernels.cpp"
UNOPTIMISED = "-g -cl-opt-disable -cl-std=CL3.0"
PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
WITH_NAN = ("-ex", "set check nan on")

# By marker: the start of the finding on that line, and then of its notes.
OPENCL_FINDINGS = {
    "past-buffer": [
        "out-of-bounds write: work-item 127 writes 4 bytes at out[1024], but out has 1024 elements",
        "host.h:...the host allocated it",
    ],
    "into-neighbour": ["out-of-bounds read: work-item 5 reads 4 bytes at out[1100]"],
    "before-local": ["out-of-bounds read: work-item 0 reads 4 bytes at second[-1]...256 bytes of local"],
    "past-private": ["out-of-bounds read: work-item 7 reads 4 bytes at grid[2][1]...24 bytes of private"],
    "some-lanes-skip": [
        "barrier divergence: only work-items 0-19 of the 64 in work-group 0",
        "work-items 20-31 are on another path",
        "work-items 32-63 have finished",
    ],
    "some-have-left": ["barrier divergence: only work-items 0-31", "32-63 have finished"],
    "uneven-loop": ["barrier divergence: only work-items 32-63", "0-31 are at another barrier"],
    "part-of-sub-group": ["barrier divergence: only work-items 0, 4, 8, 12 reached"],
    "race-in-lockstep": ["data race: work-item 0 reads scratch[1] in local", "1 wrote it", "one sub-group"],
    "race-across-sub-groups": ["data race: work-item 32 writes scratch[32]", "0 read it", "one work-group"],
    "race-across-groups": ["data race: work-item 64 writes out[0]", "0 wrote it", "different work-groups"],
    "lost-update": ["data race: work-item 0 writes out[0]", "read it"],
    "race-on-a-byte": ["data race: work-item 9 writes bytes[8]", "work-item 8 wrote it"],
    "wrong-fence": ["data race: work-item 0 reads out[32]", "does not fence this memory"],
    "narrow-atomic": ["data race: work-item 64 atomically updates out[0]", "scope does not include both"],
    "reset-without-barrier": ["data race: work-item 1 atomically updates scratch[0]", "0 wrote it"],
    "relaxed-flag": ["data race: work-item 64 reads out[1]"],
    "written-after-release": ["data race: work-item 64 reads out[1]"],
    "narrow-fence": ["data race: work-item 64 reads out[1]"],
    "unset-variable": ["uninitialized value: work-item 3 branches on it", "from private memory"],
    "unset-index": ["uninitialized value: work-item 3 uses it in an address", "from local memory"],
    "unset-sum": ["uninitialized value: work-item 0 stores it", "from global memory"],
    "unset-counter": ["uninitialized value: work-item 0 stores it"],
    "beyond-host": ["uninitialized value: work-item 100 stores it"],
    "unset-member": ["uninitialized value: work-item 0 stores it"],
    "unset-component": ["uninitialized value: work-item 0 stores it"],
    "unset-in-reduction": ["uninitialized value: work-item 0 stores it", "from local memory"],
    "unset-through-shuffle": ["uninitialized value: work-item 0 stores it", "from local memory"],
    "root-of-negative": ["NaN: work-item 21 computes sqrt(-4) = NaN"],
    "divide-by-zero": ["infinity: work-item 70 computes 3 / 0 = inf"],
}
SYCL_FINDINGS = {
    "past-accessor": [
        "out-of-bounds write: work-item 127 writes 4 bytes at cells[128], but cells has 128 elements",
        ":@{submit}:...the buffer was allocated for the command submitted here",
    ],
    "past-tile": ["out-of-bounds write: work-item 9 writes 4 bytes at tile[69], but tile has 64 elements"],
    "use-after-free": [
        "use after free: work-item 0 reads 4 bytes at freed[2]",
        ":@{malloc}:...the host allocated it",
        ":@{free}:...the host freed it",
    ],
    "one-barrier": ["barrier divergence", ":@{other-barrier}:...32-63 are at another barrier"],
    "narrow-atomic": ["data race: work-item 64 atomically updates out[0]"],
    "wrong-fence": ["data race: work-item 0 reads out[32]", ":@{publish}:...work-item 32 wrote it"],
    "unset-device": ["uninitialized value: work-item 100 stores it"],
    "unset-shared": ["uninitialized value: work-item 127 branches on it"],
    "unset-member": ["uninitialized value: work-item...stores it"],
    "unset-field": ["uninitialized value: work-item...branches on it"],
    "logarithm": ["NaN: work-item 0 computes log(-1)", "infinity: work-item 1 computes log(0) = -inf"],
}


def run_checked(*command, flags=(), cwd=None, **variables):
    return subprocess.run(
        [str(word) for word in (LANEDB, "--check", *flags, *command)],
        env={**os.environ, **variables},
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )


def assert_passes(result):
    assert (result.returncode, result.stderr.splitlines()[-1]) == (0, "lanedb: no findings"), result.stderr


def findings_by_marker(result, source):
    """Each finding's text with its notes. One on a line with no marker goes by its place."""
    names = {str(line): name for name, line in markers(PROGRAMS / source).items()}
    found = {}
    for text in re.split(r"^(?=.*: error: )", result.stderr, flags=re.M)[1:]:
        place = text.split(": error: ")[0]
        name = names.get((place + ":").split(":")[1], place)
        found[name] = found.get(name, "") + text
    return found


def assert_finds(result, source, expected):
    lines = markers(PROGRAMS / source)
    found = findings_by_marker(result, source)
    assert (result.returncode, result.stdout, sorted(found)) == (1, "done\n", sorted(expected)), result.stderr
    for name, texts in expected.items():
        check(found[name], *(re.sub(r"@{(.*?)}", lambda match: str(lines[match[1]]), text) for text in texts))


def test_opencl_bugs_are_found():
    result = run_checked(build(BUGGY), UNOPTIMISED, flags=WITH_NAN)
    assert_finds(result, BUGGY, OPENCL_FINDINGS)
    line = markers(PROGRAMS / BUGGY)["beyond-host"]
    check(result.stderr, f":{line}: note: this uninitialized value happened 28 times", "lanedb: 30 findings")


def test_sycl_bugs_are_found():
    assert_finds(run_checked(build(SYCL), "buggy", flags=WITH_NAN), SYCL, SYCL_FINDINGS)


@pytest.mark.slow
def test_bugs_are_found_in_optimised_sycl():
    # The optimiser removes the unset members, and most variables.
    kept = {name: [texts[0].split(":")[0]] for name, texts in SYCL_FINDINGS.items()}
    del kept["unset-member"], kept["unset-field"]
    assert_finds(run_checked(build(SYCL, ["-O2"]), "buggy", flags=WITH_NAN), SYCL, kept)


def test_work_items_are_named_in_two_dimensions():
    expected = {
        "column": ["data race: work-item {0, 1, 0} (SYCL id {1, 0}) writes out[0]"],
        "grid-barrier": ["only work-items {0-5,0}, {0-5,1}, {0-5,2}, {0-5,3} of the 32"],
    }
    assert_finds(run_checked(build(SYCL), "grid"), SYCL, expected)


def test_kernels_without_debug_information_are_named():
    result = run_checked(build(BUGGY), "-cl-std=CL3.0", "past_buffer", "race_in_lockstep", "unset_sum")
    check(
        result.stderr,
        "past_buffer: error: out-of-bounds write: work-item 127 writes 4 bytes at offset 4096 in a buffer of",
        "race_in_lockstep: error: data race",
        "unset_sum: error: uninitialized value",
    )
    assert result.returncode == 1


@pytest.mark.parametrize(
    ("options", "width"),
    [(UNOPTIMISED, 16), ("-g -O2 -cl-std=CL3.0", 8), ("-g -cl-opt-disable", 32), ("", 16)],
)
def test_sound_opencl_passes(options, width):
    flags = (*WITH_NAN, "-ex", f"set vgpu simd-width {width}")
    assert_passes(run_checked(build(SOUND), options, flags=flags))


@pytest.mark.parametrize(
    ("source", "flags", "arguments"),
    [
        (SYCL, [], ["sound"]),
        pytest.param(SYCL, ["-O2"], ["sound"], marks=pytest.mark.slow),
        ("sycl/features.cpp", [], []),
        ("sycl/features.cpp", ["-O2"], []),
        ("sycl/transform.cpp", [], ["gpu"]),
        ("sycl/reduce.cpp", [], ["gpu"]),
    ],
)
def test_sound_sycl_passes(source, flags, arguments):
    assert_passes(run_checked(build(source, flags), *arguments))


@pytest.mark.parametrize("options", ["-g", ""])
def test_built_in_functions_pass(options):
    source = PROGRAMS / "driver/builtins.cl"
    assert_passes(run_checked(build("driver/run_kernels.c"), source, f"-cl-std=CL3.0 {options}", 32, 32, 1))


def test_dpnp_passes_and_a_numba_kernel_does_not():
    source = "checks/dpex_kernels.py"
    result = run_checked(toolchain("dpex") / "bin/python", PROGRAMS / source)
    expected = {"halve": ["data race: work-item 1 writes", "work-item 0 wrote it"]}
    assert_finds(result, source, expected)


# These really launch more work-items, or move more elements, than their buffers hold.
OVERRUNS = re.compile(r"vload.*-(private|local)|bswap|clz-optimizations|constant-load|pyrit-wpa-psk")


def piglit_programs():
    paths = [*PIGLIT.glob("tests/cl/program/execute/**/*"), *PIGLIT.glob("generated_tests/cl/**/*")]
    paths = sorted(path for path in paths if path.suffix in (".cl", ".program_test"))
    return [
        pytest.param(path, id=path.name, marks=[pytest.mark.slow] if number % 120 else [])
        for number, path in enumerate(paths)
    ]


@pytest.mark.parametrize("path", piglit_programs())
def test_piglit_passes(path):
    result = run_checked(PIGLIT / "bin/cl-program-tester", path, cwd=PIGLIT, PIGLIT_SOURCE_DIR=str(PIGLIT))
    assert "PIGLIT: " in result.stdout
    titles = set(re.findall(r": error: ([\w -]+): (?:work-item|only|invalid)", result.stderr))
    allowed = {"out-of-bounds read", "out-of-bounds write"} if OVERRUNS.fullmatch(path.stem) else set()
    assert titles <= allowed, result.stderr


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [(["none"], "no kernel ran on the virtual GPU"), (["crash"], "the program was ended by SIGSEGV at ")],
)
def test_an_unchecked_program_does_not_pass(arguments, problem, tmp_path):
    result = run_checked(build(SYCL), *arguments, flags=("--report", tmp_path / "out.sarif"))
    assert (result.returncode, f"lanedb: error: {problem}" in result.stderr) == (2, True), result.stderr
    (invocation,) = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["invocations"]
    assert not invocation["executionSuccessful"]
    assert problem in invocation["toolExecutionNotifications"][0]["message"]["text"]


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (["/no/such/program"], "No such file"),
        (["--report", "/no/such/folder/out.sarif", "true"], "cannot write /no/such/folder/out.sarif"),
        (["false"], "the program exited with status 1"),
    ],
)
def test_bad_requests_do_not_pass(command, complaint):
    result = run_checked(*command)
    assert (result.returncode, complaint in result.stderr) == (2, True), result.stderr


def test_a_race_check_that_forgets_says_so():
    result = run_checked(build("checks/many_releases.c"), "-cl-std=CL2.0")
    assert_passes(result)
    assert result.stderr.count("warning: The race check ran out of room") == 1


def test_the_report_is_sarif(tmp_path):
    report = tmp_path / "out.sarif"
    run_checked(build(BUGGY), UNOPTIMISED, "race_in_lockstep", flags=("--report", report), cwd=PROGRAMS)
    log = json.loads(report.read_text())
    (run,) = log["runs"]
    (result,) = run["results"]
    line = markers(PROGRAMS / BUGGY)["race-in-lockstep"]
    place = result["locations"][0]["physicalLocation"]
    assert (log["version"], run["tool"]["driver"]["name"]) == ("2.1.0", "lanedb")
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "data-race"
    assert place["artifactLocation"] == {"uri": BUGGY, "uriBaseId": "SRCROOT"}
    assert run["originalUriBaseIds"]["SRCROOT"]["uri"] == PROGRAMS.as_uri() + "/"
    assert (place["region"]["startLine"], result["occurrenceCount"]) == (line, 128)
    assert result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == line - 1
