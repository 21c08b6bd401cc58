import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from seqdeck.engine.documents import FORMATS
from seqdeck.engine.errors import SeqdeckError
from tests.engine.documents.scripted import MARKUP, Scripted, asked, pieces, shout, translated

SCRIPTS = {
    "shouts": shout,
    "drops markup": lambda text: re.sub(MARKUP, "", shout(text)),
    "drops one mark": lambda text: re.sub(MARKUP, "", shout(text), count=1),
    "says it twice": lambda text: f"{shout(text)} {shout(text)}",
    "turns it round": lambda text: " ".join(reversed(shout(text).split())),
    "writes markup": lambda text: f"# 1. **{shout(text)}** | _x_ <b> [a](b) `c` ~~d~~ - > ① -->",
    "writes a list": lambda text: f"1. {shout(text)} \\",
    "is brief": lambda text: "Yes",
    "is silent": lambda text: "",
}
WORDS = st.sampled_from(["der", "Hund", "läuft", "über", "die", "Wiese", "nicht,", "heute.", "Warum?", "12", "Dr."])
INLINE = st.sampled_from(
    """**sehr~gut** *kaum* _so_ ~~alt~~ `a~b` [ein~Link](a/b.md) [Text][ref] [ref] ![Bild](b.png) <b>fett</b> &amp;
    **[beides](u)** <https://a.org> www.a.org/b {name} \\* <kbd>Strg</kbd> <br> ***stark*** &auml;hnlich""".split()  # noqa: SIM905
).map(lambda piece: re.sub(r"(?<=\w)~(?=\w)", " ", piece))
PLAIN_LINE = st.lists(WORDS, min_size=1, max_size=9).map(" ".join)
LINE = st.tuples(WORDS, st.lists(WORDS | INLINE, max_size=8)).map(lambda parts: " ".join([parts[0], *parts[1]]))


def _within(first, rest):
    return st.lists(LINE, min_size=1, max_size=3).map(lambda lines: first + f"\n{rest}".join(lines))


BLOCK = st.one_of(
    *(
        _within(*margins)
        for margins in [("", ""), ("> ", "> "), ("- ", "  "), ("1. a\n   * ", "     "), ("> - ", ">   ")]
    ),
    LINE.map("## {}".format),
    LINE.map("{}\n===".format),
    LINE.map("{0}  \n{0}".format),
    st.tuples(LINE, LINE).map(lambda cells: "| {} | b |\n|:-|-:|\n| 1 | {} |".format(*cells)),
    st.sampled_from(["```sh\nrm -rf der Hund\n```", "***", "<pre>\nder Hund\n</pre>", "<!-- der Hund -->"]),
)
MARKDOWN = st.lists(BLOCK, max_size=4).map(lambda blocks: "\n\n".join([*blocks, "[ref]: /ziel\n"]))
CUE_LINE = st.tuples(st.sampled_from(["{}", "- {}", "<i>{}</i>", "{{\\an8}}{}", "Ja <b>{}</b> so"]), PLAIN_LINE)
CUES = st.lists(st.lists(CUE_LINE.map(lambda line: line[0].format(line[1])), max_size=2).map("\n".join), max_size=6)
SRT = CUES.map(lambda cues: "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues)))
TEXT = st.lists(st.tuples(st.sampled_from(["", "", "\n", "> ", "  - ", "\t"]), PLAIN_LINE).map("".join), max_size=8)


def markdown_form(text):
    """As another parser than ours sees it: the blocks in their order, and the markup that each holds."""
    return [
        (
            (token.type, token.tag, token.markup, token.attrs, "" if token.children else token.content),
            Counter(
                (one.type, one.attrs.get("href"), one.attrs.get("src"), one.content if one.type != "image" else "")
                for one in token.children or []
                if one.type not in ("text", "softbreak")
            ),
        )
        for token in MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    ]


def subtitle_form(text):
    cues = re.split(r"(\d\n.* --> .*\n)", text)
    return cues[1::2], [
        (bool(re.search(r"\w", cue)), sorted(re.findall(r"<.*?>|\{.*?\}", cue)), cue.count("\n\n"))
        for cue in cues[2::2]
    ]


@given(
    st.lists(st.sampled_from([*"\n\n\n  \t*_`[]()<>|#-\\!.&;$~1", "\r\n", "Wort", "ab", "<b>", "</b>", "\U000f0000"]))
)
def test_with_a_model_that_copies_any_document_comes_back_as_it_was(bits):
    text = "".join(bits)
    for form, document in [("text", text), ("markdown", text), ("srt", f"1\n00:00:01,000 --> 00:00:02,000\n{text}")]:
        assert translated(document, form, str) == document
        assert translated(document, form).count("\n") <= document.count("\n")


@given(MARKDOWN)
def test_markdown_keeps_its_form_whatever_the_model_writes(text):
    for name, script in SCRIPTS.items():
        assert markdown_form(translated(text, "markdown", script)) == markdown_form(text), name
    assert not re.search("Wiese|läuft", translated(text, "markdown", SCRIPTS["drops markup"]))


@given(SRT)
def test_subtitles_keep_their_form_whatever_the_model_writes(text):
    for name, script in SCRIPTS.items():
        assert subtitle_form(translated(text, "srt", script)) == subtitle_form(text), name
    assert translated(text, "srt").upper() == text.upper()


@given(TEXT, st.sampled_from(["\n", "\r\n", "\r"]))
def test_text_keeps_its_lines(lines, end):
    text = "\n".join(lines).replace("\n", end)
    assert translated(text, "text") == text.upper()


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            "Wir können den Termin am nächsten Dienstag leider\nnicht halten. Wir melden uns am 3.\nMai.",
            ["Wir können den Termin am nächsten Dienstag leider nicht halten. Wir melden uns am 3. Mai."],
        ),
        (
            "> Die ganze Ware kommt mit der Liefe-\n> rung am Montag.",
            ["Die ganze Ware kommt mit der Lieferung am Montag."],
        ),
        ("- Ein Topf, der auch auf dem alten Herd\n  noch geht.", ["Ein Topf, der auch auf dem alten Herd noch geht."]),
        ("1. Zwiebeln holen\n2. Wasser kochen", ["Zwiebeln holen", "Wasser kochen"]),
        ("Montag\tgeschlossen\nName | Einkauf", ["Montag", "geschlossen", "Name", "Einkauf"]),
        ("Stadtwerke Neustadt am Rübenberge\nAbteilung für große Kunden\nHauptstraße 5", None),
        ("Zutaten:\n200 g Reis\neine Prise Salz\netwas Öl\nAlles gut mischen.", None),
        ("Hallo Tim,\nich komme morgen erst am späten Abend nach Hause.\nViele Grüße\nAnna", None),
        ("Von: Petra Klein aus dem Einkauf\nBetreff: Kommen Sie am Freitag?", None),
    ],
)
def test_wrapped_lines_are_joined_and_others_stand_alone(text, sentences):
    assert asked(text, "text") == (sentences or text.split("\n"))


