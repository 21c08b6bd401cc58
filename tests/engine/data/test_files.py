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

from seqdeck.engine.data import user_file
from seqdeck.engine.data.corpora.words import STRINGS
from seqdeck.engine.data.examples import Example, hold_out
from seqdeck.engine.data.sets import FORMATS, read_examples
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.text import lines as text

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


def pairs(*paths, **how):
    return [example[:2] for example in read_examples("translate", paths, **how).examples]


def read_tagged(paths):
    return read_examples("tag", paths)


def read_lines(path, **how):
    return [line for _, line in user_file.UserFile.at(path, **how).lines()]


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
    "cr.tsv": TSV.replace("\n", "\r"),
    "unmarked-utf16.tsv": TSV.encode("utf-16-le"),
    "mac.tsv": TSV.encode("mac-roman"),
    "numbered.csv": table([("", "de", "en"), *((7, *pair) for pair in PAIRS)]),
    "indented.csv": table([("", *pair) for pair in PAIRS]),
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
    "tab-in-cell.tsv": table([(source.replace(" ", "\t", 1), target) for source, target in PAIRS], delimiter="\t"),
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
        ("a.tsv", TSV.encode() * 66 + b"B\xe4r\tbear\n", "a.tsv, line 199: these bytes are not UTF-8"),
        ("a.tsv", TSV.encode() + TSV.encode("cp1252") * 50, "a.tsv, line 4: these bytes are not UTF-8"),
        ("a.tsv", "Пёс\tdog\n".encode() * 9 + b"\xff\tx\n", "a.tsv, line 10: these bytes are not UTF-8"),
        ("a.tsv", TSV * 9 + "a\0\tb\n", "a.tsv, line 28: these bytes are not text"),
        ("a.csv", "Ja; gut.\nNein.\nDoch.\nNie.\n", "a.csv, line 1: expected a source and a target"),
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

    *_, examples, notes = read_examples("translate", [side("de", 7), side("en", 40)])
    assert [example[:2] for example in examples] == [(f"de{n}", f"en{n}") for n in range(1, 101) if n not in (7, 40)]
    assert notes == ["de: Dropped 2 of the pairs for a blank side, the first at line 7."]


def test_only_line_feeds_end_lines():
    odd = "a\u2028b\r\x0bc\x0cd\x85e"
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
    assert read_lines(saved(f"{word}\n".encode(encoding))) == [word]


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("Собака спит в парке.", "cp1251"),
        ("Ο σκύλος κοιμάται.", "cp1253"),
        ("Mały pies śpi w łóżku, gdzieś w mieście.", "iso8859-2"),
        ("Der Bär läuft über die Straße.", "cp850"),
        ("犬が公園で寝ています。", "shift_jis"),
        ("那只狗在公园里睡觉。", "gbk"),
    ],
)
def test_another_code_page_is_read_and_named(line, encoding):
    found = read_examples("translate", [saved(f"{line}\tThe dog sleeps.\n".encode(encoding) * 3)])
    assert found.examples == [Example(line, "The dog sleeps.")] * 3
    assert found.notes[0].startswith("data.txt: Read as ")


def test_a_named_encoding_is_believed():
    assert read_lines(saved("Bär".encode()), encoding="latin-1") == ["BÃ¤r"]


@pytest.mark.parametrize("line", ["~{ab~}", "\x1b[31mred", "# coding: latin-1 ä", "BMW", "PAR1 is a gene"])
def test_what_is_valid_utf8_is_read_as_that(line):
    assert read_examples("continue", [saved(line)]).examples == [Example(line)]


def test_one_accent_far_into_a_file_is_read_rightly():
    lines = ["plain words and more"] * 50_000 + ["Bär"]
    assert read_lines(saved("\n".join(lines).encode("cp1252"))) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_that_is_read_in_several_chunks(monkeypatch, encoding):
    monkeypatch.setattr(user_file, "CHUNK", 11)
    assert read_lines(saved(("Bären äsen\n" * 9).encode(encoding))) == ["Bären äsen"] * 9


def test_random_strings_are_not_taken_for_binary():
    lines = [example.source for example in STRINGS.load().test[:500]]
    assert read_lines(saved("\n".join(lines))) == lines


def test_limits_are_refused_by_name(monkeypatch):
    monkeypatch.setattr(user_file, "LONGEST_DATA_LINE", 100)
    with pytest.raises(SeqdeckError, match="line 2: longer than the 100 characters"):
        read_lines(saved("a\n" + "b" * 101))
    monkeypatch.setattr(user_file, "LARGEST_FILE", 1 << 20)
    with pytest.raises(SeqdeckError, match="more than 1 MB"):
        read_lines(saved(gzip.compress(b"word\n" * 300_000), "bomb.gz"))


words = st.text(st.characters(categories=("L", "N", "P", "S")), min_size=1, max_size=8).map(text.tidy)
cells = st.lists(words, min_size=1, max_size=4).map(lambda some: " ".join(some) + ".")


@given(
    st.lists(cells, min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_text_comes_back_as_it_was_saved(lines, encoding, end):
    path = saved("".join(line + end for line in lines).encode(encoding))
    assert [example.source for example in read_examples("continue", [path]).examples] == lines


@given(st.lists(st.tuples(cells, cells), min_size=1), st.sampled_from(",;\t"))
def test_any_pairs_come_back_from_a_spreadsheet(rows, separator):
    assert pairs(saved(table(rows, delimiter=separator, quoting=csv.QUOTE_ALL), "data.csv")) == rows


@given(st.binary(max_size=60) | st.text('ab/\t,;"\n\r 1#_-.', max_size=40).map(str.encode))
def test_no_bytes_crash_a_reader(content):
    for task in FORMATS:
        try:
            assert all(example.source for example in read_examples(task, [saved(content, "data.csv")]).examples)
        except SeqdeckError as error:
            assert "data.csv" in str(error)


@given(st.lists(cells), st.integers(1, 7), st.sampled_from(["\r\n", "\r"]))
def test_a_pipe_gives_the_same_lines_however_its_bytes_arrive(lines, size, end):
    class Dripping(io.BytesIO):
        def read1(self, _):
            return super().read1(size)

    stream = Dripping("".join(line + end for line in lines).encode())
    assert [line for arrived in text.arriving_lines(stream) for line in arrived] == lines


def test_our_split_puts_no_source_on_both_sides():
    splits = hold_out([Example(f"de {n}", f"en {n}") for n in range(50)] * 20, valid=5, test=5)
    parts = [{example.source for example in part} for part in (splits.train, splits.valid, splits.test)]
    assert list(map(len, parts)) == [40, 5, 5]
    assert len(set.union(*parts)) == 50
