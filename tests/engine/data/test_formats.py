"""Each format, written by the library that people write it with, gives the same examples."""

import datetime
import io
import json
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from seqdeck.engine.data.examples import Example
from seqdeck.engine.data.sets import read_examples
from seqdeck.engine.errors import SeqdeckError
from tests.engine.data.test_files import CONLLU, PAIRS, TSV, pairs, saved, table

DE, EN = ("".join(f"{line}\n" for line in side) for side in zip(*PAIRS, strict=True))
NESTED = [{"id": at, "translation": {"de": de, "en": en}} for at, (de, en) in enumerate(PAIRS)]
UNITS = "".join(
    f'<tu><tuv xml:lang="en-GB"><seg>{en}</seg></tuv>\n'
    f'<tuv xml:lang="de-DE"><seg><bpt i="1">&lt;b&gt;</bpt><hi>{de[:3]}</hi>{de[3:]}</seg></tuv></tu>'
    for de, en in PAIRS
)
TMX = f'<?xml version="1.0"?>\n<tmx version="1.4"><header srclang="de-DE"/><body>{UNITS}</body></tmx>'
TAGGED = [Example("EU rejects #", "B-ORG O O"), Example("Peter", "B-PER")]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parquet(records, features=None):
    import pyarrow.parquet

    found = pyarrow.Table.from_pylist(records)
    if features:
        found = found.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    pyarrow.parquet.write_table(found, out := io.BytesIO())
    return out.getvalue()


def xlsx(rows, cover=()):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(cover)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


FORMS = {
    "flat.jsonl": lambda: json_lines({"target": en, "source": de, "score": 1} for de, en in PAIRS),
    "nested.txt": lambda: json_lines(NESTED),
    "lists.jsonl": lambda: json_lines(PAIRS),
    "list.json": lambda: json.dumps(NESTED, indent=2),
    "nested.parquet": lambda: parquet(NESTED),
    "book.xlsx": lambda: xlsx([["Phrases"], [], ["German", "English"], *PAIRS]),
    "covered.xlsx": lambda: xlsx(PAIRS, cover=["See the next sheet"]),
    "list.jsonl": lambda: json.dumps(NESTED),
    "gap.jsonl": lambda: json_lines([{"de": None, "en": "Alone."}, *(one["translation"] for one in NESTED)]),
    "keys.jsonl": lambda: json_lines({"translation": {"en": en, "de": de}} for de, en in PAIRS),
    "offset.xlsx": lambda: xlsx([[], *((None, *pair) for pair in PAIRS)]),
    "memory.tmx": lambda: TMX,
    "memory.xml": lambda: TMX.encode("utf-16"),
    "table.zip": lambda: zipped({"_about.txt": "About.", "deu.txt": TSV, "__MACOSX/._deu.txt": b"\0\5"}),
    "moses.zip": lambda: zipped({"README": "Hi", "x.de-en.en": EN, "x.de-en.de": DE, "x.de-en.ids": "1"}),
}


@pytest.mark.parametrize("name", FORMS)
def test_any_format_gives_the_same_pairs(name):
    assert pairs(saved(FORMS[name](), name)) == PAIRS


@pytest.mark.parametrize("name", ["nested.txt", "nested.parquet", "memory.tmx", "moses.zip"])
def test_languages_name_columns(name):
    assert pairs(saved(FORMS[name](), name), columns="en,de") == [pair[::-1] for pair in PAIRS]


@pytest.mark.parametrize("name", ["nested.txt", "list.json", "nested.parquet", "book.xlsx", "memory.tmx", "table.zip"])
def test_a_file_that_was_cut_short_is_refused(name):
    with pytest.raises(SeqdeckError, match=name):
        pairs(saved(FORMS[name]()[:-30], name))


def test_columns_are_joined_and_asked_for():
    path = saved("Hund\tHunde\tN;PL\ngehen\tging\tV;PST\n")
    assert pairs(path, columns="1+3,2") == [("Hund N;PL", "Hunde"), ("gehen V;PST", "ging")]
    with pytest.raises(SeqdeckError, match=r"1: 'Hund', 2: 'Hunde', 3: 'N;PL'.*--columns 1,2"):
        pairs(path)
    with pytest.raises(SeqdeckError, match="no column '4'"):
        pairs(path, columns="1,4")
    named = saved(table([("Stem", "Plural", "Case"), ("Hund", "Hunde", "N")]), "a.csv")
    assert pairs(named, columns="stem+case,plural") == [("Hund N", "Hunde")]


