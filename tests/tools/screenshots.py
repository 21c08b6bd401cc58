"""Make the README's pictures, from real answers and real runs: `make screenshots`."""

import asyncio
import os
import tempfile
from pathlib import Path

import seqdeck
from seqdeck.engine.runs import pins
from tests.support.pilot import using
from tests.support.training import sets, train

IMAGES = Path(__file__).parents[2] / "docs" / "images"
GERMAN = "Ich habe gestern meinen Bruder im Park gesehen."


async def save(user, name, *seen):
    await user.see(*seen)
    await user.pilot.pause(1)
    (IMAGES / f"{name}.svg").write_text(user.app.export_screenshot(title="seqdeck"), encoding="utf-8")


async def chat_and_probes():
    async with using(size=(120, 32)) as user:
        await user.enter("/set seed 1 max-tokens 40")
        await user.enter("/continue Large language models are")
        await user.enter("/set default")
        await user.enter("/reverse stressed")
        await user.enter("/tag They refuse to permit us to obtain a permit.")
        await user.enter(f"/translate {GERMAN}")
        await save(user, "chat")
        await user.press("f4")
        await user.see("position 1")
        await user.press("right", *"kkkk", "3")
        await save(user, "probe", "position 2", "Why, by occlusion")
        await user.press("2")
        await save(user, "heads", "L1 H1")
    seqdeck.load("translate").probe("why", GERMAN).save(IMAGES / "why.svg")


async def runs():
    async with using(size=(110, 30)) as user:
        await user.press("f5")
        await user.see("wide")
        await user.press("space", "down", "space", "down", "space")
        await save(user, "runs", "differs")
        await user.press("up", "up", "w")
        await save(user, "train", "target")


def learning(run):
    seqdeck.load(run).probe("learning").save(IMAGES / "learning.svg")


def main():
    os.environ["COLORTERM"] = "truecolor"
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SEQDECK_HOME"] = folder
        asyncio.run(chat_and_probes())
        pins.write("reverse", ["congratulations"])
        for name, changes in (("slow", {"learning_rate": 0.001}), ("narrow", {"width": 32}), ("wide", {})):
            train(["reverse", "--steps", 300, *sets(**changes)], name=name)
        asyncio.run(runs())
        learning("wide")


if __name__ == "__main__":
    main()
