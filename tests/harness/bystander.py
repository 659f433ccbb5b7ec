"""A program that must come to no harm, and a debugger on pipes that may be ended in any way."""

import contextlib
import os
import re
import select
import subprocess
import threading
from pathlib import Path

from harness.toolchains import LANEDB

SECONDS = 120


class Bystander:
    """Runs a program that answers each line of input with a verdict on itself."""

    def __init__(self, *command, **variables):
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **variables},
            bufsize=0,
        )
        self.pid = self.process.pid
        self.signals = 0
        assert self.read_line() == "intact, 0 signals"
        self.code = self.read_code()
        self.actions = self.read_actions()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with self.process:
            try:
                self.process.stdin.close()
                assert failure or self.process.wait(SECONDS) == 0
            finally:
                self.process.kill()

    def read_line(self):
        assert select.select([self.process.stdout], [], [], SECONDS)[0], "the program does not answer"
        return self.process.stdout.readline().decode().strip() or f"ended with {self.process.wait()}"

    def wait_for_progress(self):
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(b"\n")
        return self.read_line()

    def read_code(self):
        """Every executable mapping by its address, with the bytes of those that come from a file."""
        code = {}
        with open(f"/proc/{self.pid}/mem", "rb", 0) as memory:
            for line in Path(f"/proc/{self.pid}/maps").read_text().splitlines():
                span, access, *_, name = line.split()
                begin, end = (int(each, 16) for each in span.split("-"))
                if "x" in access:
                    code[begin] = os.pread(memory.fileno(), end - begin, begin) if "/" in name else None
        return code

    def read_actions(self):
        return re.findall(r"Sig(?:Cgt|Ign):.*", Path(f"/proc/{self.pid}/status").read_text())

    def check(self, may_keep_pages=False):
        verdict = self.wait_for_progress()
        assert verdict == f"intact, {self.signals} signals", verdict
        code = self.read_code()
        assert all(code[at] == old for at, old in self.code.items() if old), "its code has changed"
        assert may_keep_pages or code.keys() == self.code.keys(), "it has other mappings"
        assert self.read_actions() == self.actions, "it catches other signals"
        status = Path(f"/proc/{self.pid}/status").read_text()
        assert re.search(r"TracerPid:\s+0\n", status) and re.search(r"State:\s+[RSD]", status), status


class PipedDebugger:
    def __init__(self, *arguments, **variables):
        self.process = subprocess.Popen(
            [LANEDB, "-q", "-nx", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, **variables},
            bufsize=0,
        )
        self.output = ""
        self.has_more = True
        self.change = threading.Condition()
        self.wake = os.pipe()
        self.reader = threading.Thread(target=self._read)
        self.reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.close_output()
        self.process.stdin.close()
        self.process.wait()
        for end in self.wake:
            os.close(end)

    def _read(self):
        while self.has_more:
            ready = select.select([self.process.stdout, self.wake[0]], [], [])[0]
            chunk = b"" if self.wake[0] in ready else self.process.stdout.read(1 << 16)
            with self.change:
                self.output = self.output[-(1 << 16) :] + chunk.decode(errors="replace")
                self.has_more = bool(chunk)
                self.change.notify_all()

    def close_output(self):
        os.write(self.wake[1], b"!")
        self.reader.join()
        self.process.stdout.close()

    def send(self, *lines):
        self.process.stdin.write("".join(f"{line}\n" for line in lines).encode())

    def until(self, text):
        with self.change:
            self.change.wait_for(lambda: text in self.output or not self.has_more, SECONDS)
            before, found, rest = self.output.partition(text)
            assert found, f"no {text!r} in:\n{before[-3000:]}"
            self.output = rest
        return before

    def ask(self, *lines):
        self.send(*lines, r"echo <done>\n")
        return self.until("<done>")

    def wait(self):
        return self.process.wait(SECONDS)
