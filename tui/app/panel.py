"""The Probe tab's panel: one view of the answer, with a cell of it picked out."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from rich.console import Group, RenderableType
from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static

from seqdeck.engine.probing.figures import Figure, Selection, figure
from seqdeck.engine.probing.maps import kinds_of
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.probing.views import VIEWS, examine
from seqdeck.tui.app.findings import Findings, Pending
from seqdeck.tui.chat import probing
from seqdeck.tui.chat.inspecting import question_on
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views.figures import body, reading, waiting
from seqdeck.tui.views.heatmap import HeatMap, Tiles, legend

NAMES = ("attention", "grid", "why", "lens", "heads", "neighbours", "tokens", "info", "beams", "compare")
_ROOM_FOR_TILES = 14  # lines that a map must leave free for every head to be shown below it
_MOST_TILES = 32  # there, where they are drawn again at every key


class Place(NamedTuple):
    """Where the cursor is in the answer."""

    token: int  # among those that the model wrote, from 0
    part: int


class Panel(Vertical):
    def __init__(self, findings: Findings) -> None:
        super().__init__()
        self._findings = findings
        self.view = NAMES[0]
        self.versus: int | None = None  # the token that `why` sets against the one at the cursor
        self.shown: tuple[Probe, Selection] | None = None
        self.follows = False  # whether the rows of the map are the answer's tokens
        self._map: HeatMap | None = None
        self.reset()

    def reset(self) -> None:
        """For another input."""
        self._methods: dict[str, str] = {}
        self.at_layer: int = -1
        self.at_head: int | None = None
        self.row = 0
        self.column: int | None = None  # None is the strongest in the row

    def compose(self) -> ComposeResult:
        yield Static(id="reading", classes="line")
        with VerticalScroll(id="side", can_focus=False):
            yield Static(id="view")
        yield Static(id="legend")

    def menu(self, width: int) -> Text:
        """The views' names, each with its key if there is room."""
        names = []
        for number, name in enumerate(NAMES, 1):
            key = Text(f"{number % 10} " if width >= 110 else "", "dim")
            names.append(
                Text.assemble(
                    key, (name, "bold reverse" if name == self.view else ""), style=Style(meta={"view": name})
                )
            )
        return Text("  " if width >= 76 else " ", no_wrap=True).join(names)

    @property
    def _probed(self) -> str:
        return "attention" if self.view == "grid" else self.view

    @property
    def method(self) -> str | None:
        return self._methods.get(self._probed)

    def methods(self, turn: Turn) -> list[str]:
        known = VIEWS[self._probed].methods if self._probed in VIEWS else ()
        return [name for name in (known if self.view == "why" else kinds_of(turn.loaded.model)) if name in known]

    def open(self, view: str) -> None:
        self.view, self.versus, self.row, self.column = view, None, 0, None
        self._findings.forget_unfinished()
        self.query_one("#side").scroll_home(animate=False)

    def next_method(self, turn: Turn) -> None:
        methods = self.methods(turn)
        self._methods[self._probed] = methods[(methods.index(self.method or methods[0]) + 1) % len(methods)]
        self.row, self.column = 0, None
        self._findings.forget_unfinished()

    @property
    def heads(self) -> tuple[int, int] | None:
        """How many layers and heads there are to choose from, in a view that has them."""
        if self.shown and self.shown[0].view in ("attention", "heads"):
            layers, heads = self.shown[0].values.shape[:2]
            return layers, heads
        return None

    def cycle(self, what: str) -> None:
        if self.heads and self.view == "heads" and self.cell:
            row, column = self.cell[0] + (what == "layer"), self.cell[1] + (what == "head")
            self.pick({"row": row % self.heads[0], "column": column % self.heads[1]})
        elif self.heads:
            layers, heads = self.heads
            if what == "layer":
                self.at_layer = max(self.at_layer, 0) % layers + 1
            else:
                self.at_head = ((self.at_head or 0) + 1) % (heads + 1) or None
            self.view = "attention" if self.view == "grid" else self.view

    @property
    def cell(self) -> tuple[int, int] | None:
        return self._map.cursor if self._map else None

    @property
    def is_apart(self) -> bool:
        """Whether the map has nothing to do with the token at the cursor, and so takes the arrow keys."""
        return self._map is not None and not self.follows and self.versus is None

    def pick(self, meta: Mapping[str, Any]) -> None:
        """A row, a column, both, or one of many small maps."""
        if "tile" in meta and self.heads:
            layer, head = divmod(meta["tile"], self.heads[1])
            self.view, self.at_layer, self.at_head = "attention", layer + 1, head + 1
        elif self._map and self._map.cursor:
            rows, columns = self._map.grid.values.shape
            self.row = max(0, min(meta.get("row", self._map.cursor[0]), rows - 1))
            if "column" in meta:
                self.column = max(0, min(meta["column"], columns - 1))
            if self.view == "heads":
                self.at_layer, self.at_head = (
                    self.row + 1,
                    (self._map.cursor[1] if self.column is None else self.column) + 1,
                )

    def draw(self, turn: Turn, place: Place) -> None:
        found = self._find(turn, place)
        self.shown, self._map, self.follows = None, None, False
        self.border_title, self.border_subtitle = self.view.title(), ""
        if isinstance(found, Probe):
            self._draw_probe(found, place)
        elif isinstance(found, Pending):
            self._show(text("Asking the model…", "dim") if found.share is None else waiting(found.share, "Esc cancels"))
        elif isinstance(found, str):
            self._show(text(f"{found}\n\nv shows the next view.", "dim"))
        else:
            self._show(found)

    def _find(self, turn: Turn, place: Place) -> Any:
        if self.view == "beams":
            return self._findings.get(("beams", place.part), partial(probing.beams_of, turn, turn.options, place.part))
        if self.view == "compare":
            return self._findings.get("compare", partial(probing.searches_compared, turn))
        position = None if self.versus is None else place.token + 1
        asked = question_on(turn, self._probed, method=self.method, position=position, versus=self.versus)
        return self._findings.get((self._probed, self.method, position, self.versus), partial(examine, asked))

    def _draw_probe(self, probe: Probe, place: Place) -> None:
        selection = Selection()
        if probe.view in ("attention", "heads"):  # another kind of attention may have fewer of either
            layers, heads = probe.values.shape[:2]
            self.at_layer, self.at_head = min(self.at_layer, layers), self.at_head and min(self.at_head, heads)
            selection = Selection(self.at_layer, self.at_head, self.view == "grid")
        shown = figure(probe, selection)
        self.shown, self.border_title = (probe, selection), text(shown.title)
        if len(shown.grids) != 1:
            self._show(body(probe, shown), key=legend(shown.scale) if shown.grids else None)
            return
        is_of_input = probe.method in ("encoder", "prompt")
        self.follows = probe.view in ("attention", "why", "lens") and not is_of_input and self.versus is None
        self._draw_map(probe, shown, place)

    def _draw_map(self, probe: Probe, shown: Figure, place: Place) -> None:
        [grid], key, size = shown.grids, legend(shown.scale), self.content_size
        width, (rows, columns) = size.width - 1, grid.values.shape  # less the scrollbar's gutter
        row, column = min(place.token if self.follows else self.row, rows - 1), self.column
        if self.view == "heads" and self.at_head:
            row, column = (self.at_layer if self.at_layer > 0 else rows) - 1, self.at_head - 1
        elif self.view == "heads":
            row, column = divmod(int(grid.values.argmax()), columns)
        if column is None:
            column = 0 if grid.texts else int(abs(grid.values[row]).argmax())
        height = max(2, size.height - 1 - len(key.wrap(self.app.console, max(1, size.width))))
        self._map = drawn = HeatMap(grid, shown.scale, (row, min(column, columns - 1)), height)
        seen, band = drawn.window(width)
        axes = (("rows", seen, rows), ("columns", band.columns, columns))
        if cut := [f"{name} {part.start + 1}–{part.stop} of {size}" for name, part, size in axes if len(part) < size]:
            self.border_subtitle = ", ".join(cut) if cut[1:] and width < 70 else f"{', '.join(cut)} · ⇧ arrows"
        content: RenderableType = drawn
        has_room = height - rows - band.depth >= _ROOM_FOR_TILES
        if self.view == "attention" and has_room and 1 < probe.values[:, :, 0, 0].size <= _MOST_TILES:
            content = Group(drawn, "", Tiles(figure(probe, Selection(grid=True))))
        told = reading(probe, grid, row, None if self.column is None and not grid.texts else min(column, columns - 1))
        if self.follows and place.token >= rows:
            told = text(f"This view covers the first {rows} tokens.", "dim")
        self._show(content, told, key)

    def _show(self, content: RenderableType, told: Text | None = None, key: Text | None = None) -> None:
        self.query_one("#view", Static).update(content)
        for name, line in (("reading", told), ("legend", key)):
            widget = self.query_one(f"#{name}", Static)
            widget.display = line is not None
            widget.update(line or "")
