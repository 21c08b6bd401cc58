from dataclasses import replace

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.bundle.card import model_card

MANIFEST = Bundle.find("reverse").manifest


def shape(name):
    """The card's Markdown elements when every name in it is that one."""
    scores = {name: {"examples": 1}}
    named = replace(MANIFEST, command=f"seqdeck train --data {name}", scores=scores)
    card = model_card(replace(named, corpus=name, hardware=name, credit=f"From {name}"))
    assert card.replace("\n", "").isprintable()
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(card)
    return [(block.type, [inner.type for inner in block.children or [] if inner.type != "text"]) for block in blocks]


@given(st.text("ab_*`[]()<>!#|~\\&; \n\r\x1b\x9b\u202e\udcff", min_size=1))
@example("\x1b[2J\n# [click](http://example.org) <b>_x_</b>.tsv")
def test_a_name_stays_text(name):
    assert shape(name) == shape("plain")


def test_it_says_what_is_done_to_text_and_what_the_tokenizer_holds():
    assert "Nothing but tokenising." in model_card(MANIFEST)
    card = model_card(Bundle.find("translate").manifest)
    assert "- Sentences are split by the rules for" in card and "The tokenizer holds the common words" in card
