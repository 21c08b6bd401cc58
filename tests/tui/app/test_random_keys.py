"""Random keys and clicks while a run trains. SEQDECK_SEEDS=50 tries more seeds, and SEQDECK_SEEDS=7:8 only seed 7."""

import os
import random
import shutil

from seqdeck.engine.runs.run import Run
from seqdeck.tui.app import run_actions
from seqdeck.tui.terminal.train_arguments import start
from seqdeck.workflows import launch
from tests.support.pilot import using
from tests.support.training import look, tiny, until

SEEDS = range(*map(int, os.environ.get("SEQDECK_SEEDS", "1").split(":")))
PACKETS = 40
KEYS = [
    *["f1", "f2", "f3", "f3", "f4", "f5", "f5", "ctrl+t", "ctrl+o", "ctrl+s"],
    *["tab", "shift+tab", "backspace", "home", "end", "pageup", "pagedown"],
    *["enter", "escape", "up", "down", "left", "right", "space", "slash"] * 3,
    *"acdehklmnprstvwxKPST1[é",
]
HABITS = [
    ["f5", "down", "enter", "f5", "up", "enter"],
    ["f2", *"cat", "enter", "f4"],
    ["f2", "slash", "down", "down", "enter"],
    ["f5", "space", "down", "space", "v"],
    ["f5", "d", "down", "enter"],
    ["f5", "enter", "n"],
    ["ctrl+p", *"pl", "enter"],
]


async def test_no_keys_crash_the_app_or_leave_it_deaf(monkeypatch):
    start(tiny("reverse", "--minutes", 20, "--name", "live", "--threads", 1, "--set", "validations=600"))
    until(lambda: look("live").history.steps)
    # One training process is enough: what would start another, or stop this one, goes only as far as the asking.
    monkeypatch.setattr(Run, "ask_to_stop", lambda run: None)
    monkeypatch.setattr("seqdeck.tui.terminal.train_arguments.launch", lambda *_, **__: Run("live"))
    monkeypatch.setattr(launch, "resume", lambda name, budget: Run(name))
    spawn = run_actions._spawn
    monkeypatch.setattr(run_actions, "_spawn", lambda words, *rest: spawn(["--version"], *rest))
    for seed in SEEDS:
        for name in ("dead-1", "dead-2"):
            Run(name).folder.mkdir(exist_ok=True)
            for file in ("run.json", "events.jsonl"):
                shutil.copy(Run("live").folder / file, Run(name).folder)
        await press_at_random(random.Random(seed))
    assert Run("live").is_live


async def press_at_random(chance):
    async with using() as user:
        user.app.exit = lambda *_, **__: None  # /quit is in the dropdown
        for _ in range(PACKETS):
            kind, (width, height) = chance.random(), user.app.size
            if kind < 0.3:
                await user.press(*chance.choice(HABITS))
            elif kind < 0.4:
                await user.pilot.click(offset=(chance.randrange(width), chance.randrange(height)))
            elif kind < 0.45:
                await user.pilot.resize_terminal(*chance.choice([(80, 24), (80, 24), (160, 48), (20, 6)]))
            elif kind < 0.5:
                await user.pilot.pause(0.3)  # for the timers
            else:
                await user.press(*chance.choices(KEYS, k=chance.randint(1, 5)))
        await user.pilot.resize_terminal(80, 24)
        await user.press("escape", "escape", "escape", "f2", "escape", "escape", *"still here")
        assert "still here" in user.app.chat.prompt.text, user.text
        del user.app.exit
