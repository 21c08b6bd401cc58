"""The Train and Runs tabs."""

import re
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from seqdeck.engine.runs.run import Run
from seqdeck.tui.views.usage import Usage
from tests.support.pilot import using
from tests.support.toy import toy_file
from tests.support.training import look, sets, tiny, train
from tests.tui.views import test_run_text


def finished(*validations):
    run = test_run_text.finished(*validations)
    with run.writing(replace(run.spec, created="2025-01-01T00:00:00+00:00")):
        pass


def fill(user, **fields):
    for name, value in fields.items():
        user.app.query_one(f"#{name}").value = value


async def test_a_run_is_started_watched_questioned_stopped_and_resumed():
    async with using() as user:
        await user.enter("tac", "cat")
        await user.enter("/pin", "Pinned")
        await user.press("f3")
        await user.see("Train a model of your own", "seqdeck train reverse --preset default")
        fill(user, preset="tiny", data=toy_file("reverse"), minutes="10", name="mine", set="validations=600")
        await user.press("ctrl+s")
        await user.see("mine · reverse tiny", "tokens/s", " left", "● validation", "exact match", "target", "CPU ")

        await user.pilot.resize_terminal(20, 5)
        await user.pilot.pause(0.2)
        await user.pilot.resize_terminal(80, 24)
        await user.press("v", "l")
        await user.see("learning rate", "loss (log)", "tokens/s")
        await user.press("t")
        await user.see("step 0", gone="loss (log)")
        assert look("mine").history.validations[0].samples[-1]["input"] == "tac"

        while not user.app.query_one("Monitor").run.history.exported:
            await user.pilot.pause(0.1)
        await user.press("enter")
        await user.see("Now talking to mine at step")
        assert re.search(r"mine at step [\d,]+ · CPU", await user.enter("cat", "greedy ·"))
        assert look("mine").history.state == "running"

    async with using(size=(160, 48)) as user:  # the run outlived the app, which finds it again
        await user.press("f3")
        await user.see("mine · reverse tiny", "gradient norm", "learning rate")
        await user.press("s")
        await user.see("mine stopped", "Enter chats")
        await user.press("r")
        await user.see(" left", gone="mine stopped")
        assert look("mine").history.state == "running"


async def test_the_form_says_what_is_wrong():
    async with using() as user:
        await user.press("f3")
        await user.see("Start training")
        fill(user, set="widht=3")
        await user.press("ctrl+s")
        await user.see("Did you mean width?")
        fill(user, set="width=63")
        await user.press("ctrl+s")
        await user.see("Settings    width=63", "heads")
        fill(user, set="", data="[bold]absent[/")
        await user.press("ctrl+s")
        await user.see("There is no file [bold]absent[/")
        assert Run.all() == []


async def test_the_form_completes_a_path_with_a_space_and_keeps_its_values(monkeypatch):
    Path("my data").mkdir()
    for name in ("some words.txt", "valid.txt"):
        Path("my data", name).write_text("cat\ndog\n")
    specs = []
    monkeypatch.setattr(
        "seqdeck.tui.terminal.train_arguments.launch", lambda spec, *_, **__: specs.append(spec) or Run("gone")
    )
    async with using() as user:
        await user.press("f3", "tab", "enter")
        await user.see("▸ default")
        await user.press("escape", "tab", "tab", *"my data/some words.txt", "tab", *"my")
        await user.see("completes: my\\ data/")
        await user.press("right", "v")
        await user.see("completes: my\\ data/valid.txt")
        await user.press("right", "enter")
        await user.see("The run gone has been deleted")
        assert "--data 'some words.txt' --valid valid.txt" in specs[0].command
        await user.press("s", "r", "n")
        await user.see("Own files   my data/some words.txt")


async def test_with_no_runs_it_says_what_to_do():
    async with using() as user:
        await user.press("f5")
        await user.see("Press F3 to train a model")


async def test_runs_are_sorted_filtered_compared_exported_and_deleted():
    train(tiny("reverse", "--steps", 6), name="narrow")
    train(tiny("reverse", "--steps", 6, *sets(width=48)), name="broad")
    train(tiny("tag", "--steps", 3), name="tagger")

    def order(text):
        return re.findall(r"(narrow|broad|tagger) +\w+ tiny +finished", text)

    async with using() as user:
        await user.click("F5 Runs")
        await user.see("narrow", "broad", "tagger")
        await user.press("s")
        assert order(await user.see("run ▴")) == ["broad", "narrow", "tagger"]
        await user.click("narrow ")
        await user.see("▸  narrow")
        await user.press("slash", *"reverse", "enter")
        assert order(await user.see(gone="tagger")) == ["broad", "narrow"]
        await user.press("ctrl+home", "space", "down", "space")
        shown = await user.see("differs", "validation loss by step")
        assert re.search(r"width +48 +32", shown) and "heads" not in shown
        await user.press("a")
        await user.see("by seconds")

        await user.press("e")
        await user.see("Score narrow on these files")
        await user.press(*"reverse.txt", "enter")
        await user.see("exact match", "4 of these 5 inputs")
        await user.press("end")
        await user.see("The worst examples")
        await user.press("escape", "x", "enter")
        await user.see("Esc closes, and the work goes on")
        await user.press("escape")
        await user.see("Exported step")
        assert Path("narrow-bundle/manifest.json").exists()
        user.app.clear_notifications()

        await user.press("d")
        await user.see("Delete the 2 picked runs?", "▸ Keep", "broad, narrow")
        await user.press("enter")
        assert Run("narrow").exists
        await user.press("d", "down")
        await user.see("▸ Delete")
        await user.press("enter", "escape")
        await user.see("tagger", gone="narrow")
        assert [run.name for run in Run.all()] == ["tagger"]
        await user.press("c", *"Dogs")
        await user.see("Now talking to tagger", "│ Dogs")


@pytest.mark.parametrize(("right", "colour"), [(0.0, "yellow"), (0.998, "green")])
async def test_only_a_run_that_went_well_ends_in_green(right, colour):
    finished((0, 4.0, 0.0), (900, 0.01, right))
    async with using() as user:
        await user.press("f5")
        await user.see("finished")
        await user.press("enter")
        await user.see("run finished.")
        assert user.app.query_one("#outcome").content.spans[0].style == colour


async def test_a_run_can_be_left_while_it_is_being_read(monkeypatch):
    finished((0, 4.0, 0.0))
    may_end = threading.Event()
    monkeypatch.setattr(Usage, "of", lambda *_: may_end.wait(60) and "")
    async with using() as user:
        await user.press("f5")
        await user.see("finished")
        await user.press(*["f5", "down", "enter", "f5", "up", "enter"] * 2)
        may_end.set()
        await user.see("run finished.")
