"""The smallest real model of each kind, from the hub."""

import os
import re
import shlex

import pytest

import seqdeck as api
from tests.support.commands import seqdeck
from tests.test_docs import PAGES
from tests.tools.pulled import PROMPTS, gap_from_transformers

pytestmark = pytest.mark.models
_PROXIES = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}


@pytest.fixture(autouse=True)
def online(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name)
    for name, value in _PROXIES.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("source", ["hf:distilbert/distilgpt2", "hf:google-t5/t5-small", "hf:dslim/bert-base-NER"])
def test_it_says_what_transformers_says(source):
    assert api.pull(source).commit
    assert gap_from_transformers(source, PROMPTS[::3], tokens=6) < 1e-3


def test_the_tour_begins_with_a_pulled_model_that_holds_a_conversation():
    command, shown = re.search(r"```sh\n\$ seqdeck (.*)\n((?:[^`].*\n)*)", PAGES["tour.md"]).groups()
    result = seqdeck(*shlex.split(command))
    assert result.out == shown, result.err
    chat = api.load(re.search(r"hf:\S+", command)[0]).chat()
    chat("My name is Ana.", max_tokens=12)
    assert "Ana" in chat("What is my name?", max_tokens=12).output
