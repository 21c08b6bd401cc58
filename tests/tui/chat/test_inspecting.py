from pathlib import Path

import pytest

from seqdeck.engine.storage import home
from seqdeck.export.bundle.bundle import PRETRAINED
from seqdeck.tui.chat.commands import completions, respond
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.preferences import Preferences
from tests.support.commands import seqdeck
from tests.tui.chat.test_conversation import said


@pytest.fixture
def chat():
    return Conversation(device="cpu", threads=1)


def remembering():
    return Conversation(device="cpu", threads=1, preferences=Preferences())


def test_each_view_has_its_command_and_its_legend(chat):
    said(chat, "[/]a\x1b")
    for entry, shown in {
        "/tokens": "1 unknown",
        "/tokens abc": "none unknown",
        "/attention encoder 1 2": "Encoder attention, layer 1 of 1, head 2 of 2",
        "/attention grid": "L1 H2",
        "/why gradient": "gradient × input",
        "/lens": "probability of the row's token",
        "/heads decoder": "nats lost",
        "/neighbours": "cosine",
        "/info": "parameters",
    }.items():
        assert shown in (text := said(chat, entry)) and "\x1b" not in text, text
    assert completions("/why g") == ["gradient"] and "grid" in completions("/attention encoder ")


def test_why_counts_positions_as_probs_does(chat):
    rows = said(chat, "/set seed 1 max-tokens 5", "/continue We study the", "/probs").splitlines()
    number, token = rows[2].split()[:2]
    assert "prompt" in rows[1] and "end of your prompt" in said(chat, "/why 1")
    assert f"Why {token} and not and," in said(chat, f"/why {number} and")


def test_ablate_answers_without_heads_until_the_next_question(chat):
    assert "✗ wrong" in (shown := said(chat, "stressed", "/ablate 1 1 1 2")) and "without L1 H1, L1 H2" in shown
    said(chat, "/heads")
    assert not chat.last_view[0].values.any()  # the views are of the model that answered
    said(chat, "/ablate 1 1", "/heads")
    assert chat.last_view[0].values[0, 1] != 0
    assert "✓ right" in said(chat, "/retry")
    assert "no head 3" in said(chat, "/ablate 1 3") and "Write /ablate" in said(chat, "/ablate 1")


def test_a_view_can_be_dropped_half_way_and_asked_again(chat):
    said(chat, "stressed")
    replies = respond(chat, "/why gradient")
    assert all(next(replies).draft for _ in range(3))
    replies.close()
    assert chat.last_view is None and "Why, by gradient" in said(chat, "/why gradient")


def test_the_last_view_is_saved_and_never_over_a_file(chat):
    assert "none has been shown" in said(chat, "/save map.svg")
    assert "Saved the probs view" in said(chat, "/probe probs reverse cat", "/save map.svg")
    assert "Probabilities" in Path("map.svg").read_text() and said(chat, "/save map.svg").startswith("✗")


def test_the_task_the_models_and_the_options_are_remembered_but_not_by_pipes(monkeypatch):
    monkeypatch.chdir(PRETRAINED)
    said(remembering(), "/model ./reverse", "/set beam 3 split off", "/tag")
    monkeypatch.chdir(home())
    again = remembering()
    assert (again.task.name, again.options.beam, again.options.split) == ("tag", 3, False)
    assert f"{PRETRAINED.resolve() / 'reverse'}" in said(again, "/reverse cat").replace("\n", "")
    assert "reverse (shipped) · CPU · greedy" in seqdeck("repl", "--device", "cpu", stdin="cat\n").out


@pytest.mark.parametrize(
    "stored",
    ["{", "[1]", '{"task": [], "models": {"reverse": "gone"}, "options": {"beam": -1}}', '{"models": 3, "options": 3}'],
)
def test_what_no_longer_holds_is_forgotten(stored):
    home().mkdir()
    (home() / "preferences.json").write_text(stored)
    assert "reverse (shipped) · CPU · greedy" in said(remembering(), "cat")
