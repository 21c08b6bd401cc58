"""Users' files through the commands."""

import subprocess
from pathlib import Path

import conllu
import pandas
import pytest

from seqdeck.engine.data import inputs
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.training.prepared import key_of
from seqdeck.tui.cli.commands.answer import _as_line
from tests.engine.data.test_files import CONLLU, saved
from tests.support.commands import SEQDECK, installed, seqdeck
from tests.support.training import train


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.txt", "Bär\r\rdog\r", []),
        ("a.txt", "Bär\n\ndog\n".encode("cp850"), ["--encoding", "cp850"]),
        ("a.jsonl", '{"text": "Bär", "n": 1}\n{"n": 2}\n{"text": "dog"}\n', []),
        ("a.csv", "n,name\n1,Bär\n2,\n3,dog\n", ["--columns", "name"]),
    ],
)
def test_an_input_in_any_form_gives_a_line_for_each_row(name, content, flags):
    assert seqdeck("reverse", "--input", saved(content, name), *flags).lines == ["räB", "", "god"]


def test_a_treebank_is_written_back_with_its_own_words_and_new_tags():
    blank = CONLLU.replace("PRON", "_").replace("AUX", "_").replace("PART", "_")
    out = seqdeck("tag", "--input", saved(blank), "--conllu").out
    [sentence] = conllu.parse(out)
    assert all(word["upos"] != "_" for word in sentence if isinstance(word["id"], int))
    for before, after in zip(blank.split("\n"), out.split("\n"), strict=True):
        assert before.split("\t")[:3] + before.split("\t")[4:] == after.split("\t")[:3] + after.split("\t")[4:]
    assert installed("tag", "--conllu", stdin=blank.encode()).out == out


def test_conll_gets_a_column_of_tags():
    path = saved("-DOCSTART- O\n\nThe O\ndog's O\n\nIt O\n")
    rows = [line.split() for line in seqdeck("tag", "--input", path, "--conll").lines]
    assert [row[:2] for row in rows] == [line.split() for line in [*path.read_text().splitlines(), ""]]
    assert rows[2] == ["The", "O", "DET"]


def test_one_prompt_is_sampled_afresh_in_every_batch(monkeypatch):
    words = ["continue", "--max-tokens", 30, "--seed", 1]
    together = seqdeck(*words, stdin="The\n" * 4).lines
    monkeypatch.setattr(inputs, "_BATCH", 1)
    assert seqdeck(*words, stdin="The\n" * 4).lines == together
    assert len(set(together)) == 4


def test_a_line_break_in_an_answer_stays_on_its_line():
    answer = Answer(input="a", output="b\nc")
    assert (_as_line(answer), _as_line(answer, keep_breaks=True)) == ("b\\nc", "b\nc")


def test_predictions_are_text_to_pandas_and_spreadsheets():
    saved('=1+1\t@SUM(A1)\n"Hallo, sagte er.\t"Hello, he said.\nEr sagte "ja".\t-2\n', "a.tsv")
    assert seqdeck("eval", "translate", "--data", "a.tsv", "--predictions", "out.tsv").status == 0
    found = pandas.read_csv("out.tsv", sep="\t")
    assert list(found["input"]) == ["'=1+1", '"Hallo, sagte er.', 'Er sagte "ja".']
    assert list(found["target"]) == ["'@SUM(A1)", '"Hello, he said.', "'-2"]


def test_predictions_may_go_down_a_pipe():
    script = f"'{SEQDECK}' eval reverse --data <(echo ab) --data <(echo cd) --json --predictions /dev/stdout > out"
    subprocess.run(["bash", "-c", script], check=True, capture_output=True)
    metrics, _, *rows = Path("out").read_text().splitlines()
    assert metrics.startswith("{") and rows == ["ab\tba\tba", "cd\tdc\tdc"]


def test_a_run_repeats_how_it_read_a_folder_and_notices_a_change_in_it():
    Path("folder").mkdir()
    saved("1\tab\n2\tcd\n", "folder/a.txt")
    words = ["--data", "folder", "--columns", "2", "--encoding", "latin-1"]
    spec = train(["reverse", "--preset", "tiny", "--steps", 1, *words]).spec
    assert " ".join(words) in spec.command
    before = key_of(spec)
    saved("1\tef\n", "folder/a.txt")
    assert key_of(spec) != before


@pytest.mark.parametrize("flags", [["--encoding", "utf-9"], ["--encoding", "hex"], ["--columns", "1,2,3"]])
def test_a_wrong_way_to_read_is_a_usage_error(flags):
    assert seqdeck("reverse", *flags).status == 2
