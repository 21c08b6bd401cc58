"""`seqdeck repl` on a terminal."""

from pathlib import Path

from tests.support.terminal import CTRL_C, CTRL_D, UP, Terminal, pasted
from tests.support.training import tiny, train


def repl(*words, **how):
    terminal = Terminal("repl", "--device", "cpu", *words, **how)
    terminal.see(">", "· CPU")
    return terminal


def enter(terminal, line, *seen):
    terminal.press(line + "\r")
    return terminal.see(*seen)


def test_all_four_tasks_with_completion_probing_and_history():
    with repl() as terminal:
        enter(terminal, "stressed", "desserts  ✓ right")
        terminal.press("/transl")
        terminal.see("translate German to English")
        enter(terminal, "\t Ein Hund rennt.", "A dog", "translate (shipped) · CPU")
        enter(terminal, "/probs", "runners-up")
        enter(terminal, "/attention", "Attention, layer", "█")
        enter(terminal, "/beams", "✓ finished, #1")
        enter(terminal, "/continue We study", "temperature 0.7, seed")
        enter(terminal, "/tag The dog slept.", "DET NOUN VERB", "tag>")
        terminal.press(CTRL_D)
        assert terminal.status() == 0
    with repl() as terminal:
        terminal.press(UP)
        terminal.see("tag> /tag The dog slept.")


def test_a_paste_is_text_and_waits_for_enter():
    with repl() as terminal:
        terminal.press(pasted("Ein Hund.\nEine Frau.\n/quit"))
        assert "✓" not in terminal.see("Eine Frau.", "/quit")
        enter(terminal, "", ".dnuH niE", ".uarF eniE", "tiuq/")
        enter(terminal, "a [/ b [bold]c", "c]dlob[ b /[ a  ✓")


def test_ctrl_c_ends_an_answer_and_not_the_chat():
    Path("endless.txt").write_text("abc" * 900 + "\n" + "bca" * 900)
    train([*tiny("continue", "--steps", 60), "--preset", "window", "--data", "endless.txt"])
    with repl("--model", "run") as terminal:
        enter(terminal, "/set max-tokens 100000 temperature 0", "Search: ")
        enter(terminal, "abc", "abcabcabcabc")
        terminal.press(CTRL_C)
        terminal.see("Cancelled.")
        enter(terminal, "/reverse on", "no  ✓ right")


def test_history_that_cannot_be_kept_or_read_costs_one_warning(home):
    Path("file").touch()
    home.mkdir()
    (home / "history.jsonl").write_bytes(b'\xff\xfe\n"kept"\n')
    for env, warning in (({"SEQDECK_HOME": "file/below"}, b"History will not be kept"), ({}, b"Skipped what cannot")):
        with repl(env=env) as terminal:
            enter(terminal, "on", "no  ✓ right")
            assert terminal.received.count(warning) == 1
