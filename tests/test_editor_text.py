"""Untidy and oversized text, on its way into and out of MI and DAP."""

import codecs
import os
import re
import shutil
import subprocess

import pytest
from harness.dap import DapClient
from harness.toolchains import LANEDB, PROGRAMS, build, markers

SOURCE = PROGRAMS / "editors/odd_text.c"
END = markers(SOURCE)["end"]
ODD = b'"\\\n\033\377' + "é".encode()


def run_mi(script, *arguments):
    command = [LANEDB, "-nx", "-q", "-i=mi", *arguments]
    return subprocess.run(command, input=script, capture_output=True, timeout=120, check=True).stdout


def strings(output, before):
    """The bytes that the C strings after `before` stand for."""
    return [codecs.escape_decode(text)[0] for text in re.findall(before + rb'"((?:[^"\\]|\\.)*)"', output)]


@pytest.fixture(scope="module")
def odd_source(tmp_path_factory):
    """A copy of the program whose folder's name is not UTF-8."""
    folder = tmp_path_factory.mktemp("odd") / os.fsdecode(b'a "caf\xe9"')
    folder.mkdir()
    shutil.copy(SOURCE, folder)
    subprocess.run(["gcc", "-g", SOURCE.name, "-o", "../program"], cwd=folder, check=True)
    return folder / SOURCE.name


def test_mi_escapes_the_programs_text(odd_source):
    script = b"-break-insert %d\n-exec-run\n-thread-info\n-data-evaluate-expression odd\n" % END
    output = run_mi(script, odd_source.parent.parent / "program")
    assert re.fullmatch(rb"[ -~\n]*", output)
    assert b"".join(strings(output, rb"(?m)^@")) == ODD
    assert strings(output, b",name=")[0].endswith(b"\xc3\xa9")
    assert set(strings(output, b"fullname=")) == {bytes(odd_source)}
    assert strings(output, rb"\^done,value=")[0].endswith(r'"\"\\\n\033\377é"'.encode())


def test_dap_escapes_the_programs_text(odd_source):
    with DapClient() as client:
        client.do("launch", program=str(odd_source.parent.parent / "program"))
        client.break_at(SOURCE.name, {"line": END})
        client.move("configurationDone")
        assert client.output("stdout") == ODD.decode(errors="replace")
        assert "é" in client.do("threads")["threads"][0]["name"]
        assert client.value("odd").endswith(r'"\"\\\n\033\377é"')
        # JSON cannot hold the path, so the text comes by its number.
        source = client.top()["source"]
        assert "path" not in source
        text = client.do("source", source=source, sourceReference=source["sourceReference"])["content"]
        assert text == SOURCE.read_text()


def test_mi_reads_windows_text_as_any_other():
    script = b'1-break-insert main\n2define two\nprint 2\nend\n3two\n4-data-evaluate-expression "1 + 2"\n'
    clean = run_mi(script, build(SOURCE))
    assert b'4^done,value="3"' in clean
    assert run_mi(codecs.BOM_UTF8 + script.replace(b"\n", b"\r\n"), build(SOURCE)) == clean


def test_mi_names_its_limits():
    long = b"2-data-evaluate-expression " + b"1+" * 1200 + b"1\n"
    assert b'2^error,msg="Expression is nested more than 1000 deep (max-expression-depth)."' in run_mi(long)
    assert b'2^done,value="1201"' in run_mi(b"-gdb-set max-expression-depth 2000\n" + long)
    output = run_mi(b"1-" + b"x" * 9_000_000 + b"\n2-list-features " + b"--all " * 200_000 + b"\n")
    assert b'1^error,msg="The message is longer than 8388608 bytes (max-message-size)."' in output
    assert b"2^done,features" in output


def test_dap_names_its_limits():
    def refusal(body):
        client.write(codecs.BOM_UTF8 + b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        return client.response(0)["message"]

    with DapClient() as client:
        assert refusal(b"[" * 101) == "The message is nested more than 100 deep (max-message-depth)."
        assert client.do("evaluate", expression='sizeof "\\"' + "[" * 200 + '"')["result"] == "202"
        client.do("evaluate", expression="set max-message-size 2000", context="repl")
        assert refusal(b" " * 2001) == "The message is longer than 2000 bytes (max-message-size)."
        assert client.do("evaluate", expression="1 + 2")["result"] == "3"
