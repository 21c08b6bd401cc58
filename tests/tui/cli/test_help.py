import subprocess
from pathlib import Path

import pytest

from seqdeck import engine
from seqdeck.tui.cli import main as cli
from tests.support.commands import SEQDECK, installed, seqdeck
from tests.support.training import tiny, train


def offered(line):
    asking = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line)), "_ARGCOMPLETE_IFS": "\n"}
    installed(env=asking | {"_ARGCOMPLETE_STDOUT_FILENAME": "offered"})
    return Path("offered").read_text().split()


def test_a_shell_is_offered_commands_flags_presets_and_runs():
    train(tiny("reverse", "--steps", 1), name="mine")
    assert offered("seqdeck tra") == ["translate", "train"]
    assert offered("seqdeck tag --con") == ["--conllu", "--conll"]
    assert offered("seqdeck train translate --preset a") == ["attention"]
    assert offered("seqdeck eval tag --corpus e") == ["ewt"]
    assert offered("seqdeck resume ") == offered("seqdeck reverse --model m") == ["mine"]


def test_bash_takes_the_completion_script():
    script = f'eval "$({SEQDECK} completion bash)"; complete -p seqdeck'
    assert "_python_argcomplete" in subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout


@pytest.mark.parametrize("command", cli._COMMANDS)
def test_each_help_fits_a_terminal_and_explains_every_flag(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert max(map(len, seqdeck(command, "--help").out.partition("\n\n")[2].splitlines())) <= 80
    assert all(action.help for action in cli._parser(command, [])._actions)


def test_the_version():
    assert seqdeck("--version").out == f"seqdeck {engine.__version__}\n"
