"""The manual against the product."""

import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from seqdeck.engine.config.settings import Training
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle
from tests.support.commands import seqdeck
from tests.support.models import ask, exact
from tests.support.toy import toy_file
from tests.tools.tables import TABLES, with_fresh_tables

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def _with_marks(page):
    return pytest.param(page, marks=[pytest.mark.corpora] * bool(re.search(r"\$ seqdeck .*--corpus", PAGES[page])))


@pytest.mark.parametrize("page", [_with_marks(name) for name, text in PAGES.items() if "```console" in text])
@pytest.mark.slow
def test_the_commands_on_a_page_run_and_print_what_it_shows(page):
    Path(toy_file("tag")).rename("tagged.txt")
    for kind, block in re.findall(r"```(console|chat)\n(.*?)```", PAGES[page], re.DOTALL):
        if kind == "chat":
            said = seqdeck("repl", stdin=block).out
            assert said and not re.search("^✗", said, re.MULTILINE), said
        for command, shown in re.findall(r"\$ seqdeck (.*)\n((?:[^$].*\n)*)", block):
            shorter = re.sub(r"--steps (\d)0+", r"--steps \1", command)
            result = seqdeck(*shlex.split(shorter))
            assert result.status == 0, result.err
            assert shown in ("", result.out)


def test_a_bundle_translates_without_seqdeck_as_the_manual_shows():
    barred = "import sys; sys.modules |= dict.fromkeys(['seqdeck', 'torch', 'onnx'])\n"
    script = barred + re.search(r"```python\n(.*?)```", PAGES["bundles.md"], re.DOTALL)[1]
    sentence, folder = TASKS["translate"].example, shutil.copytree(Bundle.find("translate").folder, "bundle")
    written = subprocess.check_output([sys.executable, "-c", script, folder, sentence], text=True)
    assert written == ask(exact("translate"), sentence).output + "\n"


def test_the_tables_are_those_of_the_registries():
    assert [name for name, text in PAGES.items() if with_fresh_tables(text) != text] == [], (
        "python -m tests.tools.tables"
    )
    assert all(f"registry: {name} -->" in "".join(PAGES.values()) for name in TABLES)
    assert [one.name for one in fields(Training) if f"`{one.name}" not in PAGES["training.md"]] == []


def test_every_link_leads_somewhere():
    for name, text in PAGES.items():
        for target in re.findall(r"\]\(([\w./-]+)[#)]", text):
            assert (ROOT / ("" if name == "README.md" else "docs") / target).exists(), (name, target)
