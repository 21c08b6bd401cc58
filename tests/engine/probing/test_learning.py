"""A run keeps a pin's answer and attention at each validation, and every front steps through them."""

import numpy as np

import seqdeck
from seqdeck.engine.runs import pins
from tests.support.commands import seqdeck as command
from tests.support.pilot import using
from tests.support.training import sets, tiny, train


async def test_a_pin_is_followed_through_the_run():
    pins.write("reverse", ["house"])
    run = train(tiny("reverse", "--steps", 60, *sets(validations=3)))
    model = seqdeck.load("run", device="cpu", threads=1)
    found, steps = model.probe("learning"), [one.step for one in run.history.validations]
    kept = found.details["validations"]
    assert (found.input, [one["step"] for one in kept], len(found.values)) == ("house", steps, len(steps))
    assert [one["output"] for one in kept] == [one.samples[-1]["prediction"] for one in run.history.validations]
    best = model.probe("attention", "house").values[-1].mean(0)
    np.testing.assert_allclose(found.values[steps.index(run.history.best.step), : len(best)], best, atol=2e-3)

    assert f"step {steps[-1]}" in command("probe", "learning", "run").out
    assert "kept its answers to 'house'" in command("probe", "learning", "run", "other").err
    assert [command("probe", "learning", "run", "--out", name).status for name in ("a.svg", "a.csv")] == [0, 0]

    async with using() as user:
        await user.press("f5")
        await user.see("run")
        await user.press("enter")
        await user.see("a Attention", "f1 Help")
        await user.press("a")
        await user.see("run · step 0", "house", "attention weight")
        await user.press("end")
        await user.see(f"run · step {steps[-1]}", f"answer {kept[-1]['output']}")
        await user.click("○")
        await user.see("run · step 0")
        await user.press("escape")
        await user.see("a Attention")
