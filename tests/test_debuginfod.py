"""Downloads, from a server on loopback that each test has to itself."""

import os
import re
import signal
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from harness.toolchains import LANEDB
from harness.transcript import check

SHARED = "#include <stdio.h>\nstruct shape { int width, height; FILE *log; };\n"
LIBRARY = SHARED + "int measure(struct shape *shape) {\n  return shape->width * 2;\n}\n"
IDLE = "int idle(int count) {\n  return count + 1;\n}\n"
MAIN = SHARED + (
    "int measure(struct shape *), idle(int);\n"
    "int main(void) {\n  struct shape box = {21, 3};\n  return measure(&box) + idle(0);\n}\n"
)
ON = "set debuginfod enabled on"


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path))[1]


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """A folder with a stripped program and two libraries, and by URL what has been taken from it."""
    folder = tmp_path_factory.mktemp("shipped")
    parts = {"libshape.so": LIBRARY, "libidle.so": IDLE, "app": MAIN}
    served = {}
    for name, text in parts.items():
        source = folder / f"{name.removesuffix('.so')}.c"
        source.write_text(text)
        flags = ["-shared", "-fPIC"] if name != "app" else [folder / "libshape.so", folder / "libidle.so"]
        run("gcc", "-g", source, *flags, "-o", folder / name)
        served[f"/buildid/{build_id(folder / name)}/source{source}"] = text.encode()
        source.unlink()
    common = folder / "common.debug"
    run("dwz", "-m", common, folder / "app", folder / "libshape.so")
    served[f"/buildid/{build_id(common)}/debuginfo"] = common.read_bytes()
    common.unlink()
    for name in parts:
        url = f"/buildid/{build_id(folder / name)}"
        served[f"{url}/debuginfo"] = (folder / name).read_bytes()
        run("strip", folder / name)
        served[f"{url}/executable"] = (folder / name).read_bytes()
    return folder, served


class Server(ThreadingHTTPServer):
    def __init__(self, files, cache):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.asked = dict(files), []
        self.before_body = lambda: None
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            name: value for name, value in os.environ.items() if not re.search("(?i)^debuginfod|proxy", name)
        } | {"DEBUGINFOD_URLS": self.url, "DEBUGINFOD_CACHE_PATH": str(cache), "DEBUGINFOD_RETRY_LIMIT": "0"}

    def start(self, arguments, *commands):
        words = [word for command in commands for word in ("-ex", command)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            [LANEDB, "-nx", "-batch", *words, *arguments], env=self.environment, text=True, **pipes
        )

    def debug(self, arguments, *commands):
        return self.start(arguments, *commands).communicate(timeout=120)[0]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(unquote(self.path))
        body = self.server.files.get(unquote(self.path), 404)
        if isinstance(body, int):
            return self.send_error(body)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.server.before_body()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(shipped, tmp_path):
    with Server(shipped[1], tmp_path / "cache") as one:
        threading.Thread(target=one.serve_forever, args=[0.01]).start()
        yield one
        one.shutdown()


@pytest.fixture
def app(shipped):
    return shipped[0] / "app"


def test_nothing_is_asked_for_unless_the_user_says_so(server, app):
    output = server.debug([app], "show debuginfod enabled", "show debuginfod urls", "list main", "run")
    check(output, 'currently set to "off"', server.url, "exited with code")
    output = server.debug([app], "set debuginfod enabled ask", "list main", "show debuginfod enabled")
    check(output, server.url, "Enable debuginfod for this session?", "disabled", 'set to "off"')
    assert server.asked == []


def test_debug_files_dwz_files_and_sources(server, app):
    commands = [ON, "break main", "run", "next", "print box.width", "step", "print *shape"]
    seen = [
        "Breakpoint 1, main () at",
        "struct shape box = {21, 3};",
        "$1 = 21",
        "return shape->width * 2;",
        "{width = 21, height = 3",
    ]
    output = server.debug([app], *commands)
    check(output, f"Downloading ... separate debug info for {app}...", "source file", *seen)
    assert len(server.asked) == len(set(server.asked)) == 5
    assert not any(build_id(app.parent / "libidle.so") in path for path in server.asked)
    check(server.debug([app], *commands), "! Downloading", *seen)
    assert len(server.asked) == 5


def test_libraries_on_request(server, app):
    start = ["-iex", ON, "-iex", "set debuginfod verbose 0", app]
    commands = [
        "start",
        "set breakpoint pending on",
        "break libidle.c:2",
        "sharedlibrary idle",
        "break measure",
    ]
    output = server.debug(start, *commands, "continue", "continue")
    check(output, "! Downloading", "pending", "libshape.c, line 4", "measure (shape=", "idle (count=0)")


def test_program_and_libraries_of_a_core(server, app, tmp_path):
    core = tmp_path / "core"
    server.debug([app], "set breakpoint pending on", "break measure", "run", f"gcore {core}")
    elsewhere = ["-iex", f"set sysroot {tmp_path}", "-c", core]
    output = server.debug(elsewhere, ON, "backtrace", "up", "print box.height")
    check(output, "Can't open file", f"executable for {app}", "measure (shape=", "in main () at", "$1 = 3")


def test_failures(server, app):
    wanted = f"/buildid/{build_id(app)}/debuginfo"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        output = server.debug(
            [app], f"set debuginfod urls http://127.0.0.1:{deaf.getsockname()[1]}", ON, "list main", "run"
        )
    check(
        output,
        "Download failed: Connection refused. Continuing without separate debug info",
        "exited with code",
    )
    server.files[wanted] = server.files[f"/buildid/{build_id(app.parent / 'libidle.so')}/debuginfo"]
    check(server.debug([app], ON, "info line idle"), f"is not the debug information of {app}", "! libidle.c")


def test_interrupted_download(server, app):
    has_ended = threading.Event()
    started = []

    def interrupt():
        started[0].send_signal(signal.SIGINT)
        has_ended.wait(120)

    server.before_body = interrupt
    server.handle_error = lambda *_: None
    started.append(server.start([app], ON, "list main", "echo alive\\n"))
    output = started[0].communicate(timeout=60)[0]
    has_ended.set()
    check(output, "Cancelling download of separate debug info", "alive")
    server.before_body = lambda: None
    check(server.debug([app], ON, "list main"), "struct shape box")
