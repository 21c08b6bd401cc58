"""The manual against the product."""

import re
import shlex
from dataclasses import fields
from pathlib import Path

import pytest

from engine.decoding.options import NUMBERS
from engine.settings import Training
from engine.tasks import TASKS
from tests.support.commands import seqdeck
from tests.support.toy import toy_file
from tui.chat.commands import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if "```console" in text])
def test_the_commands_on_a_page_run_and_print_what_it_shows(page):
    Path(toy_file("tag")).rename("tagged.txt")
    for block in re.findall(r"```console\n(.*?)```", PAGES[page], re.DOTALL):
        for command, shown in re.findall(r"\$ seqdeck (.*)\n((?:[^$].*\n)*)", block):
            shorter = re.sub(r"--steps (\d)00", r"--steps \1", command)
            result = seqdeck(*shlex.split(shorter))
            assert result.status == 0, result.err
            assert shown in ("", result.out)


def test_the_tables_name_everything_in_the_registries():
    for page, names in {
        "chat.md": COMMANDS,
        "search.md": NUMBERS,
        "training.md": [field.name for field in fields(Training)],
        "data.md": [corpus.name for task in TASKS.values() for corpus in task.corpora],
    }.items():
        assert [name for name in names if f"`{name}" not in PAGES[page]] == []
    for task in TASKS.values():
        assert all(f"| {task.name} `{one.name}` |" in PAGES["presets.md"] for one in task.presets if one.name != "tiny")


def test_every_link_leads_somewhere():
    for name, text in PAGES.items():
        for target in re.findall(r"\]\(([\w./-]+)[#)]", text):
            assert (ROOT / ("" if name == "README.md" else "docs") / target).exists(), (name, target)
