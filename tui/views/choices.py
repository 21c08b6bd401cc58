"""One position of an answer in detail: where it stands, and what else the model might have put there."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import RenderableType
from rich.style import Style
from rich.table import Table
from rich.text import Text

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.probing.distributions import Choice, TokenDistribution
from seqdeck.engine.probing.figures import percent, visible
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views.probabilities import bar, colour


def strip(distributions: Sequence[TokenDistribution], cursor: int, size: tuple[int, int]) -> Text:
    """The tokens in lines that fit (width, height), each over a mark of its probability, around the cursor's line."""
    lines: list[list[int]] = [[]]
    cells = [
        text(
            visible(distribution.text) + (f"/{distribution.name(distribution.chosen)}" if distribution.is_word else "")
        )
        for distribution in distributions
    ]
    used = 0
    for index, cell in enumerate(cells):
        if used and used + cell_len(cell.plain) > size[0]:
            lines.append([])
            used = 0
        lines[-1].append(index)
        used += cell_len(cell.plain) + 1
    room = max(1, size[1] // 2)
    first = max(0, min(next(at for at, line in enumerate(lines) if cursor in line) - room // 2, len(lines) - room))
    drawn = []
    for line in lines[first : first + room]:
        tokens, marks = Text(no_wrap=True), Text(no_wrap=True)
        for index in line:
            prob, shown = distributions[index].prob, cells[index].plain
            mark, style = (
                ("·", "dim") if distributions[index].forced else ("▁▂▃▄▅▆"[min(5, int(prob * 6))], colour(prob))
            )
            place = Style(meta={"token": index})
            tokens.append(shown, Style.parse("bold reverse" if index == cursor else style) + place).append(" ")
            marks.append(mark * cell_len(shown), Style.parse(style) + place).append(" ")
        drawn += [marks, tokens]
    return Text("\n").join(drawn)


def choices(
    distribution: TokenDistribution,
    number: int,
    listed: Sequence[Choice],
    cursor: int,
    dials: Options | None,
    *,
    bars: bool,
) -> RenderableType:
    """With `dials`, a last column gives each choice's chance of being sampled, or says that it is cut."""
    if distribution.forced:
        dials = None  # it was not drawn
    chances = distribution.chances(dials) if dials else None
    grid = Table(box=None, pad_edge=False, expand=True, padding=(0, 1, 0, 0), header_style="dim")
    grid.add_column(
        f"position {number}" + (f", {distribution.forced}" if distribution.forced else ""), ratio=1, no_wrap=True
    )
    grid.add_column("model", justify="right", width=5)
    grid.add_column("", width=6 if bars else 0)
    grid.add_column("drawn" if dials else "", justify="right", width=5)
    for at, choice in enumerate(listed):
        cut = chances is not None and chances[choice.id] == 0
        name = text(visible(choice.text), "bold reverse" if at == cursor else "dim strike" if cut else "")
        drawn = Text() if chances is None else text("cut", "dim") if cut else text(percent(chances[choice.id]))
        grid.add_row(
            Text("✓ " if choice.id == distribution.chosen else "  ") + name,
            percent(choice.prob),
            bar(choice.prob, 6) if bars else "",
            drawn,
            style=Style(meta={"choice": at}),
        )
    return grid