def test_a_spreadsheets_numbers_and_dates_read_as_typed():
    rows = [("zwölf", 12), ("halb", 0.5), ("Neujahr", datetime.datetime(2020, 1, 1))]
    assert [target for _, target in pairs(saved(xlsx(rows), "a.xlsx"))] == ["12", "0.5", "2020-01-01"]


def test_passages_keep_their_indentation_and_no_markup():
    code = [Example("def f():"), Example("    return 1")]
    Path("folder/.git").mkdir(parents=True)
    for name, content in {"a.py": "def f():\n", "b.py": "    return 1\n", ".git/index": "\0"}.items():
        saved(content, f"folder/{name}")
    records = saved(json_lines([{"url": "x", "text": "def f():\n    return 1"}]))
    assert read_examples("continue", ["folder"]).examples == read_examples("continue", [records]).examples == code
    with pytest.raises(SeqdeckError, match="--columns de-de"):
        read_examples("continue", [saved(TMX)])


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("a.annotated", "EU\tB-ORG\nrejects\tO\n#\tO\n\t\nPeter\tB-PER", None),
        ("a.txt", "-DOCSTART- -X- O\n\nEU NNP B-ORG\nrejects VBZ O\n# # O\n\nPeter NNP B-PER\n", None),
        ("a.tsv", "# id = 1\n1\tEU\tB-ORG\tO\n2\trejects\tO\tO\n3\t#\tO\tO\n\n1\tPeter\tB-PER\tO\n", "2,3"),
        ("a.csv", "word,tag\nEU,B-ORG\nrejects,O\n#,O\n,\nPeter,B-PER\n", None),
        ("a.tsv", "EU rejects #\tB-ORG O O\nPeter\tB-PER\n", None),
        ("a.jsonl", json_lines({"tokens": one.source.split(), "ner": one.target.split()} for one in TAGGED), None),
    ],
)
def test_any_format_gives_the_same_tagged_sentences(name, content, columns):
    assert read_examples("tag", [saved(content, name)], columns).examples == TAGGED


def test_numbered_tags_get_their_names():
    records = [{"tokens": ["EU", "rejects", "#"], "ner_tags": [1, 0, 0]}, {"tokens": ["Peter"], "ner_tags": [2]}]
    features = {"ner_tags": {"feature": {"names": ["O", "B-ORG", "B-PER"], "_type": "ClassLabel"}}}
    assert read_examples("tag", [saved(parquet(records, features), "a.parquet")]).examples == TAGGED


def test_conllu_with_other_tags_or_too_few():
    def tags(upos, columns=None):
        path = saved(f"1\tThe\t_\t{upos}\tDT\t_\t_\t_\t_\t_\n2\tdog\t_\t_\tNN\t_\t_\t_\t_\t_\n")
        return read_examples("tag", [path], columns).examples[0].target

    assert tags("DET") == "DET _"
    assert tags("_") == tags("DET", "form,xpos") == tags("DET", "2,5") == "DT NN"
    with pytest.raises(SeqdeckError, match="No word"):
        tags("DET", "form,feats")
    assert read_examples("continue", [saved(CONLLU)]).examples == [Example("I ca n't")]


def test_an_endless_sentence_is_cut():
    found = read_examples("tag", [saved("a/X " * 2500)])
    assert [len(example.source.split()) for example in found.examples] == [1000, 1000, 500]


@pytest.mark.parametrize(
    ("name", "content", "called"),
    [
        ("a.txt", b"%PDF-1.4\nwords", "PDF"),
        ("a.docx", zipped({"word/document.xml": "<w/>"}), "Word"),
        ("a.rtf", "{\\rtf1 words}", "RTF"),
        ("page", "<!DOCTYPE html><p>words", "HTML"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(20), "png"),
    ],
)
def test_another_format_is_refused_by_its_name(name, content, called):
    with pytest.raises(SeqdeckError, match=f"{name} is .*{called}"):
        read_examples("continue", [saved(content, name)])


def test_a_table_takes_a_few_times_its_size_to_read():
    path = saved("".join(f"{n} {'Bären laufen. ' * 4}\t{n} {'Bears are running. ' * 3}\n" for n in range(15_000)))
    tracemalloc.start()
    try:
        read_examples("translate", [path])
        assert tracemalloc.get_traced_memory()[1] < 4 * path.stat().st_size
    finally:
        tracemalloc.stop()
