"""What people type, answered by the shipped models."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.probing.distributions import distributions
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tasks.reverse import reversal
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load
from tests.support.models import ask, shipped
from tests.support.training import train


def translated(text, **options):
    return ask(shipped("translate"), text, **options).output


def test_sentences_are_translated_one_by_one_but_not_split_at_abbreviations():
    sentences = ["Dr. Weber kocht am 3. Mai.", "Ein Hund schläft.", "Zwei Kinder spielen."]
    assert translated(" ".join(sentences)) == " ".join(map(translated, sentences))
    assert len(ask(shipped("translate"), " ".join(sentences), split=False).trace.parts) == 1


def test_an_emoji_between_sentences_is_carried_over():
    assert translated("Ein Hund rennt. 🐕 Eine Frau lacht.") == " 🐕 ".join(
        map(translated, ["Ein Hund rennt.", "Eine Frau lacht."])
    )


@pytest.mark.parametrize(
    "typed", ["ein mann liest ein buch.", "EIN MANN LIEST EIN BUCH.", "Ein Mann li\xadest ein Buch."]
)
def test_case_and_typesetting_do_not_matter(typed):
    assert translated(typed) == translated("Ein Mann liest ein Buch.")


@pytest.mark.parametrize("marker", ["- ", "    * ", "\t", "2. ", "> "])
def test_indentation_and_a_list_marker_are_kept(marker):
    assert translated(f"{marker}Der Hund schläft.") == marker + translated("Der Hund schläft.")


@pytest.mark.parametrize(
    ("word", "meaning"),
    [("Hund", "dog"), ("Wasser", "water"), ("Haus", "house"), ("danke", "thank"), ("HAUS", "house"), ("Rot", "red")],
)
def test_a_single_word_is_translated_without_a_stutter(word, meaning):
    assert translated(word).lower().count(meaning) == 1


@pytest.mark.parametrize("mark", ["", ".", "!"])
@pytest.mark.parametrize(("greeting", "meaning"), [("Gute Nacht", "Good night"), ("Guten Abend", "Good evening")])
def test_a_greeting_is_translated_however_it_ends(greeting, meaning, mark):
    assert translated(greeting + mark).rstrip(".!") == meaning


@pytest.mark.parametrize(
    "item", ["48.213,50", "15 000", "https://example.org/a?b=1", "{name}", "👍🏽", "@ute_92", "A320"]
)
def test_the_answer_is_what_the_model_wrote_and_a_loss_is_remarked(item):
    model = shipped("translate")
    answer = ask(model, f"Der Mann schreibt {item} auf das Papier.")
    assert answer.output == "".join(token.text for token in answer.tokens)
    kept = {"48.213,50": "48,213.50", "15 000": "15,000"}.get(item, item)
    assert (kept in answer.output) != any(f"lacks or alters {item!r}" in note for note in answer.notes)


def test_the_models_own_numbers_are_printed():
    assert "15,000" in translated("Das Auto kostet 15 000 Euro.")
    model = shipped("translate")
    for hour in range(13, 24):  # it writes some of these to twelve, and they must not be changed back
        answer = ask(model, f"Das Geschäft schließt um {hour} Uhr.")
        assert answer.output == "".join(model.tokenizer.pieces(answer.trace.parts[0].tokens)).strip()


def test_the_model_reads_only_what_was_typed():
    assert ask(shipped("translate"), "Der Hund wiegt 2,4 Kilo").trace.plan.sources == ["Der Hund wiegt 2,4 Kilo"]


def test_the_end_of_a_prompt_is_marked_and_has_only_rivals_that_could_be():
    answer = ask(shipped("continue"), "Large language models are", temperature=0, max_tokens=3)
    first, second, _ = distributions(shipped("continue"), answer)
    assert (first.text, first.forced, second.forced) == (" are", "prompt", "")
    assert all(choice.text.startswith(" are") for choice in first.choices(5))
    assert answer.tokens[0].text == second.text


def test_output_is_bounded_by_the_source_and_a_cut_is_told():
    answer = ask(shipped("translate"), "Hund: Hund: Hund: ???")
    assert len(answer.tokens) <= 2 * len(answer.trace.plan.prompts[0].source) + 10
    assert ask(shipped("translate"), "Hund: Hund: Hund: ???", max_tokens=2).cut
    tokens = ask(shipped("translate"), "Hund: Hund: Hund: ???", no_repeat=1).trace.parts[0].tokens
    assert len(tokens) == len(set(tokens))


@given(st.text(max_size=30), st.sampled_from(list(TASKS)))
def test_any_text_gets_one_line_and_streaming_ends_in_the_same_answer(text, task):
    model, options, text = shipped(task), Options(max_tokens=6, seed=0), re.sub("[\r\n]", " ", text)
    *_, last = model.task.stream(model, text, options)
    assert last == model.task.answer(model, [text], options)[0]
    assert "\n" not in last.output


def test_reversal_keeps_a_character_whole_and_flags_unseen_ones():
    assert reversal("ab👍🏽") == "👍🏽ba"
    answer = ask(shipped("reverse"), "ab👍🏽")
    assert (answer.truth, answer.notes) == ("👍🏽ba", ["The model does not know '👍🏽'."])


@pytest.mark.parametrize(("prompt", "start"), [("We propose a novel fram", "ework"), ("large language mod", "els")])
def test_a_prompt_that_ends_inside_a_word_is_finished(prompt, start):
    assert ask(shipped("continue"), prompt, temperature=0, max_tokens=3).output.startswith(prompt + start)


def test_a_prompt_that_ends_in_a_space_goes_on_with_a_word():
    spaced = ask(shipped("continue"), "In this paper, we ", temperature=0, max_tokens=5).output
    assert spaced.startswith(ask(shipped("continue"), "In this paper, we", temperature=0, max_tokens=3).output)


def test_unknown_characters_are_named_and_an_empty_prompt_works(tmp_path):
    (tmp_path / "abc.txt").write_text("abc" * 30 + "\n" + "abc" * 20)
    train(["continue", "--preset", "window", "--data", "abc.txt", "--steps", 40])
    model = load(Bundle.find("run"), "cpu", 1).model
    assert ask(model, "a€ b").notes == ["The model does not know '€' ' '."]
    assert ask(model, "", temperature=0, max_tokens=6).output == "abcabc"


def test_the_tagger_writes_the_users_own_spelling():
    output = ask(shipped("tag"), "“Atlanta’s dogs don’t bark”—ever.").output
    assert output == "“/. Atlanta’s/NOUN dogs/NOUN don’t/VERB bark/VERB ”/. —/. ever/ADV ./."


def test_char_hybrid_spells_a_word_that_it_has_no_token_for(tmp_path):
    pairs = [
        ("Ein Hund rennt.", "A dog runs."),
        ("Ein Hund schläft.", "A dog sleeps."),
        ("Ein Yak rennt.", "A yak runs."),
    ]
    (tmp_path / "de-en.tsv").write_text("".join(f"{de}\t{en}\n" for de, en in pairs), encoding="utf-8")
    changes = ["--set=width=32", "--set=embedding=32", "--set=dropout=0", "--set=learning_rate=0.01"]
    files = ["--data", "de-en.tsv", "--valid", "de-en.tsv"]
    train(["translate", "--preset", "char-hybrid", *files, "--steps", 100, *changes, "--set=validations=1"])
    model = load(Bundle.find("run"), "cpu", 1).model
    answer = ask(model, "Ein Yak rennt.")
    assert (answer.output, answer.trace.parts[0].spelt) == ("a yak runs.", {1: "yak"})
    assert answer.notes == ["The model does not know 'yak'."]


def test_default_sampling_does_not_loop():
    prompts = 5 * ["Large language models", "We propose", "Graph neural networks for", "A survey of"]
    for answer in TASKS["continue"].answer(shipped("continue"), prompts, Options(seed=0, max_tokens=200)):
        words = answer.output.split()
        runs = list(zip(words, words[1:], words[2:], words[3:], strict=False))
        assert len(set(runs)) > 0.75 * len(runs)
