from pathlib import Path

from textual.events import Paste

from seqdeck.tui.chat.rendering import FIRST_STEPS
from seqdeck.tui.chat.words import words_of
from tests.support.pilot import using


async def test_it_opens_with_three_things_to_try_and_does_every_task():
    async with using() as user:
        await user.see(*(line for _, line in FIRST_STEPS), "f1 Help", "Sampling")
        await user.press("enter")
        await user.see("desserts  ✓ right")
        await user.press(*"/transl", "tab", *"Ein Hund.", "enter")
        await user.see("A dog", "translate (shipped) ▾")
        await user.enter("/continue We study", "temperature 0.7, seed")
        await user.enter("/tag The dog slept.", "The dog  slept .", "DET NOUN VERB  .")
        await user.press("up", "up")
        assert user.app.chat.prompt.text == "/continue We study"


async def test_an_example_can_be_clicked():
    async with using() as user:
        await user.click("/probe why")
        await user.see("Why, by occlusion", "of the row's largest")


async def test_task_model_and_sampling_are_picked_from_menus():
    async with using() as user:
        await user.press("ctrl+t", "down", "enter")
        await user.see("translate (shipped) ▾")
        await user.press("ctrl+s")
        await user.see("the best of five hypotheses")
        await user.press("down", "enter")
        await user.see("beam 5 ▾")
        await user.press("ctrl+o", "end", "up", "enter")
        await user.see("tag (shipped) ▾", "no search ▾")


async def test_text_stays_text_and_a_paste_waits_for_enter():
    async with using() as user:
        user.app.post_message(Paste("a [/ b [bold]c\n/quit"))
        assert "✓" not in await user.see("a [/ b [bold]c", "/quit")
        await user.press("enter")
        await user.see("c]dlob[ b /[ a  ✓", "tiuq/  ✓")
        await user.enter("/save [bold]x[/", "[bold]x[")
        await user.press("f4")
        await user.see("/quit", "position 1")


async def test_keys_work_while_a_model_does_and_escape_cancels():
    async with using() as user:
        await user.enter("/set beam 40 max-tokens 100000", "beam 40")
        user.app.chat.submit("/continue We study")
        await user.see("▌")
        await user.press(*"hi!")
        await user.see("hi!")
        await user.press("escape")
        await user.see("Cancelled.")


async def test_help_and_the_palette_list_keys_and_commands():
    async with using() as user:
        await user.press("f1")
        await user.see("Choose how tokens are picked", "Everywhere")
        await user.press("escape", "ctrl+p", *"steer")
        await user.see("put a token at position N", "▸ /steer")
        await user.press("enter")
        await user.see("│ /steer", "/steer N TOKEN")


async def test_keys_that_come_at_once_act_in_order():
    async with using() as user:
        await user.press("tab", "shift+tab", *"ab", "f5", "f3", "f2", *"cd", "enter")
        assert "desserts" not in await user.see("dcba  ✓")
        await user.press("ctrl+t", "end", "enter", *"Dogs bark.", "enter")
        await user.see("Dogs bark .", "NOUN")


async def test_a_menu_marks_its_place():
    async with using() as user:
        await user.press("ctrl+t")
        await user.see("▸ reverse")
        await user.press("down")
        await user.see("▸ translate", gone="▸ reverse")


async def test_a_dropdown_completes_commands_options_models_and_paths():
    Path("my data").mkdir()
    Path("my data/it's.tsv").touch()
    async with using() as user:
        prompt = user.app.chat.prompt
        await user.press(*"/s")
        await user.see("/steer", "how likely the model finds your own answer", "/save")
        await user.press("down", "down", "down", "down")
        await user.see("▸ /set")
        await user.press("enter", *"te", "tab")
        assert prompt.text == "/set temperature "
        await user.press("ctrl+u", *"/mo", "tab", *"tr", "tab")
        assert prompt.text == "/model translate "
        await user.press("ctrl+u", *"/train tag --da", "tab", *"my", "tab", "tab")
        assert words_of(prompt.text) == ["/train", "tag", "--data", "my data/it's.tsv"]
        await user.press("ctrl+u", *"/c")
        await user.click("/copy")
        assert prompt.text == "/copy "
        await user.press("ctrl+u", "slash", "escape")
        await user.see(gone="/tokens")
        assert prompt.text == "/"
