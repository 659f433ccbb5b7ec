"""Drive the adapter with dap-python, and check each message against the protocol's types from dap-types."""

import contextlib
import json
import os
import select
import subprocess

from harness.clients import client_module
from harness.toolchains import LANEDB

dap = client_module("dap")
pydantic = client_module("pydantic")
types = client_module("dap_types")


def check(message):
    if message["type"] == "event":
        name = message["event"][0].upper() + message["event"][1:] + "Event"
    elif message["success"]:
        name = message["command"][0].upper() + message["command"][1:] + "Response"
    else:
        name = "ErrorResponse"
    getattr(types, name).model_validate(message, strict=True)


class DapClient:
    def __init__(self):
        command = [LANEDB, "-nx", "--interpreter=dap"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.client = dap.Client("lanedb")
        self.input = b""
        self.seen = []
        self.capabilities = self.response(1)["body"]
        self.event("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            assert self.process.wait(60) == 0
        finally:
            self.process.kill()

    def write(self, data):
        while data:
            data = data[self.process.stdin.write(data) :]

    def read_message(self):
        while True:
            header, blank, rest = self.input.partition(b"\r\n\r\n")
            if blank and len(rest) >= (size := int(header.removeprefix(b"Content-Length: "))):
                self.input = rest[size:]
                return header + blank + rest[:size], json.loads(rest[:size])
            assert select.select([self.process.stdout], [], [], 120)[0], self.seen[-5:]
            chunk = os.read(self.process.stdout.fileno(), 65536)
            assert chunk, self.seen[-5:]
            self.input += chunk

    def wait_for(self, matches):
        self.write(bytes(self.client.send()))
        while True:
            raw, message = self.read_message()
            self.seen.append(message)
            assert message["seq"] == len(self.seen)
            check(message)
            # dap-python never saw the broken requests. Its own models refuse some valid messages, such as any
            # response to `launch`, so they are not the judge.
            if message.get("success", True):
                with contextlib.suppress(pydantic.ValidationError):
                    list(self.client.receive(raw))
            if matches(message):
                return message

    def response(self, number):
        return self.wait_for(lambda message: message.get("request_seq") == number)

    def event(self, name):
        return self.wait_for(lambda message: message.get("event") == name)["body"]

    def do(self, command, **arguments):
        response = self.response(self.client.send_request(command, arguments))
        assert response["success"], response
        return response["body"]

    def error(self, command, **arguments):
        response = self.response(self.client.send_request(command, arguments))
        assert not response["success"], response
        return response["message"]

    def move(self, command, **arguments):
        self.do(command, **arguments)
        return self.event("stopped")

    def break_at(self, source, *breakpoints):
        return self.do("setBreakpoints", source={"path": str(source)}, breakpoints=breakpoints)["breakpoints"]

    def top(self, thread=1):
        return self.do("stackTrace", threadId=thread, levels=1)["stackFrames"][0]

    def scope(self, name, thread=1):
        scopes = self.do("scopes", frameId=self.top(thread)["id"])["scopes"]
        return next(scope for scope in scopes if scope["name"] == name)

    def children(self, parent, **page):
        found = self.do("variables", variablesReference=parent["variablesReference"], **page)["variables"]
        return {variable["name"]: variable for variable in found}

    def value(self, expression, context="watch", thread=1):
        return self.do("evaluate", expression=expression, context=context, frameId=self.top(thread)["id"])[
            "result"
        ]

    def events(self, name):
        return [message["body"] for message in self.seen if message.get("event") == name]

    def output(self, category):
        return "".join(body["output"] for body in self.events("output") if body["category"] == category)
