"""A debugger on a pseudo-terminal."""

import os
import re
import select
import signal
import time

import pexpect

from harness.toolchains import LANEDB

PROMPT = re.compile(r"(\((gdb|lanedb)\) |(^|\n) *> ?)$")
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")
COMMAND_SECONDS = 120


class Terminal:
    """Use it in a `with` block, which ends the debugger and so the program."""

    def __init__(self, *arguments, debugger=LANEDB, env=None, cwd=None):
        environment = {**os.environ, "TERM": "dumb", "PYTHONDONTWRITEBYTECODE": "1", **(env or {})}
        words = ["-q", "-nx", *map(str, arguments)]
        self.process = pexpect.spawn(str(debugger), words, env=environment, cwd=cwd, echo=False)
        self.process.delaybeforesend = None
        self.process.ptyproc.delayafterclose = 0
        self.unread = b""
        self.greeting = self.until_prompt()
        for setting in ("confirm off", "height 0", "width 0"):
            self.ask(f"set {setting}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.isalive():
            self.process.kill(signal.SIGKILL)
            self.process.wait()
        self.process.close()

    def _text(self):
        return ESCAPES.sub("", self.unread.decode(errors="replace"))

    def until(self, pattern):
        """Wait until the output since the last prompt matches."""
        deadline = time.monotonic() + COMMAND_SECONDS
        while not re.search(pattern, self._text()):
            ready = select.select([self.process.child_fd], [], [], max(0, deadline - time.monotonic()))[0]
            assert ready, f"no {pattern} in {COMMAND_SECONDS} s, after:\n{self._text()[-2000:]}"
            try:
                self.unread += os.read(self.process.child_fd, 1 << 16)
            except OSError:
                raise AssertionError(f"the debugger ended, after:\n{self._text()[-2000:]}") from None

    def until_prompt(self):
        self.until(PROMPT)
        text, self.unread = PROMPT.sub("", self._text()), b""
        return text

    def send(self, line):
        self.process.send(line + "\n")

    def interrupt(self):
        self.process.sendintr()
        return self.until_prompt()

    def ask(self, command):
        self.send(command)
        return self.until_prompt().removeprefix(command + "\n")
