"""`seqdeck reverse`, `translate`, `continue` and `tag`."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import conllu
import pytest

from seqdeck.engine.tasks import TASKS
from tests.support.commands import SEQDECK, installed, seqdeck
from tests.support.training import tiny


def test_one_line_out_for_each_line_in():
    result = seqdeck("translate", stdin="Ein Hund rennt.\n\n   \nEine Frau liest.\n")
    assert result.status == 0
    assert [bool(line) for line in result.lines] == [True, False, False, True]
    assert "dog" in result.lines[0] and "woman" in result.lines[3]


def test_a_huge_line_is_cut_aloud_between_its_neighbours():
    result = seqdeck("translate", stdin=f"Ein Hund rennt.\n{'Hund ' * 5000}\nEine Frau liest.\n")
    assert (result.status, len(result.lines)) == (0, 3)
    assert "line 2: Text too long for the model was cut into 84 pieces" in result.err


@pytest.mark.parametrize("task", TASKS)
def test_a_line_past_the_limit_is_refused_and_the_rest_answered(task):
    result = seqdeck(task, "--max-tokens", 4, stdin=f"ab\n{'x' * 1_000_000}\ncd\n")
    assert (result.status, [bool(line) for line in result.lines]) == (1, [True, False, True])
    assert "line 2: Not answered: it is longer than" in result.err


@pytest.mark.parametrize("task", TASKS)
def test_json_has_the_input_the_output_and_the_tokens(task):
    [record] = seqdeck(task, TASKS[task].example, "--json", "--seed", 1).records
    assert record["input"] == TASKS[task].example
    assert record["output"] == seqdeck(task, TASKS[task].example, "--seed", 1).lines[0]
    assert all(0 < token["prob"] <= 1 and ("tag" in token) == (task == "tag") for token in record["tokens"])
    if task != "tag":
        assert record["output"].endswith("".join(token["text"] for token in record["tokens"]))


def test_tags_come_slashed_or_as_conllu():
    assert seqdeck("tag", "The dog slept.").out == "The/DET dog/NOUN slept/VERB ./.\n"
    [sentence] = conllu.parse(seqdeck("tag", "The dog slept.", "--conllu").out)
    assert [(word["form"], word["upos"]) for word in sentence][:2] == [("The", "DET"), ("dog", "NOUN")]


@pytest.mark.parametrize("task", ["translate", "continue"])
def test_n_best_stands_on_one_line(task):
    [line] = seqdeck(task, TASKS[task].example, "--beam", 4, "--n-best", 3, "--max-tokens", 20).lines
    assert len(set(line.split("\t"))) == 3


def test_temperatures_at_the_edge():
    greedy, nearly, negative, nan = (
        seqdeck("continue", "The ", "--max-tokens", 12, f"--temperature={value}") for value in (0, 1e-30, -1, "nan")
    )
    assert greedy.out == nearly.out == seqdeck("continue", "The ", "--max-tokens", 12, "--beam", 1).out != ""
    assert (negative.status, nan.status) == (2, 2)


def test_a_seed_gives_the_same_text_in_every_front_and_an_unseeded_run_tells_its_own():
    [line] = seqdeck("continue", "We study", "--seed", 0, "--max-tokens", 8).lines
    chat = seqdeck("repl", stdin="/set seed 0 max-tokens 8\n" + "/continue We study\n" * 5)
    assert chat.out.count(line) == 5
    unseeded = seqdeck("continue", "We study")
    assert seqdeck("continue", "We study", "--seed", unseeded.err.split("seed ")[1].split()[0]).out == unseeded.out


def test_decomposed_accents_are_one_character():
    assert seqdeck("reverse", "Ba\u0308r").out == "räB\n"


def test_a_wrong_reversal_is_the_models_and_is_said_to_be_wrong():
    result = seqdeck("reverse", "ab👍🏽")
    assert result.lines != ["👍🏽ba"]
    assert "The model is wrong: the true answer is '👍🏽ba'" in result.err


def test_pipes_are_utf8_in_any_locale():
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = installed("reverse", stdin="Bär\n".encode() + b"B\xe4r\nab\n", env=locale)
    assert (result.status, result.lines) == (1, ["räB", "", "ba"])
    assert "line 2: Not answered: it holds bytes that are not UTF-8" in result.err
    assert installed("reverse", "Bär", env=locale).out == "räB\n"


def test_input_files_may_be_in_windows_1252_or_compressed():
    Path("in.txt").write_bytes(b"B\xe4r\r\n")
    Path("in.gz").write_bytes(gzip.compress("Bär\n".encode("utf-16")))
    assert seqdeck("reverse", "--input", "in.txt").out == seqdeck("reverse", "--input", "in.gz").out == "räB\n"


def test_an_answer_comes_while_the_pipe_is_open():
    with subprocess.Popen([SEQDECK, "reverse"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for word in (b"one", b"two"):
            process.stdin.write(word + b"\n")
            assert process.stdout.readline() == word[::-1] + b"\n"


def test_a_pipe_serves_as_a_file():
    script = f"""
        '{SEQDECK}' translate --input <(printf 'Ein Hund.\\n')
        '{SEQDECK}' train reverse --preset tiny --steps 1 --data <(printf 'ab\\ncd\\nef\\n')
    """
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=True)
    assert "dog" in done.stdout and "Read 2 examples" in done.stderr


def test_a_reader_that_leaves_early_is_no_error():
    done = subprocess.run(f"yes abc | '{SEQDECK}' reverse | head -1", shell=True, capture_output=True, text=True)
    assert done.stdout == "cba\n" and "Error" not in done.stderr


def test_an_answer_imports_nothing_heavy():
    script = f"""
