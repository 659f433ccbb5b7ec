"""Editing, completion, history, colour, paging and questions, on a capable terminal."""

import os
import signal
import termios

import pexpect
import pytest
from harness.toolchains import LANEDB, PROGRAMS, build

PROMPT = "(lanedb) "
MORE = "--Type <RET> for more, q to quit, c to continue without paging--"
UP = "\x1b[A"


class Screen:
    def __init__(self, home, *arguments, **env):
        environment = {**os.environ, "TERM": "xterm", "HOME": str(home), "NO_COLOR": "", **env}
        words = ["-q", *map(str, arguments), str(build(PROGRAMS / "cli/tour.c"))]
        self.process = pexpect.spawn(
            str(LANEDB), words, env=environment, dimensions=(24, 200), encoding="utf-8", timeout=60
        )
        self.process.delaybeforesend = None
        self.process.ptyproc.delayafterclose = 0
        self.process.expect_exact(PROMPT)

    def type(self, keys, *awaited):
        """Send keys, wait for each text in turn, and return what came before the last."""
        self.process.send(keys)
        for text in awaited:
            self.process.expect_exact(text)
        return self.process.before

    def end(self):
        self.process.expect(pexpect.EOF)
        return self.process.wait()


@pytest.fixture
def start(tmp_path):
    screens = []

    def start_screen(*arguments, **env):
        screens.append(Screen(tmp_path, *arguments, **env))
        return screens[-1]

    yield start_screen
    for screen in screens:
        screen.process.close(force=True)


def test_tab_completes_commands_symbols_and_members(start):
    screen = start()
    screen.type("wha\tbo\t\x7f.corn\t\n", "type = struct point [2]", PROMPT)
    listed = screen.type("print box.co\t", "corners")
    assert "colour" in listed


def test_tab_completes_file_names(start, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/script").write_text("print 6 * 7\n")
    start().type("source ~/fo\t\t\n", "$1 = 42")


def test_history_is_recalled_searched_and_kept(start, tmp_path):
    (tmp_path / ".lanedbinit").write_text("set history save on\n")
    screen = start()
    screen.type("print 10 + 1\n", "$1 = 11", PROMPT)
    screen.type('print "é"\n', '$2 = "é"', PROMPT)
    screen.type(UP + UP + "\x7f2\n", "$3 = 12", PROMPT)
    screen.type("\x12+ 1\n", "$4 = 11", PROMPT)
    screen.type("\x04")
    assert screen.end() == 0
    start().type(UP + "\n", "$1 = 11")


def test_ctrl_c_drops_a_line_and_stops_a_loop(start):
    screen = start("-ex", "set pagination off")
    screen.type("nonsense", "nonsense")
    screen.type("\x03", "Quit", PROMPT)
    screen.type("while 1\n", ">")
    screen.type("print 6 * 7\n", ">")
    screen.type("end\n", "$100 = 42")
    screen.type("\x03", "Quit", PROMPT)
    screen.type("output 7 * 7\n", "49")


def test_long_output_waits_for_the_reader(start):
    screen = start()
    first_page = screen.type("list 1,47\n", MORE)
    assert ("\n23\t" in first_page, "\n24\t" in first_page) == (True, False)
    assert "24\t" not in screen.type("q\n", "Quit")
    screen.type("", PROMPT)
    screen.type("list 1,47\n", MORE)
    assert MORE not in screen.type("c\n", "47\t")


@pytest.mark.parametrize(
    ("arguments", "env", "has_colour"),
    [((), {}, True), ((), {"NO_COLOR": "1"}, False), (("-ex", "set style enabled off"), {}, False)],
)
def test_colour(start, arguments, env, has_colour):
    output = start(*arguments, **env).type("info line area\n", "and ends at")
    assert ("\x1b[33marea\x1b[m" in output) == has_colour


def test_quitting_with_a_live_program_asks_first(start):
    screen = start("-ex", "break area", "-ex", "run")
    screen.type("quit\n", "will be killed.", "Quit anyway? (y or n) ")
    screen.type("perhaps\n", "Please answer y or n.", "(y or n) ")
    screen.type("n\n", "Not confirmed.", PROMPT)
    screen.type("\x04", "Quit anyway? (y or n) ")
    screen.type("y\n")
    assert screen.end() == 0


def test_editing_survives_being_suspended(start):
    screen = start()
    modes = termios.tcgetattr(screen.process.child_fd)
    screen.process.kill(signal.SIGSTOP)
    os.waitpid(screen.process.pid, os.WUNTRACED)
    modes[3] |= termios.ICANON
    termios.tcsetattr(screen.process.child_fd, termios.TCSANOW, modes)
    screen.process.kill(signal.SIGCONT)
    screen.type("whatis gree\t", "ting")
