"""The installed command on a pseudo-terminal, with the screen that a person would see."""

import os
import signal
import time

import pexpect
import pyte

from tests.support.commands import SEQDECK

F1, F2, F3, F4, F5 = "\x1bOP", "\x1bOQ", "\x1bOR", "\x1bOS", "\x1b[15~"
UP, DOWN, RIGHT, LEFT = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
CTRL_C, CTRL_D, CTRL_Q, CTRL_S = "\x03", "\x04", "\x11", "\x13"


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def _hear_ctrl_c():
    """Tests that a script started in the background would hand on their deafness to it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Terminal:
    def __init__(self, *words, size=(80, 24), env=None):
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self.received = b""
        environment = os.environ | {"TERM": "xterm-256color"} | (env or {})
        self.process = pexpect.spawn(
            SEQDECK, list(map(str, words)), dimensions=size[::-1], env=environment, preexec_fn=_hear_ctrl_c
        )
        self.process.delaybeforesend = None
        self._screen.write_process_input = self.process.send  # it answers when asked where the cursor is

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.close(force=True)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display)

    def receive(self, seconds):
        try:
            return self.process.read_nonblocking(1 << 16, seconds)
        except pexpect.TIMEOUT:
            return b""

    def read(self, seconds=0.05):
        """Take in what comes within that time, and return it."""
        new = self.receive(seconds)
        self.received += new
        self._stream.feed(new)
        return new

    def press(self, keys):
        self.process.send(keys.encode())

    def see(self, *texts, patience=60):
        deadline = time.monotonic() + patience
        while not all(text in self.text for text in texts):
            assert time.monotonic() < deadline, f"{texts} never showed:\n{self.text}"
            try:
                self.read()
            except pexpect.EOF:
                raise AssertionError(f"It ended before {texts} showed:\n{self.text}") from None
        return self.text

    def resize(self, columns, lines):
        self._screen.resize(lines, columns)
        self.process.setwinsize(lines, columns)

    def status(self):
        """Read to the end, and return the exit status."""
        deadline = time.monotonic() + 90
        try:
            while time.monotonic() < deadline:
                self.read()
        except pexpect.EOF:
            assert b"Traceback" not in self.received
            return self.process.wait()
        raise AssertionError(f"It never ended:\n{self.text}")
