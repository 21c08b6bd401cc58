import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from seqdeck.engine.data.examples import Example
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.calibration import set_doubt
from seqdeck.engine.tasks.doubt import Doubt
from seqdeck.engine.tasks.translate import Translate
from seqdeck.export.bundle.bundle import MANIFEST, Bundle
from seqdeck.tui.chat import rendering
from seqdeck.tui.chat.commands import respond
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.styled import console
from tests.support.commands import seqdeck
from tests.support.models import ask, shipped

GERMAN, ENGLISH = "Ein Hund rennt.", "The meeting has been moved to the end of the week."


def translator_with(doubt):
    path = shutil.copytree(Bundle.find("translate").folder, Path("bundle")) / MANIFEST
    manifest = json.loads(path.read_bytes())
    if doubt is None:
        del manifest["doubt"]
    else:
        manifest["doubt"] |= doubt
    path.write_text(json.dumps(manifest))
    return "bundle"


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_every_answer_has_a_confidence(task):
    said, blank, refused = seqdeck(task.name, "--json", stdin=f"{task.example}\n\n\0\n").records
    assert 0 < said["confidence"] <= 1 and 0 <= blank["confidence"] <= 1 and refused["confidence"] == 0


def test_an_answer_is_as_sure_as_its_least_sure_sentence():
    sentences, model = [GERMAN, "Die Ausgleichsabgabe verpufft wirkungslos."], shipped("translate")
    alone = [ask(model, sentence).confidence for sentence in sentences]
    both = ask(model, " ".join(sentences))
    assert both.confidences == pytest.approx(alone) and both.confidence == pytest.approx(min(alone))


def test_an_answer_that_is_too_short_is_less_sure():
    doubt = Doubt(length_ratio=0.8)
    assert [doubt.confidence([0.8, 0.6], written, 100) for written in (40, 80, 200)] == pytest.approx([0.35, 0.7, 0.7])


def test_a_pipe_gets_one_summary_and_an_argument_its_own_remark():
    model = translator_with({"threshold": 1})
    piped = seqdeck("translate", "--model", model, stdin=f"{GERMAN}\n\n{ENGLISH}\n{GERMAN}\n")
    assert len(piped.lines) == 4 and piped.status == 0
    [summary] = piped.err.splitlines()[1:]
    assert "unsure of 2 of 3 answers: lines 1, 4." in summary and "in 1 of 3 inputs: line 3." in summary
    assert "line 1: The model is unsure of this answer" in seqdeck("translate", "--model", model, GERMAN).err


def test_a_bundle_without_thresholds_doubts_nothing():
    result = seqdeck("translate", "--model", translator_with(None), "--json", "Xylo quarz pflomp.", ENGLISH)
    assert "unsure" not in result.err and not any("doubtful" in record for record in result.records)


@pytest.mark.parametrize(
    ("text", "is_foreign"),
    [
        (ENGLISH, True),
        ("Nous avons mangé ensemble hier soir.", True),
        ("Я не знаю, где вокзал.", True),
        ("Gebratener Lachs, grüne Bohnen", False),
        ("Er arbeitet bei der Bank of America in New York.", False),
        ("Kopiere src/main/app.py nach build/out/app.py", False),
    ],
)
def test_another_language_is_noticed(text, is_foreign):
    assert ask(shipped("translate"), text).foreign == is_foreign


class Graded(Translate):
    """The more of an answer is wrong, the less sure it is."""

    def answer(self, model, texts, options, repeats=None):
        outputs = [(int(text), "x" * int(text) + "abcdefghij"[int(text) // 10 :]) for text in texts]
        return [Answer(input="", output=said, pieces=[said], probs=[1 - wrong / 100]) for wrong, said in outputs]


def test_the_threshold_flags_most_of_the_worst_tenth():
    model = replace(shipped("translate"), task=Graded())
    valid = [Example(str(wrong), "abcdefghij") for wrong in range(100)]
    doubt = set_doubt(model, valid)
    assert [wrong for wrong in range(100) if 1 - wrong / 100 < doubt.threshold] == list(range(94, 100))
    assert set_doubt(model, valid[:20]).threshold == set_doubt(model, valid[:1] * 100).threshold == 0


def test_the_chat_underlines_and_names_doubtful_words():
    doubt = Doubt(threshold=0.5, word_threshold=0.2)
    answer = Answer(input="x", output="- I melt now.", pieces=["I", " me", "lt", " now", "."], doubt=doubt)
    answer.probs = [0.9, 0.9, 0.1, 0.9, 0.1]
    turn = Turn(task=TASKS["translate"], model=None, subject=None, origin="", options=None, answer=answer, seconds=0)
    segments = list(console().render(rendering.turn(turn)))
    assert [one.text for one in segments if one.style and one.style.underline] == ["melt"]
    assert "? doubtful: melt\n! The model is unsure" in "".join(one.text for one in segments)


def test_a_pasted_paragraph_is_read_as_text():
    chat, lines = (
        Conversation(device="cpu"),
        ["Ich kann morgen wegen einer langen Reise leider", "nicht kommen.", "Anna"],
    )
    list(respond(chat, "/translate " + "\n".join(lines)))
    assert [turn.answer.input for turn in chat.turns] == [" ".join(lines[:2]), "Anna"]
