"""Several answers to one input, with what differs from the first marked."""

import difflib
import re
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from seqdeck.tui.terminal.styled import table, text

_LONGEST = 2000  # characters of an answer that are compared


def comparison(answers: Sequence[tuple[str, str]]) -> RenderableType:
    """Each answer is a name and an output."""
    listing, first = table("", ""), answers[0][1]
    for position, (name, output) in enumerate(answers):
        same = position > 0 and output == first
        listing.add_row(text(name, "bold"), text("= the same", "dim") if same else _marked(first, output))
    return Group(listing, text("[Marked] is what differs from the first.", "dim"))


def _marked(first: str, output: str) -> Text:
    units = r"\s+|\S+" if " " in first else r"(?s)."
    theirs, own = re.findall(units, first[:_LONGEST]), re.findall(units, output[:_LONGEST])
    spans: list[tuple[bool, str]] = []
    for kind, _, _, start, end in difflib.SequenceMatcher(None, theirs, own, autojunk=False).get_opcodes():
        piece = "".join(own[start:end])
        differs = kind != "equal" or (not piece.strip() and bool(spans) and end < len(own))  # a space joins two changes
        if spans and differs and spans[-1][0]:
            piece = spans.pop()[1] + piece
        spans.append((differs, piece))
    marked = (text(f"[{piece}]", "yellow underline") if differs else text(piece) for differs, piece in spans)
    return Text().join(marked) + "…" * (len(output) > _LONGEST)
