"""Walking through an answer by key or by mouse. The model is asked in a thread, once; moving about only redraws."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.console import RenderableType
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.probing.distributions import Choice, TokenDistribution, distributions
from seqdeck.engine.probing.figures import visible
from seqdeck.tui.app.background import after_layout
from seqdeck.tui.app.findings import Findings
from seqdeck.tui.app.messages import Converse
from seqdeck.tui.app.panel import NAMES, Panel, Place
from seqdeck.tui.chat import probing
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views.choices import choices, strip

_WIDE = 118  # in a narrower window, only attention has the alternatives beside it
_LADDERS: dict[str, tuple[float | None, ...]] = {
    "temperature": (0.1, 0.3, 0.5, 0.7, 1.0, 1.3, 1.6, 2.0, 3.0),
    "top_k": (1, 2, 3, 5, 10, 20, 40, None),
    "top_p": (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, None),
}


def _dial(key: str, option: str) -> list[Binding]:
    name, keys = option.replace("_", "-"), f"{key} {key.upper()}"
    return [
        Binding(
            key,
            f"turn('{option}', -1)",
            f"Lower {name}",
            show=False,
            key_display=keys,
            tooltip=f"Lower or raise {name}",
        ),
        Binding(key.upper(), f"turn('{option}', 1)", f"Raise {name}", show=False),
    ]


class Explorer(Vertical, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "walk(1)", "Token", key_display="←→", tooltip="Walk the tokens"),
        Binding("left", "walk(-1)", show=False),
        Binding("home", "move(-9999)", show=False),
        Binding("end", "move(9999)", show=False),
        Binding("down", "choose(1)", "Choice", key_display="↑↓", tooltip="Walk the alternatives"),
        Binding("up", "choose(-1)", show=False),
        Binding("enter", "steer", "Steer", tooltip="Put the alternative here, and let the model go on"),
        Binding("w", "versus", "Why not", tooltip="Why this token and not the alternative"),
        Binding("v", "next_view(1)", "View", tooltip="The next view; V the one before, and 1 to 0 each by its place"),
        Binding("V", "next_view(-1)", show=False),
        *(Binding(str(number % 10), f"view('{name}')", show=False) for number, name in enumerate(NAMES, 1)),
        Binding("m", "method", "Method", tooltip="Another kind of attention, or another way to find why"),
        Binding("l", "cycle('layer')", "Layer", show=False, tooltip="The next layer of attention"),
        Binding("h", "cycle('head')", "Head", show=False, tooltip="The next head of attention"),
        Binding("a", "ablate", "Ablate", tooltip="Answer again without this head"),
        Binding("shift+right", "step(0, 1)", "Cell", show=False, key_display="⇧ arrows", tooltip="Walk the cells"),
        Binding("shift+left", "step(0, -1)", show=False),
        Binding("shift+down", "step(1, 0)", show=False),
        Binding("shift+up", "step(-1, 0)", show=False),
        Binding("z", "zoom", "Zoom", show=False, tooltip="Give the view the whole width, or share it again"),
        Binding("s", "score", "Score", show=False, tooltip="Score an answer of your own"),
        Binding("x", "save", "Export", show=False, tooltip="Save the view as SVG, HTML or CSV"),
        *_dial("t", "temperature"),
        *_dial("k", "top_k"),
        *_dial("p", "top_p"),
        Binding("pagedown", "page(1)", "Scroll", show=False, key_display="pgup pgdn", tooltip="Scroll the view"),
        Binding("pageup", "page(-1)", show=False),
        Binding("escape", "cancel", "Cancel", show=False, key_display="esc", tooltip="Abandon a view that takes long"),
    ]

    def __init__(self, conversation: Conversation) -> None:
        super().__init__()
        self._conversation = conversation
        self._turn: Turn | None = None
        self._findings = Findings(self, self._draw)
        self.panel = Panel(self._findings)
        self.cursor = 0
        self._choice: int | None = None
        self._strip_height = 0
        self._zoomed: bool | None = None  # None leaves it to the view and the window
        self._dials = Options(temperature=1.0)

    def compose(self) -> ComposeResult:
        yield Static(id="asked", classes="line")
        yield Static(id="strip")
        yield Static(id="views", classes="line")
        with Horizontal():
            yield Static(id="alternatives")
            yield self.panel
        yield Static(id="dials", classes="line")

    def open(self, turn: Turn) -> None:
        if turn is not self._turn:
            if not (self._turn and self._turn.answer.input == turn.answer.input and self._turn.task is turn.task):
                options = turn.options
                self._dials = Options(temperature=options.temperature or 1.0, top_k=options.top_k, top_p=options.top_p)
                self.cursor = 0
                self.panel.reset()
            self._turn, self._choice, self.panel.versus = turn, None, None
            self._findings.clear()
        after_layout(self, self._draw)

    @property
    def _distributions(self) -> list[TokenDistribution]:
        found = self._findings.peek("distributions")
        return found if isinstance(found, list) else []

    @property
    def _typed(self) -> int:
        """How many of the first positions only repeat the prompt. No view has a row for them."""
        return sum(distribution.forced == "prompt" for distribution in self._distributions[:1])

    def _choices(self) -> tuple[list[Choice], int]:
        distribution = self._distributions[self.cursor]
        listed = distribution.choices(max(2, min(40, self.panel.outer_size.height - 1)))
        taken = [one.id for one in listed].index(distribution.chosen)
        return listed, taken if self._choice is None else min(self._choice, len(listed) - 1)

    def on_resize(self) -> None:
        after_layout(self, self._draw)

    @property
    def _is_zoomed(self) -> bool:
        if self._zoomed is None:
            return self.size.width < _WIDE and self.panel.view != "attention"
        return self._zoomed

    def _draw(self) -> None:
        if (turn := self._turn) is None:
            return
        self._set("asked", text(f"{turn.origin}  ", "dim") + text(turn.answer.input[:300], "bold"))
        found = self._findings.get("distributions", partial(distributions, turn.loaded.model, turn.answer))
        if found == []:
            found = "The model wrote nothing."
        self.panel.visible = isinstance(found, list)
        if not isinstance(found, list):
            self._set("strip", text(found if isinstance(found, str) else "Asking the model…", "dim"))
            for name in ("views", "alternatives", "dials"):
                self._set(name, "")
            return
        self.cursor = min(max(self.cursor, self._typed), len(found) - 1)
        distribution, dials = found[self.cursor], self._dials if turn.task.searches else None
        tokens = strip(found, self.cursor, (self.size.width, self.size.height // 5))
        self._lay_out(tokens.plain.count("\n") + 1)
        self._set("strip", tokens)
        self._set("views", self.panel.menu(self.size.width))
        self._set(
            "alternatives",
            choices(distribution, self.cursor + 1, *self._choices(), dials, bars=self.size.width >= _WIDE),
        )
        self.panel.draw(turn, Place(max(0, self.cursor - self._typed), distribution.part))
        self._set("dials", text(self._status(distribution, dials)))
        self.refresh_bindings()

    def _lay_out(self, strip_height: int) -> None:
        alternatives = self.query_one("#alternatives")
        if strip_height != self._strip_height or alternatives.display == self._is_zoomed:
            self.query_one("#strip").styles.height = self._strip_height = strip_height
            alternatives.display = not self._is_zoomed
            after_layout(self, self._draw)  # the panel has another size then

    def _status(self, distribution: TokenDistribution, dials: Options | None) -> str:
        parts = ["l layer  h head"] if self.panel.heads not in (None, (1, 1)) else []
        if dials and not self._is_zoomed:
            settings = (
                f"{key}/{key.upper()} {name.replace('_', '-')} {getattr(dials, name) or 'off'}"
                for key, name in zip("tkp", _LADDERS, strict=True)
            )
            parts.insert(0, f"{'  '.join(settings)} → {int((distribution.chances(dials) > 0).sum()):,} survive")
        parts.append("z zoom  x export  s score")
        while len(parts) > 1 and len("  ·  ".join(parts)) > self.size.width:
            parts.pop()
        return "  ·  ".join(parts)

    def _set(self, name: str, content: RenderableType) -> None:
        self.query_one(f"#{name}", Static).update(content, layout=False)

    def on_click(self, event: events.Click) -> None:
        meta = event.style.meta
        if "view" in meta:
            self.action_view(meta["view"])
        elif "token" in meta:
            self.action_move(meta["token"] - self.cursor)
        elif "choice" in meta:
            self._choice = meta["choice"]
            self._draw()
            if event.chain == 2:
                self.action_steer()
        elif meta.keys() & {"row", "column", "tile"}:
            self._pick(meta)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._scrolled(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._scrolled(event, -1)

    def on_mouse_scroll_right(self) -> None:
        self.action_step(0, 1)

    def on_mouse_scroll_left(self) -> None:
        self.action_step(0, -1)

    def _scrolled(self, event: events.MouseEvent, by: int) -> None:
        """A view that scrolls by itself has taken the event already."""
        if self.panel.region.contains_point(event.screen_offset):
            self.action_step(*((0, by) if event.shift or event.ctrl else (by, 0)))
        elif self.query_one("#alternatives").region.contains_point(event.screen_offset):
            self.action_choose(by)
        else:
            self.action_move(by)

    def _pick(self, meta: Mapping[str, Any]) -> None:
        self.panel.pick(meta)
        if self.panel.follows and "row" in meta:
            self.cursor, self._choice = self.panel.row + self._typed, None
        self._draw()

    def action_step(self, down: int, across: int) -> None:
        if cell := self.panel.cell:
            self._pick({"row": cell[0] + down} if down else {"column": cell[1] + across})

    def action_walk(self, by: int) -> None:
        if self.panel.is_apart:
            self.action_step(0, by)
        else:
            self.action_move(by)

    def action_move(self, by: int) -> None:
        self.cursor, self._choice = max(0, min(self.cursor + by, len(self._distributions) - 1)), None
        self.panel.versus = None
        if self.panel.view != "lens":  # there a column is a layer, which one follows down the tokens
            self.panel.column = None
        self._draw()

    def action_choose(self, by: int) -> None:
        if self._is_zoomed or self.panel.is_apart:
            self.action_step(by, 0)
        elif self._distributions:
            self._choice = max(0, self._choices()[1] + by)
            self._draw()

    def action_steer(self) -> None:
        if self._distributions and self._turn and self._turn.task.searches:
            listed, at = self._choices()
            replies = partial(probing.steer_to, self._conversation, self.cursor + 1, listed[at].id)
            self.post_message(Converse(f"/steer {self.cursor + 1} {visible(listed[at].text)}", replies, show=False))

    def action_versus(self) -> None:
        """If the cursor is on the token that was written, it is set against the likeliest other."""
        if self._distributions:
            (listed, at), chosen = self._choices(), self._distributions[self.cursor].chosen
            self.panel.open("why")
            self.panel.versus = next((one.id for one in [listed[at], *listed] if one.id != chosen), None)
            self._draw()

    def action_ablate(self) -> None:
        panel = self.panel
        if panel.shown and panel.heads:
            layer, head = panel.heads[0] if panel.at_layer == -1 else panel.at_layer, panel.at_head or 1
            if panel.view == "heads" and panel.cell:
                layer, head = panel.cell[0] + 1, panel.cell[1] + 1
            kind = "decoder" if panel.shown[0].method == "prompt" else panel.shown[0].method
            self.post_message(Converse(f"/ablate {layer} {head} {kind}", show=False))

    def action_score(self) -> None:
        self.post_message(Converse("/score ", draft=True))

    def action_save(self) -> None:
        if self.panel.shown:
            self._conversation.last_view = self.panel.shown
            self.post_message(Converse(f"/save {self.panel.view}.svg", draft=True))

    def action_view(self, name: str) -> None:
        self.panel.open(name)
        self._zoomed = None
        self._draw()

    def action_next_view(self, by: int) -> None:
        self.action_view(NAMES[(NAMES.index(self.panel.view) + by) % len(NAMES)])

    def action_method(self) -> None:
        if self._turn:
            self.panel.next_method(self._turn)
            self._draw()

    def action_cycle(self, what: str) -> None:
        self.panel.cycle(what)
        self._draw()

    def action_zoom(self) -> None:
        self._zoomed = not self._is_zoomed
        self._draw()

    def action_cancel(self) -> None:
        self._findings.cancel()
        self._draw()

    def action_turn(self, option: str, by: int) -> None:
        def size(value: float | None) -> float:
            return by * (float("inf") if value is None else value)

        now = getattr(self._dials, option)
        change: dict[str, Any] = {
            option: min((one for one in _LADDERS[option] if size(one) > size(now)), key=size, default=now)
        }
        self._dials = replace(self._dials, **change)
        self._draw()

    def action_page(self, pages: int) -> None:
        side = self.query_one("#side")
        if side.max_scroll_y:
            side.scroll_relative(y=pages * (side.size.height - 1), animate=False)
        else:
            self.action_step(pages * max(1, side.size.height - 2), 0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._turn is None:
            return False
        match action:
            case "steer" | "turn":
                return self._turn.task.searches and not self._is_zoomed
            case "versus":
                return self.panel.view in ("attention", "why") and not self.check_action("ablate", ())
            case "method":
                return len(self.panel.methods(self._turn)) > 1
            case "ablate":
                return self.panel.heads is not None and (self.panel.view == "heads" or self.panel.at_head is not None)
        return True
