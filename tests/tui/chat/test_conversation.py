"""The slash commands, read as a transcript."""

import io
import json
import re
from pathlib import Path

import pytest
from rich.console import Console

from seqdeck.engine.runs import pins
from seqdeck.engine.tasks import TASKS
from seqdeck.tui.chat.commands import COMMANDS, completions, respond
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.replies import Copy, Show
from tests.support.training import tiny, train

GERMAN = "/translate Ein Mann liest ein Buch."


@pytest.fixture
def chat():
    return Conversation(device="cpu", threads=1)


def said(chat, *entries):
    """What the last entry shows on 80 columns."""
    for entry in entries:
        replies = list(respond(chat, entry))
    console = Console(file=io.StringIO(), width=80, markup=False, highlight=False)
    for reply in replies:
        if isinstance(reply, Show) and not reply.draft:
            console.print(reply.content)
    return "\n".join(line.rstrip() for line in console.file.getvalue().splitlines())


def test_reversal_is_marked_against_the_truth(chat):
    assert said(chat, "stressed").startswith("desserts  ✓ right\nreverse (shipped) · CPU · greedy")
    assert "✗ wrong: it is 東a" in said(chat, "a東")


def test_tags_stand_under_their_words(chat):
    assert said(chat, "/tag The dog slept.").splitlines()[:2] == ["The dog  slept .", "DET NOUN VERB  ."]


def test_an_answer_streams(chat):
    drafts = [reply for reply in respond(chat, "/continue We study") if isinstance(reply, Show) and reply.draft]
    assert len(drafts[0].content) < len(drafts[-1].content)


def test_set_changes_the_search(chat):
    shown = said(chat, "/set beam 4 n-best 2", GERMAN)
    assert re.match(r"1\. A man .*\n2\. .*\ntranslate \(shipped\) · CPU · beam 4, n-best 2", shown)
    assert "Did you mean temperature" in said(chat, "/set temprature 1")
    assert "greedy" in said(chat, "/set default", "/retry")


def test_probs_lists_each_token_with_its_rivals(chat):
    rows = said(chat, GERMAN, "/probs").splitlines()
    assert re.match(r" *1  A +\d+% +█+.* \S+ [\d.]+%", rows[1])
    assert rows[2].split()[:2] == ["2", "man"]
    assert re.search(r"fast +(ADJ|ADV) .*(ADJ|ADV|VERB|NOUN) [\d.]+%", said(chat, "/tag Hold fast", "/probs"))


def test_reversal_attends_along_the_anti_diagonal(chat):
    heading, inputs, *rows = said(chat, "abcdef", "/attention").splitlines()
    assert heading.startswith("Attention, layer 1 of 1")
    for row in rows[:6]:
        darkest = max(row[2:], key=" ·░▒▓█".index)
        assert inputs[row.index(darkest)] == row[0]
    assert "head 2 of 2" in said(chat, "/attention 1 2")
    assert "There is no layer 9" in said(chat, "/attention 9")


def test_beams_shows_what_finished_and_what_fell_out(chat):
    shown = said(chat, GERMAN, "/beams")
    assert all(part in shown for part in ("Beam of 4", "✓ finished, #1", "✓ finished, #4", "✗ fell out at step", "├"))


def test_steering_keeps_what_came_before_and_goes_on(chat):
    assert re.match(r"A woman \w+ .*book.*\n(?s:.*)steered at 2", said(chat, GERMAN, "/steer 2 woman"))
    rows = said(chat, "/probs").splitlines()
    assert rows[2].split()[:2] == ["2", "woman"] and [row for row in rows if "steered" in row] == [rows[2]]
    assert "The steered answer" in (scored := said(chat, "/score A man reads.")) and "The model's" not in scored
    assert said(chat, "/steer 3 <end>").startswith("A woman\n")
    assert "There is no position 99" in said(chat, "/steer 99 x")


def test_score_sets_the_users_answer_beside_the_models(chat):
    def totals(shown):
        return [float(number) for number in re.findall(r"log-probability (\S+)", shown)]

    yours, its = totals(said(chat, GERMAN, "/score A cat eats a fish."))
    assert yours < its - 5
    yours, its = totals(said(chat, f"/score {chat.last.answer.output}"))
    assert yours == its
    yours, its = totals(said(chat, "/tag The dog", "/score DET VERB"))
    assert yours < its


def test_compare_searches_and_models(chat):
    shown = said(chat, "/continue We study", "/compare")
    assert all(name in shown for name in ("greedy", "beam 5", "top-k 40", "top-p 0.9", "[")), shown
    train(tiny("reverse", "--steps", 1), name="poor")
    assert re.search(
        r"reverse \(shipped\) +esuoh\npoor at step \d +.*\[", said(chat, "/reverse house", "/compare poor")
    )
    assert "is a model for tag" in said(chat, "/compare tag")


@pytest.mark.parametrize("command", ["/attention", "/beams", "/steer 1 NOUN", "/compare"])
def test_a_tagger_says_why_a_view_has_no_meaning(chat, command):
    assert said(chat, "/tag The dog", command).startswith("✗ A tagger ")


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("text", [None, "🐕", "a [/ b [bold]c\x1b[31m", "x" * 300])
def test_no_command_breaks_on_any_answer(chat, task, text):
    said(chat, "/set max-tokens 12", f"/{task} {text or ''}")
    for entry in ("/probs", "/attention", "/beams", "/compare", "/steer 1 a", "/score a", "/pin", "/retry", "/copy"):
        shown = said(chat, entry)
        assert shown and "\x1b" not in shown


def test_pins_are_kept_by_task(chat):
    said(chat, "one", "/pin", "two", "/pin", "/pin")
    assert (pins.read("reverse"), pins.read("tag")) == (["one", "two"], [])
    said(chat, "/pin clear")
    assert pins.read("reverse") == []


def test_an_example_stands_beside_its_reference(chat):
    assert said(chat, "/example test").startswith(tuple(f"From the test part of long-strings:{gap}" for gap in " \n"))


@pytest.mark.corpora
def test_an_example_of_translation_has_a_reference(chat):
    assert "\nreference: " in said(chat, "/translate", "/example")


def test_a_conversation_saves_and_writes_over_nothing(chat):
    said(chat, "a ``` b", "/tag The dog", "/save [b]chat.md", "/save chat.jsonl")
    assert "````text\n> a ``` b\nb ``` a\n````" in Path("[b]chat.md").read_text(encoding="utf-8")
    records = map(json.loads, Path("chat.jsonl").read_text(encoding="utf-8").splitlines())
    assert [(one["task"], one["output"]) for one in records] == [("reverse", "b ``` a"), ("tag", "The/DET dog/NOUN")]
    assert "[b]chat.md exists already" in said(chat, "/save [b]chat.md")


def test_only_the_first_line_of_an_entry_is_a_command(chat):
    said(chat, "ab\n/quit")
    assert [turn.answer.output for turn in chat.turns] == ["ba", "tiuq/"]
    assert Copy("tiuq/") in list(respond(chat, "/copy"))


def test_help_and_completion_know_commands_models_and_options(chat):
    assert all(name in said(chat, "/help") for name in COMMANDS)
    assert completions("/tra") == ["/translate", "/train"]
    assert completions("/model t") == ["translate", "tag"]
    assert completions("/set top") == ["top-k", "top-p"]
    assert completions("/train tag --preset b") == ["bilstm"]
