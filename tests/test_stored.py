"""What users stored with a release must open in every later one. `stored/` has a run and a bundle of each format."""

import json
import shutil
from pathlib import Path

import pytest

from seqdeck.export.bundle.bundle import Bundle
from tests.support.commands import seqdeck
from tests.support.toy import toy_file
from tests.support.training import look, train

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("folder", sorted(STORED.glob("run-*")), ids=lambda path: path.name)
def test_a_stored_run_lists_answers_exports_and_resumes(folder, home):
    shutil.copytree(folder, home / "runs" / "old")
    assert seqdeck("runs", "--json").records[0]["state"] == "stopped"
    assert seqdeck("reverse", "house", "--model", "old").out == "esuoh\n"
    assert seqdeck("export", "old", "--out", "new").status == 0
    assert seqdeck("resume", "old").status == 0
    assert look("old").history.validations[-1].metrics["exact_match"] == 1


@pytest.mark.parametrize("folder", sorted(STORED.glob("bundle-*")), ids=lambda path: path.name)
def test_a_stored_bundle_answers_and_fine_tunes(folder):
    assert seqdeck("reverse", "house", "--model", folder).out == "esuoh\n"
    data = toy_file("reverse")
    run = train(["reverse", "--from", folder, "--data", data, "--valid", data, "--steps", 1])
    assert run.history.validations[0].metrics["exact_match"] == 1


def test_what_was_trained_on_greetings_counts_as_trained_on_mixed(home):
    for folder, file in (("run-1", "run.json"), ("bundle-1", "manifest.json")):
        path = shutil.copytree(STORED / folder, home / "runs" / folder) / file
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"corpus": "greetings"}))
    assert look("run-1").spec.corpus == Bundle.open(home / "runs" / "bundle-1").manifest.corpus == "mixed"
