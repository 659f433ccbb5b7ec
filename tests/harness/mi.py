"""Drive a debugger through pygdbmi, waiting for records and never for time."""

import time

from harness.clients import client_module
from harness.toolchains import LANEDB

controller = client_module("pygdbmi.gdbcontroller")


class MiClient:
    def __init__(self, *arguments, debugger=LANEDB, version="mi"):
        words = [debugger, "-nx", "-q", f"--interpreter={version}", *arguments]
        self.gdb = controller.GdbController([str(word) for word in words], 0.001)
        self.seen = []
        self.unread = []
        self.token = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.gdb.exit()

    def wait_for(self, matches):
        deadline = time.monotonic() + 120
        while True:
            while self.unread:
                self.seen.append(self.unread.pop(0))
                assert self.seen[-1]["type"] != "output", f"not an MI record: {self.seen[-1]}"
                if matches(self.seen[-1]):
                    return self.seen[-1]
            assert time.monotonic() < deadline, self.seen[-10:]
            self.unread = self.gdb.get_gdb_response(0.05, raise_error_on_timeout=False)

    def send(self, command):
        """Returns the result record."""
        self.token += 1
        self.gdb.write(f"{self.token}{command}", read_response=False)
        return self.wait_for(lambda record: record["type"] == "result" and record["token"] == self.token)

    def do(self, command):
        result = self.send(command)
        assert result["message"] in ("done", "running"), result
        return result["payload"]

    def error(self, command):
        result = self.send(command)
        assert result["message"] == "error", result
        return result["payload"]["msg"]

    def notice(self, name):
        return self.wait_for(lambda record: record["message"] == name)["payload"]

    def move(self, command):
        assert self.send(command)["message"] == "running", self.seen[-1]
        return self.notice("stopped")

    def value(self, expression, options=""):
        return self.do(f'-data-evaluate-expression {options} "{expression}"')["value"]

    def text(self, kind):
        return "".join(record["payload"] for record in self.seen if record["type"] == kind)

    def notices(self, name):
        return [record["payload"] for record in self.seen if record["message"] == name]
