"""An installed tree, the packages and a fresh clone each debug a kernel, with nothing from this checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pexpect
import pytest
from harness.terminal import COMMAND_SECONDS
from harness.toolchains import BUILD, LANEDB, ROOT, build
from harness.transcript import check

LIST_FILES = """
import sys
for process in ("self", gdb.inferiors()[0].pid):
    for line in open(f"/proc/{process}/maps"):
        print("uses", process == "self", line[line.find("/"):].strip())
for module in list(sys.modules.values()):
    print("uses True", getattr(module, "__file__", ""))
"""
EVERY_LINUX_HAS = re.compile(r"(ld-linux-x86-64|lib(c|m|gcc_s|stdc\+\+))\.so")


def run(*words, check=True, timeout=COMMAND_SECONDS, **options):
    result = subprocess.run(
        list(map(str, words)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        **options,
    )
    assert result.returncode == 0 or not check, result.stdout
    return result.stdout


def install(destination, prefix="/opt/first", source=BUILD):
    run("cmake", "--install", source, "--prefix", prefix, env={**os.environ, "DESTDIR": str(destination)})
    return destination / prefix.lstrip("/")


def play_example(debugger, tree, scratch):
    work = scratch / "work"
    work.mkdir(exist_ok=True)
    shutil.copy(next(tree.rglob("examples/blur.cl")), work)
    shutil.copy(build(ROOT / "examples/blur.c"), work)
    (work / "files.py").write_text(LIST_FILES)
    commands = ["set breakpoint pending on", "break blur.cl:11 workitem 30", "run blur.cl gpu"]
    commands += ["python print('right is', gdb.parse_and_eval('right'))", "source files.py"]
    commands += ["set variable right = 31", "continue"]
    words = [word for command in commands for word in ("-ex", command)]
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(work), "OCL_ICD_VENDORS": str(work)}
    return run(debugger, "-batch", *words, "./blur", cwd=work, env=environment, check=False)


def debug_kernel(debugger, tree, scratch):
    """Returns the files that the debugger had in use."""
    output = play_example(debugger, tree, scratch)
    check(output, "hit Breakpoint 1, with SIMD lane 14", "right is 30", "All samples are right.")
    used = {
        (side == "True", Path(path).resolve())
        for side, path in re.findall(r"^uses (\w+) (/.*)", output, re.M)
    }
    paths = {path for _, path in used}
    assert not [path for path in paths if path.is_relative_to(ROOT) or path.is_relative_to(BUILD.resolve())]
    for name in ("bin/lanedb", "liblanedb-vgpu.so", "liblanedb-python.so", "gdb/__init__.py"):
        assert [path.is_relative_to(tree) for path in paths if path.match(name)] == [True], name
    return {path for is_debuggers, path in used if is_debuggers}


def test_an_installed_tree_works_moved_and_through_a_link(tmp_path):
    tree = install(tmp_path / "staged").rename(tmp_path / "moved to a naïve place")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/lanedb").symlink_to(tree / "bin/lanedb")
    debug_kernel(tmp_path / "bin/lanedb", tree, tmp_path)
    check(
        run(tmp_path / "bin/lanedb", "--doctor", env={"PATH": ""}), f"Virtual GPU {tree}", "ok OpenCL driver"
    )
    assert os.readlink(tree / "bin/lanedb-gdb") == "lanedb"
    assert "GNU gdb" in run(tree / "bin/lanedb-gdb", "--version")
    assert os.access(tree / "share/lanedb/editors/vscode/lanedb-dap", os.X_OK)
    assert (tree / "share/doc/lanedb/docs/install.md").exists()

    # It has nothing to fall back on.
    for library in tree.rglob("liblanedb-*.so"):
        library.unlink()
    check(
        play_example(tree / "bin/lanedb", tree, tmp_path),
        "Python scripting is not available",
        "! hit Breakpoint",
    )


def run_with_bare_linux(tree, scratch, *arguments):
    """In a root that has a shell, the C and C++ libraries, and the tree."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
        pytest.skip("the last step needs mount namespaces")
    root = scratch / "root"
    libraries = re.findall(r"/\S+", run("ldd", LANEDB))
    for path in ["/bin/sh", *(path for path in libraries if EVERY_LINUX_HAS.search(path))]:
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    for name in ("proc", "dev", "tmp"):
        (root / name).mkdir()
    tree.rename(root / "lanedb")
    enter = 'mount --rbind /proc proc && mount --rbind /dev dev && exec chroot . /lanedb/bin/lanedb "$@"'
    return run(
        "unshare", "-rm", "sh", "-c", enter, "sh", *arguments, cwd=root, env={"PATH": "/usr/sbin:/usr/bin"}
    )


def make_packages(folder):
    run(ROOT / "scripts/package", BUILD, folder, timeout=600)
    version = run(LANEDB, "--version").split()[1]
    return folder / f"lanedb_{version}_amd64.deb", folder / f"lanedb-{version}-linux-x86_64.tar.gz"


