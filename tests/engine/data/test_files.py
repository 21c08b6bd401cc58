"""A file as people save it reads as a clean one does, or is refused with its line and the cause."""

import bz2
import csv
import gzip
import io
import lzma
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data import text
from engine.data.corpora.words import STRINGS
from engine.data.examples import Example, hold_out
from engine.data.files import read_parallel, read_passages, read_tagged
from engine.errors import SeqdeckError

PAIRS = [("Der Bär läuft, und zwar schnell.", "The bear runs; quickly."), ("Größe zählt.", 'He said "no".')]
PAIRS += [("Ein Café öffnet.", "A café opens.")]
TSV = "".join(f"{source}\t{target}\n" for source, target in PAIRS)
CONLLU = (
    "# text = I can't.\n1\tI\t_\tPRON\t_\t_\t_\t_\t_\t_\n2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "2\tca\t_\tAUX\t_\t_\t_\t_\t_\t_\n3\tn't\t_\tPART\t_\t_\t_\t_\t_\t_\n3.1\tx\t_\tX\t_\t_\t_\t_\t_\t_\n\n"
)


def saved(content, name="data.txt"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def pairs(*paths):
    return [example[:2] for example in read_parallel(paths).examples]


def table(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


FORMS = {
    "clean.tsv": TSV,
    "bom.tsv": TSV.encode("utf-8-sig"),
    "utf16.tsv": TSV.encode("utf-16"),
    "utf16be.tsv": ("\ufeff" + TSV).encode("utf-16-be"),
    "windows.tsv": TSV.encode("cp1252"),
    "crlf.tsv": TSV.replace("\n", "\r\n"),
    "unended.tsv": TSV.rstrip(),
    "empty-rows.tsv": "\n" + TSV.replace("\n", "\n\t\n\n"),
    "header.tsv": "German\tEnglish\n" + TSV,
    "title.tsv": "My phrases\n\nsource\ttarget\n" + TSV,
    "spare-column.tsv": TSV.replace("\n", "\t\n"),
    "decomposed.tsv": unicodedata.normalize("NFD", TSV),
    "excel.tsv": table(PAIRS, delimiter="\t"),
    "commas.csv": table(PAIRS),
    "semicolons.csv": table([("de", "en"), *PAIRS], delimiter=";").encode("cp1252"),
    "named.csv": table([("id", "Target", "Source"), *((7, target, source) for source, target in PAIRS)]),
    "wrapped.tsv": table([(source.replace(" ", "\n", 1), target) for source, target in PAIRS], delimiter="\t"),
    "quoted.csv": table(PAIRS, quoting=csv.QUOTE_ALL),
    "hinted.csv": "sep=;\n" + table(PAIRS, delimiter=";"),
    "packed.tsv.gz": gzip.compress(TSV.encode()),
    "packed.tsv.bz2": bz2.compress(TSV.encode("utf-16")),
    "packed.csv.xz": lzma.compress(table(PAIRS).encode()),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_table_in_any_form_gives_the_same_pairs(name):
    assert pairs(saved(FORMS[name], name)) == PAIRS


def test_a_stray_quote_in_a_tsv_swallows_nothing():
    assert pairs(saved('"Halt\tStop\nGeh\tGo"\nJa\tYes\n')) == [('"Halt', "Stop"), ("Geh", 'Go"'), ("Ja", "Yes")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'Ja,Yes\n"Halt,Stop\nGeh,Go\n', "a.csv, line 2: a quote"),
        ("a.csv", 'Ja,Yes\n"Halt,Stop\nGeh,Go"\nNein,No\n', "a.csv, line 2: a quote"),
        ("a.csv", "Ja,Yes\nNein,No\nJa, gut,Yes\n", "a.csv, line 3: 3 columns"),
        ("a.csv", "1,Ja,Yes\n2,Nein,No\n", "a.csv, line 1: 3 columns"),
        ("a.tsv", "1\tJa\tYes\n", "a.tsv, line 1: 3 columns"),
        ("a.txt", "Ein Hund.\nEine Frau.\n", "a.txt, line 1: expected a source and a target"),
        ("a.tsv", TSV.encode("utf-16-le"), "a.tsv, line 1: these bytes are not text"),
        ("a.gz", b"not gzip", "Cannot read a.gz"),
        ("a.txt", bytes(range(256)) * 4, "a.txt.*not text"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(name, content, message):
    with pytest.raises(SeqdeckError, match=message):
        pairs(saved(content, name))


def test_parallel_files_of_different_lengths_are_refused_with_both_counts():
    with pytest.raises(SeqdeckError, match=r"de has 100 lines and en has 99"):
        pairs(saved("Hund\n" * 100, "de"), saved("dog\n" * 99, "en"))


def test_a_blank_side_drops_its_pair_and_keeps_the_rest_aligned():
    def side(prefix, blank):
        return saved("".join(f"{prefix}{line}\n" if line != blank else "\n" for line in range(1, 101)), prefix)

    examples, notes = read_parallel([side("de", 7), side("en", 40)])
    assert [example[:2] for example in examples] == [(f"de{n}", f"en{n}") for n in range(1, 101) if n not in (7, 40)]
    assert notes == ["Dropped 2 of the pairs for a blank side, the first at line 7."]


def test_only_line_feeds_end_lines():
    odd = "a\u2028b\x0bc\x0cd\x85e"
    assert pairs(saved(f"{odd}\nzwei\n", "de"), saved("one\ntwo\n", "en")) == [(odd, "one"), ("zwei", "two")]


def test_conllu_files_joined_with_their_marks():
    joined = read_tagged([saved(CONLLU.encode("utf-8-sig") * 2)]).examples
    assert joined == read_tagged([saved(CONLLU * 2)]).examples == [Example("I ca n't", "PRON AUX PART")] * 2


def test_slashed_words_may_hold_slashes():
    assert read_tagged([saved("1/2/NUM and/or/CONJ\n")]).examples == [Example("1/2 and/or", "NUM CONJ")]
    with pytest.raises(SeqdeckError, match="line 2: 'dog' is not word/TAG"):
        read_tagged([saved("a/DET\nthe/DET dog\n")])


@pytest.mark.parametrize("word", ["Bär", "Straße", "été", "„Müll“ – 5 €", "año"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_one_word_is_enough_to_tell_the_encoding(word, encoding):
    assert text.read_lines(saved(f"{word}\n".encode(encoding))) == [word]


@pytest.mark.parametrize(
    ("line", "encoding"),
    [("Собака спит в парке.", "cp1251"), ("Ο σκύλος κοιμάται.", "cp1253"), ("śpi w łóżku", "cp1250")],
)
def test_another_code_page_is_refused_and_not_misread(line, encoding):
    with pytest.raises(SeqdeckError, match="Save it as UTF-8"):
        text.read_lines(saved(f"{line}\tThe dog sleeps.\n".encode(encoding) * 3))


def test_one_accent_far_into_a_file_is_read_rightly():
    lines = ["plain words and more"] * 50_000 + ["Bär"]
    assert text.read_lines(saved("\n".join(lines).encode("cp1252"))) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_longer_than_the_sample_that_tells_its_encoding(monkeypatch, encoding):
    monkeypatch.setattr(text, "_SAMPLE", 10)
    assert text.read_lines(saved(("Bären äsen\n" * 9).encode(encoding))) == ["Bären äsen"] * 9


def test_random_strings_are_not_taken_for_binary():
    lines = [example.source for example in STRINGS.load().test[:500]]
    assert text.read_lines(saved("\n".join(lines))) == lines


def test_limits_are_refused_by_name(monkeypatch):
    monkeypatch.setattr(text, "LONGEST_DATA_LINE", 100)
    with pytest.raises(SeqdeckError, match="line 2: longer than the 100 characters"):
        text.read_lines(saved("a\n" + "b" * 101))
    monkeypatch.setattr(text, "LARGEST_FILE", 1 << 20)
    with pytest.raises(SeqdeckError, match="more than 1 MB"):
        text.read_lines(saved(gzip.compress(b"word\n" * 300_000), "bomb.gz"))


words = st.text(st.characters(categories=("L", "N", "P", "S")), min_size=1, max_size=8).map(text.tidy)
cells = st.lists(words, min_size=1, max_size=4).map(lambda some: " ".join(some) + ".")


@given(st.lists(cells, min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_any_text_comes_back_as_it_was_saved(lines, encoding, end):
    path = saved("".join(line + end for line in lines).encode(encoding))
    assert [example.source for example in read_passages([path]).examples] == lines


@given(st.lists(st.tuples(cells, cells), min_size=1), st.sampled_from(",;\t"))
def test_any_pairs_come_back_from_a_spreadsheet(rows, separator):
    assert pairs(saved(table(rows, delimiter=separator, quoting=csv.QUOTE_ALL), "data.csv")) == rows


@given(st.binary(max_size=60) | st.text('ab/\t,;"\n\r 1#_-.', max_size=40).map(str.encode))
def test_no_bytes_crash_a_reader(content):
    for reader in (read_passages, read_parallel, read_tagged):
        try:
            assert all(example.source for example in reader([saved(content, "data.csv")]).examples)
        except SeqdeckError as error:
            assert "data.csv" in str(error)


@given(st.lists(cells), st.integers(1, 7))
def test_a_pipe_gives_the_same_lines_however_its_bytes_arrive(lines, size):
    class Dripping(io.BytesIO):
        def read1(self, _):
            return super().read1(size)

    stream = Dripping("".join(f"{line}\r\n" for line in lines).encode())
    assert [line for arrived in text.arriving_lines(stream) for line in arrived] == lines


def test_our_split_puts_no_source_on_both_sides():
    splits = hold_out([Example(f"de {n}", f"en {n}") for n in range(50)] * 20, valid=5, test=5)
    parts = [{example.source for example in part} for part in (splits.train, splits.valid, splits.test)]
    assert list(map(len, parts)) == [40, 5, 5]
    assert len(set.union(*parts)) == 50
