import asyncio
import re
import time

import torch

from seqdeck.engine.probing.inside import attribution
from seqdeck.tui.app.app import Seqdeck
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.preferences import Preferences
from tests.support.pilot import using
from tests.support.training import until

GERMAN = "/translate Ein Mann liest ein Buch."


async def test_with_no_answer_it_says_what_to_do():
    async with using() as user:
        await user.press("f4")
        await user.see("Press F2, ask a model something")


async def test_the_alternatives_and_the_attention_follow_the_cursor():
    async with using() as user:
        await user.enter(GERMAN, "book")
        await user.press("f4")
        await user.see("position 1", "✓ A ", "A ▸", "Attention, layer")
        await user.press("right")
        await user.see("position 2", "✓ man", "man ▸")
        await user.press("l", "h")
        await user.see("layer 1 of ", "head 1 of ")
        await user.press("9")
        await user.see("Beam of 4")
        await user.press("v")
        await user.see("greedy", "top-p 0.9")


async def test_enter_on_an_alternative_steers():
    async with using() as user:
        await user.enter(GERMAN, "book")
        await user.press("f4")
        await user.see("position 1")
        await user.press("right")
        rival = re.search(r"✓ man .*\n +(\S+)", await user.see("position 2"))[1]
        await user.press("down", "enter")
        await user.see("steered at 2", f"✓ {rival}")
        assert user.app.conversation.last.answer.tokens[1].text.strip() == rival


async def test_the_dials_redraw_which_candidates_survive():
    async with using() as user:
        await user.enter("/continue We study", "seed")
        await user.press("f4")
        assert " cut" not in await user.see("top-k off", "survive")
        await user.press(*"kkkkk")
        assert " cut" in await user.see("top-k 3", "→ 3 survive")
        await user.press(*"ttt", *"ppppppp")
        await user.see("temperature 0.1", "top-p 0.1", "→ 1 survive")


async def test_a_tagger_shows_its_rival_tags():
    async with using() as user:
        await user.enter("/tag The dog slept.", "DET")
        await user.press("f4")
        await user.see("dog/NOUN", "✓ DET", "A tagger of windows")
        await user.press("right")
        await user.see("✓ NOUN", "VERB")


async def test_every_view_opens_by_its_key_and_fits():
    async with using() as user:
        await user.enter("stressed", "desserts")
        await user.press("f4")
        await user.see("d looks at d")
        titles = ("every head", "Why, by occlusion", "each layer would", "nats lost", "cosine", "9 tokens", "copies")
        for key, title in zip("2345678", titles, strict=True):
            await user.press(key)
            assert "…" not in await user.see(title, "f1 Help")
        await user.press("3", "m")
        await user.see("gradient × input")
        await user.press("w")
        await user.see("Why d and not")
        await user.press("5")
        await user.see("a Ablate")
        await user.press("a")
        await user.see("without cross L1 H")
        await user.press("1")
        await user.see("looks at")
        await user.press("x")
        await user.see("/save attention.svg")
        await user.press("enter")
        await user.see("Saved the attention view")


async def test_the_mouse_picks_a_view_a_head_a_cell_and_a_token():
    async with using() as user:
        await user.enter("uvwxyz", "zyxwvu")
        await user.press("f4")
        await user.click("grid")
        await user.click("L1 H2")
        lines = (await user.see("head 2 of 2")).splitlines()
        heading = next(row for row, line in enumerate(lines) if "u v w x y z" in line)
        await user.pilot.click(offset=(lines[heading].index("v w"), heading + 3))
        await user.see("position 3", "x looks at v ")
        await user.click("v u ⏎")
        await user.see("position 5", "v looks at v")


async def test_a_slow_view_leaves_the_keys_alive_and_can_be_cancelled(monkeypatch):
    ended = []

    def endless(*_):
        try:
            for _ in range(6000):
                time.sleep(0.01)
                yield torch.zeros(4, 0)
        finally:
            ended.append(True)

    async with using() as user:
        await user.enter("cat", "tac")
        await user.press("f4")
        await user.see("position 1")
        with monkeypatch.context() as patch:
            patch.setattr(attribution, "occlusion", endless)
            await user.press("3")
            await user.see("Esc cancels")
            await user.press("z", "right")
            await user.see("position 2")
            await user.press("escape")
            await user.see("Cancelled.")
            await asyncio.to_thread(until, lambda: ended, 20)
        await user.press("3")
        await user.see("Why, by occlusion")


async def test_the_theme_is_remembered(monkeypatch):
    monkeypatch.setenv("COLORTERM", "truecolor")

    def app():
        return Seqdeck(Conversation(device="cpu", threads=1, preferences=Preferences()))

    async with app().run_test() as pilot:
        pilot.app.theme = "textual-light"
        await pilot.pause()
    assert app().theme == "textual-light"
    monkeypatch.setenv("NO_COLOR", "1")
    assert app().theme == "terminal"
