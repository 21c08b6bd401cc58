import os
import shlex
import sys
from pathlib import Path

import pytest

from seqdeck.workflows.launch import launch
from seqdeck.workflows.train import Request, spec_of
from tests.support.toy import toy_file


@pytest.mark.skipif(os.name == "nt", reason="there every test starts Python through a launcher")
def test_a_run_starts_where_python_is_a_launcher_as_in_a_venv_on_windows(monkeypatch):
    launcher = Path("python").absolute()
    launcher.write_text(f'#!/bin/sh\n{shlex.quote(sys.executable)} "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    run = launch(spec_of(Request(task="reverse", preset="tiny", data=[[toy_file("reverse")]])), "run")
    assert run.is_live
