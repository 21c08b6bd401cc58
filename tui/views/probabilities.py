"""Tokens with their probabilities. Each is written as a number or a bar as well as a colour."""

import math
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from engine.probing.places import Place
from tui.chat.rendering import Stacked, tag_text
from tui.styled import table, text

_RIVALS = 3
_WORTH_SHOWING = 0.001


def visible(token: str) -> str:
    """A word's leading space is left out and a continuation is marked by none; a space by itself is shown."""
    return token.strip() or "␣" * len(token) or "∅"


def colour(prob: float) -> str:
    return "green" if prob >= 0.8 else "cyan" if prob >= 0.5 else "yellow" if prob >= 0.2 else "red"


def percent(prob: float) -> str:
    return f"{prob:.0%}" if prob >= 0.095 else f"{prob:.1%}" if prob >= 0.001 else "<.1%"


def chance(place: Place) -> str:
    """What was typed has no chance to speak of."""
    return "" if place.forced == "prompt" else percent(place.prob)


def bar(prob: float, width: int) -> Text:
    full, eighths = divmod(round(prob * width * 8), 8)
    return Text(("█" * full + " ▏▎▍▌▋▊▉"[eighths])[:width].ljust(width), colour(prob))


def probabilities(places: Sequence[Place]) -> RenderableType:
    tagging = places[0].is_word
    listing = table("#", *(("word", "tag") if tagging else ("token",)), "prob", "", "runners-up", right=("#", "prob"))
    for number, place in enumerate(places, 1):
        rivals = (one for one in place.choices(_RIVALS + 1) if one.id != place.chosen and one.prob >= _WORTH_SHOWING)
        others = Text("  ").join(text(visible(one.text)) + text(f" {percent(one.prob)}", "dim") for one in rivals)
        tag = [tag_text(place.name(place.chosen))] if tagging else []
        token = text(visible(place.text), f"bold {colour(place.prob)}")
        if place.forced == "prompt":
            token = text(visible(place.text), "dim")
        mark = text(place.forced, "italic") if place.forced else bar(place.prob, 8)
        listing.add_row(text(str(number), "dim"), token, *tag, chance(place), mark, others)
    return listing


def likelihood(title: str, places: Sequence[Place]) -> RenderableType:
    scored = [place for place in places if place.forced != "prompt"]
    nats = -sum(float(place.log_probs[place.chosen]) for place in scored)
    summary = f" · log-probability {-nats:.2f} · {nats / math.log(2) / max(1, len(scored)):.2f} bits a token"
    columns = [
        [
            text(visible(place.text), colour(place.prob)),
            *([tag_text(place.name(place.chosen))] if place.is_word else []),
            text(" ".join(filter(None, [chance(place), place.forced])), "dim"),
        ]
        for place in places
    ]
    return Group(text(title, "bold") + text(summary, "dim"), Stacked(columns))
