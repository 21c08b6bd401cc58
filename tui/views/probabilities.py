"""Tokens with their probabilities. Each is written as a number or a bar as well as a colour."""

import math
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from seqdeck.engine.probing.distributions import TokenDistribution
from seqdeck.engine.probing.figures import percent, visible
from seqdeck.tui.terminal.styled import table, text
from seqdeck.tui.views.tags import Stacked, tag_text

_RIVALS = 3
_WORTH_SHOWING = 0.001


def colour(prob: float) -> str:
    return "green" if prob >= 0.8 else "cyan" if prob >= 0.5 else "yellow" if prob >= 0.2 else "red"


def chance(distribution: TokenDistribution) -> str:
    """What was typed has no chance to speak of."""
    return "" if distribution.forced == "prompt" else percent(distribution.prob)


def bar(prob: float, width: int) -> Text:
    full, eighths = divmod(round(prob * width * 8), 8)
    return Text(("█" * full + " ▏▎▍▌▋▊▉"[eighths])[:width].ljust(width), colour(prob))


def probabilities(distributions: Sequence[TokenDistribution]) -> RenderableType:
    tagging = distributions[0].is_word
    listing = table("#", *(("word", "tag") if tagging else ("token",)), "prob", "", "runners-up", right=("#", "prob"))
    for number, distribution in enumerate(distributions, 1):
        rivals = (
            one
            for one in distribution.choices(_RIVALS + 1)
            if one.id != distribution.chosen and one.prob >= _WORTH_SHOWING
        )
        others = Text("  ").join(text(visible(one.text)) + text(f" {percent(one.prob)}", "dim") for one in rivals)
        tag = [tag_text(distribution.name(distribution.chosen))] if tagging else []
        token = text(visible(distribution.text), f"bold {colour(distribution.prob)}")
        if distribution.forced == "prompt":
            token = text(visible(distribution.text), "dim")
        mark = text(distribution.forced, "italic") if distribution.forced else bar(distribution.prob, 8)
        listing.add_row(text(str(number), "dim"), token, *tag, chance(distribution), mark, others)
    return listing


def likelihood(title: str, distributions: Sequence[TokenDistribution]) -> RenderableType:
    scored = [distribution for distribution in distributions if distribution.forced != "prompt"]
    nats = -sum(float(distribution.log_probs[distribution.chosen]) for distribution in scored)
    summary = f" · log-probability {-nats:.2f} · {nats / math.log(2) / max(1, len(scored)):.2f} bits a token"
    columns = [
        [
            text(visible(distribution.text), colour(distribution.prob)),
            *([tag_text(distribution.name(distribution.chosen))] if distribution.is_word else []),
            text(" ".join(filter(None, [chance(distribution), distribution.forced])), "dim"),
        ]
        for distribution in distributions
    ]
    return Group(text(title, "bold") + text(summary, "dim"), Stacked(columns))
