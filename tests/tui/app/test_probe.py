import re

from tests.support.pilot import using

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
        await user.see("dog/NOUN", "✓ DET", "no attention")
        await user.press("right")
        await user.see("✓ NOUN", "VERB")
