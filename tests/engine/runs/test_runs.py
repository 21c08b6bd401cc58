import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs import events
from seqdeck.engine.runs.run import FORMAT, ROWS, Run
from tests.support.commands import seqdeck


def test_a_reader_gets_each_event_once_and_whole_while_they_are_written_in_pieces():
    run, told = Run.claim("run", task="reverse"), [events.Noted(text=f"note {number}") for number in range(3000)]
    content = "".join(map(events.to_line, told)).encode()

    def write():
        with (run.folder / "events.jsonl").open("ab", buffering=0) as file:
            for start in range(0, len(content), 7):
                file.write(content[start : start + 7])

    with ThreadPoolExecutor(1) as pool:
        writing, heard = pool.submit(write), []
        while not writing.done():
            heard += run.read_on()
    assert heard + run.read_on() == told


@pytest.fixture
def stored(home):
    shutil.copytree(Path(__file__).parents[2] / "stored/run-1", home / "runs/old")
    (run := Run("old")).log.touch()
    return run


@pytest.mark.parametrize(
    "gone", ["best.safetensors", "best.safetensors last.pt bundles", "events.jsonl best.safetensors"]
)
def test_only_overwrite_takes_the_name_of_a_run_that_has_trained(stored, gone):
    for name in gone.split():
        (stored.folder / name).rename(name)
    with pytest.raises(SeqdeckError, match="add --overwrite"):
        Run.claim("old", task="reverse")
    assert Run.claim("old", task="reverse", overwrite=True).replaced.spec.task == "reverse"


def test_the_name_of_a_run_that_never_began_is_free():
    Run.claim("run", task="reverse").log.write_text("failed")
    assert not Run.claim("run", task="reverse").log.exists()


def test_a_stored_run_takes_the_present_format_once_it_is_written_to(stored):
    with stored.writing(stored.spec):
        assert json.loads((stored.folder / "run.json").read_text())["format"] == FORMAT == 2
    assert Run("old").spec == stored.spec


@pytest.mark.parametrize("kept", [0, 2, 100, -10])
def test_cut_rows_are_named(stored, kept):
    rows = stored.folder / ROWS
    rows.write_bytes(rows.read_bytes()[:kept])
    Path("words.txt").write_text("house\n")
    result = seqdeck("eval", "old", "--data", "words.txt")
    assert result.status == 1 and "rows.npz is missing or damaged" in result.err
