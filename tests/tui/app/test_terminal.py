"""The app on a real terminal."""

import re
import signal

import pytest

from tests.support.terminal import CTRL_Q, F2, F3, F4, F5, RIGHT, Terminal, pasted
from tests.support.toy import toy_file
from tests.support.training import look, until


def app(**how):
    terminal = Terminal("--device", "cpu", **how)
    terminal.see("Try one", "CPU")
    return terminal


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "screen", "COLORTERM": ""}], ids=["no-colour", "16"])
def test_every_view_reads_with_few_colours_or_none(env):
    with app(env=env) as terminal:
        terminal.press(pasted("ab\x1b]0;title\x07c"))
        terminal.see("ab")
        terminal.press("\x15stressed\r")
        terminal.see("desserts  ✓ right")
        terminal.press(F4)
        terminal.see("position 1", "✓ d", "d ▸", "█")
        terminal.press(RIGHT)
        terminal.see("position 2", "e ▸")
        terminal.press(F5)
        terminal.see("There are no runs yet")
        terminal.press(CTRL_Q)
        assert terminal.status() == 0
    assert not re.search(rb"\x1b\[[\d;]*[34]8;[25];", terminal.received)
    assert b"\x1b]0;title" not in terminal.received


@pytest.mark.parametrize("leaving", ["quit", "hang up"])
@pytest.mark.slow
def test_a_run_outlives_the_app_and_the_terminal(leaving):
    with app() as terminal:
        terminal.press(pasted(f"/train reverse --preset tiny --data {toy_file('reverse')} --minutes 5 --name mine"))
        terminal.see("--name mine")
        terminal.press("\r")
        terminal.see("tokens/s")
        terminal.resize(20, 5)
        terminal.read(0.3)
        terminal.resize(80, 24)
        terminal.press(F2)
        terminal.see("mine is training")
        terminal.press(F3)
        terminal.see("mine · reverse tiny", "tokens/s", "Timeline")
        if leaving == "quit":
            terminal.press(CTRL_Q)
            assert terminal.status() == 0
            assert b"mine trains on. Come back with `seqdeck` or `seqdeck watch mine`" in terminal.received
        else:
            terminal.process.ptyproc.fileobj.close()
            until(lambda: not terminal.process.isalive())
    step = look("mine").history.step
    assert until(lambda: look("mine").history.step > step)


def test_the_app_ends_with_its_terminal_though_no_signal_tells_it():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        terminal = Terminal()
    finally:
        signal.signal(signal.SIGHUP, before)
    with terminal:
        terminal.see("Try one")
        terminal.process.ptyproc.fileobj.close()
        until(lambda: not terminal.process.isalive())
        assert terminal.process.exitstatus == 129
