"""Running the `seqdeck` command."""

import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from seqdeck.tui.cli import main as cli

SEQDECK = str(Path(sys.executable).with_name("seqdeck"))


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.split("\n")[:-1]

    @property
    def records(self):
        return [json.loads(line) for line in self.lines]


def seqdeck(*words, stdin=b""):
    """In this process, which is quick."""
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    streams = [io.TextIOWrapper(io.BytesIO(content), encoding="utf-8") for content in (stdin, b"", b"")]
    handler = signal.getsignal(signal.SIGTERM)
    named = dict(zip(("stdin", "stdout", "stderr"), streams, strict=True))
    with mock.patch.multiple(sys, argv=["seqdeck", *map(str, words)], **named):
        try:
            cli.main()
        except SystemExit as ended:
            status = ended.code
        finally:
            signal.signal(signal.SIGTERM, handler)
    for stream in streams[1:]:
        stream.flush()
    return Result(status, *(stream.buffer.getvalue().decode() for stream in streams[1:]))


def installed(*words, stdin=b"", env=None, **how):
    """The installed command, in a process of its own."""
    done = subprocess.run(
        [SEQDECK, *map(str, words)], input=stdin, capture_output=True, env=os.environ | (env or {}), timeout=300, **how
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return Result(done.returncode, done.stdout.decode(), done.stderr.decode())