import sys
from seqdeck.tui.cli.main import dispatch
from seqdeck.tui.chat.commands import respond
from seqdeck.tui.chat.conversation import Conversation
for task, text in {[(task.name, task.example + " Noch ein Satz.") for task in TASKS.values()]!r}:
    dispatch([task, text])
    list(respond(chat := Conversation(), f"/{{task}} {{text}}")), list(respond(chat, "/probs"))
print(sorted({{"torch", "spacy", "nltk"}} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.count("\n") == 5 and done.stdout.endswith("\n[]\n")


def test_a_users_own_engine_py_is_never_imported():
    for name in ("engine", "export", "tui", "numpy"):
        Path(f"{name}.py").write_text("raise SystemExit('the wrong one')")
    assert installed("train", *tiny("reverse", "--steps", 2, "--name", "mine")).status == 0
    assert installed("reverse", "cat", "--model", "mine").status == 0


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["translat"], 2, "Did you mean translate"),
        (["reverse", "a", "--model", "tag"], 2, "is a model for `seqdeck tag`"),
        (["reverse", "a", "--model", "nothing"], 2, "There is no model 'nothing'"),
        (["reverse", "--input", "absent.txt"], 1, "Cannot read absent.txt"),
        (["reverse", "a", "--device", "tpu"], 2, "auto, cpu, cuda"),
        (["reverse", "a", "--beam", "1000"], 2, "beam must be from 1 to 256"),
        (["train", "tag", "--set", "dropuot=0"], 2, "Did you mean dropout"),
        (["train", "tag", "--preset", "gru"], 2, "There is no tag preset 'gru'"),
        (["train", "tag", "--name", "../out"], 2, "cannot name a run"),
        (["train", "tag", "--minutes", "nan"], 2, "must be above 0"),
        (["train", "tag", "--from", "tag", "--set", "width=8"], 2, "cannot change width"),
        (["rm", "nothing"], 1, "There is no run"),
        ([], 2, "needs a terminal"),
    ],
)
def test_mistakes_are_explained(words, status, message):
    result = seqdeck(*words)
    assert (result.status, result.out) == (status, "")
    assert message in result.err


def test_help_lists_a_tasks_presets_and_settings():
    shown = seqdeck("train", "translate", "--help").out
    for preset in TASKS["translate"].presets:
        assert preset.name in shown and all(f"{key}=" in shown for key in preset.settings.flat())


def test_doctor_says_where_models_run():
    result = seqdeck("doctor")
    assert result.status == 0
    assert all(word in result.out for word in ("torch", "onnxruntime", "answers", "training", "GPU"))
    assert os.environ["SEQDECK_HOME"][-10:] in "".join(result.out.split())
