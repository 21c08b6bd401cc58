"""Pictures and tables hold the values, and users' text stays text in them."""

import csv
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seqdeck
from seqdeck.engine.probing.figures import Selection, figure
from seqdeck.engine.probing.pictures import svg
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.probing.views import VIEWS

HOSTILE = '=1+1 <script>alert("x")</script> &amp; $x$ \x1b[31m'
TAGS = {"svg", "title", "rect", "g", "text"}


@pytest.fixture(scope="module")
def model():
    return seqdeck.load("continue", device="cpu", threads=1)


def elements(picture):
    return list(ElementTree.fromstring(picture).iter())


@pytest.mark.parametrize("view", [view for view in VIEWS if view != "learning"])
def test_every_view_is_saved_in_every_form(model, view):
    found = model.probe(view, HOSTILE, max_tokens=3)
    for suffix in ("svg", "html", "csv"):
        found.save(f"out.{suffix}")
    assert {one.tag.rpartition("}")[2] for one in elements(Path("out.svg").read_text())} <= TAGS
    for page in (Path("out.html").read_text(), found._repr_html_()):
        assert "<svg" in page and not any(raw in page for raw in ("<script", "\x1b", "$"))
    with Path("out.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows and not any(cell.startswith("=") for row in rows for cell in row.values())
    if found.values.size:
        [name] = rows[0].keys() & {"prob", "weight", "nats", "cosine"}
        np.testing.assert_allclose([float(row[name]) for row in rows], found.values.ravel(), rtol=1e-5)


@settings(max_examples=30)
@given(st.lists(st.text(st.characters(), max_size=6), min_size=1, max_size=4))
def test_any_tokens_make_a_well_formed_picture(tokens):
    values = np.linspace(-1, 1, len(tokens) ** 2, dtype=np.float32).reshape(len(tokens), -1)
    found = Probe(
        view="why", input="".join(tokens), source_tokens=tokens, tokens=tokens, values=values, method="gradient"
    )
    assert {one.tag.rpartition("}")[2] for one in elements(svg([figure(found, Selection())]))} <= TAGS


def test_a_picture_shows_the_head_that_is_asked_for(model):
    found = model.probe("attention", "We study", max_tokens=3)
    found.save("one.svg", layer=2, head=3)
    texts = [one.text for one in elements(Path("one.svg").read_text())]
    assert any(text and "layer 2 of 5, head 3 of 4" in text for text in texts)
    assert any(text and text.endswith(f": {found.values[1, 2, -1].max():.3g}") for text in texts)
    with pytest.raises(seqdeck.UsageError, match="End the name in"):
        found.save("one.png")
