"""Make the README's pictures, from real answers and real runs: `make screenshots`."""

import asyncio
import os
import tempfile
from pathlib import Path

from tests.support.pilot import using
from tests.support.training import sets, train

IMAGES = Path(__file__).parents[2] / "docs" / "images"


async def photograph():
    async with using(size=(110, 30)) as user:

        async def save(name, *seen):
            await user.see(*seen)
            await user.pilot.pause(1)
            (IMAGES / f"{name}.svg").write_text(user.app.export_screenshot(title="seqdeck"), encoding="utf-8")

        await user.enter("/set seed 1 max-tokens 40")
        await user.enter("/continue Large language models are")
        await user.enter("/set default")
        await user.enter("/reverse stressed")
        await user.enter("/tag They refuse to permit us to obtain a permit.")
        await user.enter("/translate Ich habe gestern meinen Bruder im Park gesehen.")
        await save("chat")
        await user.press("f4")
        await user.see("position 1")
        await user.press("right", *"kkkk")
        await save("probe", "position 2")
        await user.press("f5")
        await user.see("wide")
        await user.press("space", "down", "space", "down", "space")
        await save("runs", "differs")
        await user.press("up", "up", "w")
        await save("train", "target")


def main():
    os.environ["COLORTERM"] = "truecolor"
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SEQDECK_HOME"] = folder
        for name, changes in (("slow", {"learning_rate": 0.001}), ("narrow", {"width": 32}), ("wide", {})):
            train(["reverse", "--steps", 300, *sets(**changes)], name=name)
        asyncio.run(photograph())


if __name__ == "__main__":
    main()