def test_only_the_prose_of_markdown_is_translated():
    text = (
        "---\ntitle: klein\n---\n# eins {#id}\n\n- [x] zwei `code` [drei](ziel 'titel') [vier] [a.md](a.md)[^n]\n\n"
        "<p align='center'>fünf &amp; <b>sechs</b></p>\n\n    code\n\n| sieben \\| acht | $x$ |\n|-|-|\n\n"
        "[vier]: ziel\n[^n]: neun https://a.org/b\n"
    )
    words = "eins|zwei|drei|fünf|sechs|sieben|acht|neun"
    expected = re.sub(words, lambda word: word[0].upper(), text).replace("[vier] ", "[VIER][vier] ")
    assert translated(text, "markdown") == expected


def test_links_that_change_places_keep_their_addresses():
    turned = translated(
        "[eins](a) vor [zwei](b)", "markdown", lambda text: " VOR ".join(shout(text).split(" VOR ")[::-1])
    )
    assert turned == "[ZWEI](b) VOR [EINS](a)"


def test_lost_markup_costs_only_its_sentence_and_gets_a_remark():
    task = Scripted(SCRIPTS["drops markup"])
    [piece] = pieces("Das geht gut. Lösche **nie** den Ordner.", "markdown", task)
    assert piece.output == "DAS GEHT GUT. LÖSCHE **NIE** DEN ORDNER."
    assert [answer.input for answer in piece.answers] == ["Das geht gut.", "Lösche", "nie", "den Ordner."]
    assert "piece by piece" in piece.notes[0]


def test_a_sentence_runs_over_cues_but_not_over_speakers_or_a_pause():
    cues = [(1, "<i>Als ich kam,</i>\n<i>war die Tür</i>"), (2, "offen."), (3, "- Wer\n- Ich"), (9, "war es.")]
    text = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in cues)
    assert asked(text, "srt") == ["Als ich kam, war die Tür offen.", "Wer", "Ich", "war es."]


@pytest.mark.parametrize("form", FORMATS)
def test_an_empty_document_stays_empty_and_bytes_are_refused(form):
    assert translated("", form) == ""
    with pytest.raises(SeqdeckError, match="Line 2"):
        translated("Hund\n\udcff", form)
