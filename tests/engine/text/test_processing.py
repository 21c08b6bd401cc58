"""What is done around a translator, and what its data must show for each step to be taken."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine.text import checks
from seqdeck.engine.text.processing import Processing
from seqdeck.engine.text.spans import with_spans
from seqdeck.engine.text.truecasing import Truecaser

EVERYTHING = Processing(
    source_language="de", split_sentences=True, truecase=True, keep_margins=True, protect_spans=True
)
CASES = Truecaser("Hund Jahrhundert Mai der er im schläft sie")


def texts(line, processing=EVERYTHING):
    return [segment.text for segment in processing.segments(line, CASES)]


@pytest.mark.parametrize(
    "pairs",
    [
        [("24.02.1993", "1993-02-24"), ("19 August 1953", "1953-08-19"), ("3. Mai 2001", "2001-05-03")],
        [("abaque", "a b a k"), ("Paris", "p a ʁ i")],
        [("- git add . && git commit", "stage and commit")],
    ],
)
def test_data_that_is_not_sentences_gets_no_step(pairs):
    processing = Processing.for_pairs(pairs)
    assert processing == Processing(fold=processing.fold, growth=processing.growth)
    assert [texts(source, processing) for source, _ in pairs] == [[source] for source, _ in pairs]


@pytest.mark.parametrize(
    ("language", "source", "line", "count"),
    [
        ("es", "La señora come una manzana en la casa de su hermano.", "La Sra. García come. El niño duerme.", 2),
        ("ru", "Собака бежит по улице и очень громко лает.", "Он живёт в г. Москва. Собака спит.", 2),
        ("zh", "今天，老师们在商店里买了很多鸡蛋。", "他们卖鞋子！我们卖鸡蛋。你呢？", 3),
        ("hi", "राजा काली बिल्ली को देखता है।", "राजा देखता है। शिक्षक चाबी बेचता है।", 2),
    ],
)
def test_sentences_are_split_by_their_own_language(language, source, line, count):
    processing = Processing.for_pairs([(source, "The old man sees a dog in the street.")])
    assert processing.languages == (language, "en")
    assert len(texts(line, processing)) == count
    assert "".join(texts(line, processing)).replace(" ", "") == line.replace(" ", "")


def test_a_summariser_reads_all_of_its_input():
    long = "Der Hund schläft im Garten. Die Katze sitzt auf dem Dach. " * 12
    assert texts(long, Processing.for_pairs([(long, "Tiere ruhen.")])) == [long.strip()]


def test_quotes_that_the_data_has_are_kept_and_others_are_plain():
    processing = Processing.for_pairs([("Er sagt „ja“ zu uns.", "He says “yes” to us.")])
    assert processing.pair("Er sagt „ja“.", "He says “yes”.", CASES) == ("Er sagt „ja“.", "He says “yes”.")
    assert texts("Er ﬁndet «das» Schi\xadﬀ.", processing) == ['Er findet "das" Schiff.']


def test_an_ordinal_ends_no_sentence():
    assert texts("Er schläft im 19. Jahrhundert. Er ist 25. Sie ist 30.") == [
        "Er schläft im 19. Jahrhundert.",
        "Er ist 25.",
        "Sie ist 30.",
    ]
    assert (texts("3. Mai"), texts("3. Der Hund")) == (["3. Mai"], ["Der Hund"])


def test_truecasing_leaves_code_and_placeholders_alone():
    assert texts("DER HUND SCHLÄFT") == texts("der hund schläft") == ["Der Hund schläft"]
    assert texts("der {hund} schläft im <hund>") == ["Der {hund} schläft im <hund>"]
    assert texts("rm -rf build/ hund/") == ["rm -rf build/ hund/"]


def test_training_reads_a_pair_as_a_line_is_read():
    source, target = "  - der hund schläft im www.hund.de 🐕", "  - The dog sleeps at www.hund.de 🐕"
    assert EVERYTHING.pair(source, target, CASES) == (*texts(source), "The dog sleeps at ①")


@given(st.lists(st.sampled_from(["Hund", "Er.", "12", "3,5", "🐕", "x@y.de", "`a`", "①", "東京", "-", "€", "!"])))
def test_around_a_model_that_copies_nothing_is_lost_or_moved(words):
    segments = EVERYTHING.segments(" ".join(words), CASES)
    whole = "".join(one.before + with_spans(one.text, one.spans) + one.after for one in segments)
    assert whole.replace(" ", "") == "".join(words)


@pytest.mark.parametrize(
    ("source", "answer", "lost"),
    [
        ("Es kostet 15 000 Euro.", "It costs 15,000 euros.", []),
        ("Es kostet 15 000 Euro.", "It costs 15 euros.", ["15 000"]),
        ("Er ist 2.962 Meter hoch.", "It is 2962 metres high.", []),
        ("Er ist 2.962 Meter hoch.", "It is 2.962 metres high.", ["2.962"]),
        ("Er wiegt 3,125 Kilo.", "It weighs 3,125 kilos.", ["3,125"]),
        ("Es sind 1.250,50 €.", "It is €1,250.50.", []),
        ("Um 19.30 Uhr am 14.03.2024.", "At 7:30 p.m. on March 14, 2024.", []),
        ("Um 19 Uhr.", "At 7 a.m.", ["19"]),
        ("Um 8 Uhr auf Gleis 5.", "At eight.", ["5"]),
        ("5 von 5", "five of them", ["5"]),
        ("Es sind -5 Grad.", "It is 5 degrees.", ["-5"]),
        ("Es sind -5 °C.", "It is minus 5 degrees Celsius.", []),
        ("Seiten 3-5", "Pages 3 to 5", []),
        ("Ich habe 5 € und er 10 $.", "I have $5 and he has €10.", ["5", "10"]),
        ("Nur 3 % sind da.", "Only 3 are there.", ["%"]),
        ("Hallo {name}, <b>du</b>!", "Hello {Name}, <b>you!", ["{name}", "</b>"]),
        ("Die Datei %s fehlt.", "The file%s is missing.", ["%s"]),
        ("Datei %1$d: %s", "File %1$d: %s", []),
        ("Schreib an a@b.de 🐕 jetzt.", "Write to a@b.com now.", ["a@b.de", "🐕"]),
    ],
)
def test_the_check_knows_how_each_language_writes_numbers(source, answer, lost):
    assert checks.lost(source, answer, "de", "en") == lost


@given(st.text("0123456789.,: -€%$<>{}ab", max_size=30))
def test_a_copy_loses_nothing(text):
    assert checks.lost(text, text, "de", "de") == []


@pytest.mark.parametrize(("written", "protected"), [("a{}@b.org", True), ("an address", False)])
def test_spans_are_protected_only_where_the_targets_copy_them(written, protected):
    pairs = [(f"Bitte schreib an a{n}@b.org zurück.", f"Please write to {written.format(n)}.") for n in range(200)]
    assert Processing.for_pairs(pairs).protect_spans == protected