def test_the_packages_work(tmp_path):
    deb, tarball = make_packages(tmp_path / "the packages")

    run("dpkg-deb", "--extract", deb, tmp_path / "deb")
    debug_kernel(tmp_path / "deb/usr/bin/lanedb", tmp_path / "deb", tmp_path)
    check(run("dpkg-deb", "--field", deb, "Depends"), "libc6", "libdw1", "python3:any")
    check(run("dpkg-deb", "--field", deb, "Recommends"), "clang-15", "llvm-spirv-15")

    assert tarball.stat().st_size < 50e6
    run("tar", "-C", tmp_path, "-xf", tarball)
    tree = tmp_path / tarball.name.removesuffix(".tar.gz")
    used = debug_kernel(tree / "bin/lanedb", tree, tmp_path)
    assert next(path for path in used if path.name.startswith("libdw")).is_relative_to(tree)
    python = "python import json, sys; print(json.dumps([sys.prefix, int(gdb.parse_and_eval('$pc')) > 0]))"
    output = run_with_bare_linux(
        tree, tmp_path, "-batch", "-ex", "starti", "-ex", python, "-ex", "continue", "/bin/sh"
    )
    check(output, 'lanedb/python", true]', "exited normally")


@pytest.mark.slow
def test_lintian_finds_no_error(tmp_path):
    run("lintian", "--allow-root", "--fail-on", "error", make_packages(tmp_path)[0], timeout=600)


@pytest.mark.slow
def test_a_clone_builds_and_installs_with_another_libdir(tmp_path):
    clone = tmp_path / "a clone"
    run("git", "clone", "--quiet", f"file://{ROOT}", clone)
    run(clone / "scripts/build", "-DCMAKE_INSTALL_LIBDIR=lib64/deeper", timeout=7200)
    debug_kernel(clone / "build/bin/lanedb", clone, tmp_path)
    tree = install(tmp_path / "staged", source=clone / "build")
    shutil.rmtree(clone)
    assert (tree / "lib64/deeper/lanedb/liblanedb-vgpu.so").exists()
    debug_kernel(tree / "bin/lanedb", tree, tmp_path)


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed")) / "share"


@pytest.fixture(scope="module")
def flags():
    rows = re.findall(r"^  (-[\w-]+(?:, -[\w-]+)*)", run(LANEDB, "--help"), re.M)
    names = {name for row in rows for name in row.split(", ")}
    assert {"--args", "-ex", "--doctor"} < names
    return names


@pytest.fixture
def files(tmp_path):
    (tmp_path / "a folder").mkdir()
    (tmp_path / "a script").touch()
    return tmp_path


def test_the_man_page_has_every_flag(share, flags):
    for name in ("lanedb", "lanedb-gdb"):
        page = run("man", "--warnings", "-M", share / "man", name, env={**os.environ, "LC_ALL": "C"})
        assert "warning" not in page
        assert flags <= set(re.findall(r"-[\w-]+", page))


def test_bash_completes(share, flags, files):
    def complete(*words):
        script = (
            'source "$0"; COMP_WORDS=(lanedb "$@"); COMP_CWORD=$#; _lanedb; printf "%s\\n" "${COMPREPLY[@]}"'
        )
        output = run("bash", "-c", script, share / "bash-completion/completions/lanedb", *words, cwd=files)
        return set(filter(None, output.splitlines()))

    assert complete("-") == flags
    assert complete("-x", "a") == {"a folder", "a script"}
    assert complete("-cd", "") == {"a folder"}
    assert complete("--interpreter", "=", "d") == {"dap"}
    assert str(os.getpid()) in complete("-p", "")
    assert complete("-ex", "--args", "--doc") == {"--doctor"}
    assert (
        complete("-ex", "")
        == complete("--args", "app", "--doc")
        == complete("--check", "app", "--doc")
        == set()
    )


def test_fish_completes(share, flags, files):
    def complete(line):
        script = "source $argv[1]; complete -C $argv[2]"
        path = share / "fish/vendor_completions.d/lanedb.fish"
        output = run(
            "fish", "--no-config", "-c", script, path, line, cwd=files, env={**os.environ, "HOME": str(share)}
        )
        return {row.split("\t")[0] for row in output.splitlines()}

    assert complete("lanedb -") == flags
    assert complete("lanedb-gdb --interpreter d") == {"dap"}
    assert complete("lanedb --args app --doc") == set()


def test_zsh_completes(share, files):
    shell = pexpect.spawn(
        "zsh",
        ["-f"],
        cwd=files,
        encoding="utf-8",
        timeout=COMMAND_SECONDS,
        env={**os.environ, "TERM": "xterm"},
    )
    try:
        shell.sendline(f"fpath=({share}/zsh/site-functions $fpath); autoload compinit; compinit -uD")
        shell.sendline('lanedb() { print -r -- "<${(j:|:)@}>" }')
        for typed, expected in [
            ("--doct", "--doctor"),
            ("--interpreter=d", "--interpreter=dap"),
            ("-x a\\ s", "-x|a script"),
            ("--args cat a\\ s", "--args|cat|a script"),
        ]:
            shell.sendline(f"lanedb {typed}\t")
            shell.expect_exact(f"<{expected}>")
    finally:
        shell.close(force=True)
