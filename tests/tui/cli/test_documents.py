from pathlib import Path

import pytest

import seqdeck as api
from seqdeck.engine.tasks.translate import Translate
from tests.engine.documents.scripted import Scripted, shout
from tests.support.commands import seqdeck

PAGE = "# Größe\r\n\r\n```\r\ncode\r\n```\r\nLies **das** hier.\r\n"
SHOUTED = "# GRÖßE\r\n\r\n```\r\ncode\r\n```\r\nLIES **DAS** HIER.\r\n"


@pytest.fixture
def shouting(monkeypatch):
    monkeypatch.setattr(Translate, "answer", Scripted(shout).answer)


@pytest.mark.filterwarnings("ignore:a.MD. Read as")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_a_pipe_and_python_agree(shouting, encoding):
    Path("a.MD").write_bytes(PAGE.encode(encoding))
    assert seqdeck("translate", "--input", "a.MD").out == SHOUTED
    assert seqdeck("translate", "--format", "markdown", stdin=PAGE.encode(encoding)).out == SHOUTED
    model = api.load("translate")
    assert model.document(Path("a.MD")).output == model.document(PAGE, format="markdown").output == SHOUTED


def test_lines_can_still_be_asked_for_and_json_has_an_object_a_passage(shouting):
    Path("a.md").write_bytes(PAGE.encode())
    assert "CODE" in seqdeck("translate", "--input", "a.md", "--format", "lines").lines
    records = seqdeck("translate", "--input", "a.md", "--json").records
    assert [(one["line"], one["output"], one["confidence"]) for one in records] == [
        (1, "GRÖßE", 0.5),
        (6, "LIES **DAS** HIER.", 0.5),
    ]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--format", "srt"], 1, "not SubRip"),
        (["--format", "text", "--n-best", 2], 2, "n-best"),
        (["--format", "text", "--columns", 1], 2, "--columns"),
        (["--input", "missing.md"], 1, "missing.md"),
    ],
)
def test_what_is_no_document_is_refused(words, status, message):
    result = seqdeck("translate", *words, stdin="Ein Hund.\n")
    assert (result.status, result.out) == (status, "") and message in result.err


def test_the_shipped_model_keeps_the_form():
    out = seqdeck("translate", "--format", "markdown", "- Ein **Hund** liest [ein Buch](a.md) in `b`.").out
    assert out.startswith("- ") and out.count("**") == 2 and "](a.md)" in out and "`b`" in out and "Buch" not in out
