"""The translator's recipe: what its generators promise, and that growing a network changes no answer."""

import re
from dataclasses import replace
from random import Random

import pytest
import torch

from recipes.translator.grow import grow
from seqdeck.engine.config.families import EncoderDecoderConfig
from seqdeck.engine.models.families.encoder_decoder import Network
from seqdeck.engine.tokenizers.subwords import Subwords

for library in ("num2words", "wordfreq", "faker"):
    pytest.importorskip(library)

from recipes.translator import instructions, markup, quantities, swaps  # noqa: E402
from recipes.translator.alignment import Aligned  # noqa: E402
from recipes.translator.cleaning import cleaned  # noqa: E402
from recipes.translator.frames import filled  # noqa: E402
from recipes.translator.pairs import Pair, key  # noqa: E402
from recipes.translator.sources import keys_of, texts_in  # noqa: E402

ROW = Aligned(Pair("Tom hat einen Hund.", "Tom has a dog."), 1, [(0, 0), (1, 1), (2, 2), (3, 3)])


@pytest.mark.parametrize("name", ["numbers", "names", "negation", "everyday", "letters", "labels", "software"])
def test_a_frame_is_filled_wholly_and_alike_each_time(name):
    pairs = list(filled(name, 3, Random(0)))
    assert pairs == list(filled(name, 3, Random(0)))
    assert [pair for pair in pairs if re.search(r"[][<>|=\t]", "".join(pair))] == []


def test_a_number_has_one_value_on_both_sides():
    chance = Random(0)
    for german, english in (quantities.amount(chance) for _ in range(500)):
        assert float(re.sub("[. ]", "", german).replace(",", ".")) == float(english.replace(",", ""))


def test_german_counts_half_an_hour_to_the_next():
    chance = Random(0)
    times = {quantities.spoken_time(chance) for _ in range(2000)}
    assert {("halb eins", "half past twelve"), ("halb drei", "half past two")} <= times
    assert ("Viertel vor drei", "quarter to three") in times


def test_marks_stand_around_words_that_translate_each_other():
    for seed in range(50):
        german, english = markup.marked_words(ROW, Random(seed))
        assert german.replace("hat", "has").replace("einen", "a").replace("Hund", "dog") == english


def test_the_opposite_is_made_on_both_sides():
    assert swaps.opposite(ROW, Random(0)) == ("Tom hat keinen Hund.", "Tom has no dog.")


def test_an_action_is_ordered_in_each_mood():
    said = [
        Pair("Du musst das Tor zumachen.", "You must shut the gate."),
        Pair("Ich muss mich beeilen.", "I must hurry."),
    ]
    [action] = instructions.actions_in(said)
    orders = {instructions.instruction(action, [action], Random(seed)) for seed in range(300)}
    moods = ("Das Tor zumachen.", "Machen Sie das Tor zu.", "Mach das Tor zu.")
    assert {(german, "Shut the gate.") for german in moods} <= orders


def test_cleaning_respells_and_drops_what_differs():
    pairs = [Pair("Er sagt, daß er „Spaß“ hat.", "He says that he has “fun”."), Pair("Es sind 12.", "There are 13.")]
    assert list(cleaned(pairs, noisy=True)) == [('Er sagt, dass er "Spaß" hat.', 'He says that he has "fun".')]


def test_cleaning_counts_the_hours_after_noon_to_twelve():
    [pair] = cleaned([Pair("Er geht um 17 Uhr.", "He leaves at 17 o'clock.")], noisy=False)
    assert pair.english == "He leaves at 5 p.m."


def test_an_excluded_sentence_is_known_in_any_spelling(tmp_path):
    (file := tmp_path / "notes.md").write_text("Die Tür ist\nzu groß. Wir warten.\n\n| `Nur Mut!` | x |\n", "utf-8")
    assert {key("die tuer ist zu gross"), key("NUR MUT")} <= keys_of(texts_in(file))


@pytest.fixture(scope="module")
def base():
    torch.manual_seed(0)
    tokenizer = Subwords.fit(["the Hund", "ax aq", *ROW.pair] * 50, vocabulary=400)
    layers = {"encoder_layers": 2, "decoder_layers": 1}
    sizes = EncoderDecoderConfig(
        width=32, heads=2, feed_forward=48, dropout=0, positions=0, count_from_end=False, **layers
    )
    state = Network(sizes, tokenizer).state_dict()
    return {name: 0.3 * torch.randn_like(value) for name, value in state.items()}, tokenizer, sizes


def test_a_grown_network_computes_what_its_base_does(base):
    state, tokenizer, sizes = base
    larger = replace(sizes, feed_forward=sizes.feed_forward + 384, encoder_layers=sizes.encoder_layers + 2)
    source, target = (torch.tensor(tokenizer.encode([text])) for text in ROW.pair)
    outputs = []
    for config, weights in ((sizes, state), (larger, grow(state, tokenizer, tokenizer, larger))):
        network = Network(config, tokenizer).eval()
        network.special = tokenizer.special
        network.load_state_dict(weights)
        outputs.append(network.advance(target, network.start(source))[0] @ network.projection.T)
    torch.testing.assert_close(*outputs, atol=1e-4, rtol=1e-4)


def test_a_new_piece_is_made_of_the_old_ones_that_spell_it(base):
    state, old, sizes = base
    new = Subwords.fit([f"the Hundxq the Hundxq {number}" for number in range(50)], vocabulary=400)
    before, after = state["embedding.weight"], grow(state, old, new, sizes)["embedding.weight"]
    assert torch.equal(after[new.encode(["the"])[0]], before[old.encode(["the"])[0]])
    (piece,), parts = after[new.encode(["Hundxq"])[0]], before[old.encode(["Hundxq"])[0]]
    torch.testing.assert_close(piece.norm(), parts.norm(dim=1).mean())
    assert torch.cosine_similarity(piece, parts[0], dim=0) > 0.6
