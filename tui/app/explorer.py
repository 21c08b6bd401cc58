"""Walking through an answer by key. The model is asked in a thread, once; moving about only redraws."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, cast

from rich.console import Group, RenderableType
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Static

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.probing.attention import Attention, attention
from seqdeck.engine.probing.distributions import Choice, TokenDistribution, distributions
from seqdeck.tui.app.background import after_layout, in_background
from seqdeck.tui.app.messages import Converse
from seqdeck.tui.chat import probing
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views import heatmap
from seqdeck.tui.views.choices import choices, strip
from seqdeck.tui.views.probabilities import visible

_VIEWS = ("attention", "beams", "compare")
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
        Binding("right", "move(1)", "Token", key_display="←→", tooltip="Walk the tokens"),
        Binding("left", "move(-1)", show=False),
        Binding("home", "move(-9999)", show=False),
        Binding("end", "move(9999)", show=False),
        Binding("down", "choose(1)", "Choice", key_display="↑↓", tooltip="Walk the alternatives"),
        Binding("up", "choose(-1)", show=False),
        Binding("enter", "steer", "Steer", tooltip="Put the alternative here, and let the model go on"),
        Binding("v", "view", "View", tooltip="Show attention, the beam search, or the searches compared"),
        Binding("l", "cycle('layer')", "Layer", tooltip="The next layer of attention"),
        Binding("h", "cycle('head')", "Head", tooltip="The next head of attention"),
        Binding("s", "score", "Score", tooltip="Score an answer of your own"),
        *_dial("t", "temperature"),
        *_dial("k", "top_k"),
        *_dial("p", "top_p"),
        Binding("pagedown", "page(1)", "Scroll", show=False, key_display="pgup pgdn", tooltip="Scroll the view"),
        Binding("pageup", "page(-1)", show=False),
    ]

    def __init__(self, conversation: Conversation) -> None:
        super().__init__()
        self._conversation = conversation
        self._turn: Turn | None = None
        # By question: the finding, the reason that there is none, or None meanwhile.
        self._found: dict[object, Any] = {}
        self.cursor, self._view = 0, _VIEWS[0]
        self._choice: int | None = None
        self._strip_height = 0
        self._at: dict[str, int | None] = {"layer": None, "head": None}
        self._dials = Options(temperature=1.0)

    def compose(self) -> ComposeResult:
        yield Static(id="asked", classes="line")
        yield Static(id="strip")
        with Horizontal():
            yield Static(id="alternatives")
            with VerticalScroll(id="side", can_focus=False):
                yield Static(id="view")
        yield Static(id="dials", classes="line")

    def open(self, turn: Turn) -> None:
        if turn is not self._turn:
            if not (self._turn and self._turn.answer.input == turn.answer.input and self._turn.task is turn.task):
                options = turn.options
                self._dials = Options(temperature=options.temperature or 1.0, top_k=options.top_k, top_p=options.top_p)
                self.cursor, self._at = 0, {"layer": None, "head": None}
            self._turn, self._found, self._choice = turn, {}, None
        after_layout(self, self._draw)

    def _finding(self, question: object, find: Callable[[], object]) -> Any:
        found = self._found

        def keep(finding: object) -> None:
            found[question] = finding
            self._draw()

        if question not in found:
            found[question] = None
            in_background(self, find, keep, lambda error: keep(str(error)))
        return found[question]

    @property
    def _distributions(self) -> list[TokenDistribution]:
        found = self._found.get("distributions")
        return found if isinstance(found, list) else []

    def _choices(self) -> tuple[list[Choice], int]:
        distribution = self._distributions[self.cursor]
        listed = distribution.choices(max(2, min(40, self.query_one("#alternatives").size.height - 1)))
        taken = [one.id for one in listed].index(distribution.chosen)
        return listed, taken if self._choice is None else min(self._choice, len(listed) - 1)

    def on_resize(self) -> None:
        after_layout(self, self._draw)

    def _draw(self) -> None:
        if (turn := self._turn) is None:
            return
        self._set("asked", text(f"{turn.origin}  ", "dim") + text(turn.answer.input[:300], "bold"))
        found = self._finding("distributions", partial(distributions, turn.loaded.model, turn.answer))
        if found == []:
            found = "The model wrote nothing."
        if not isinstance(found, list):
            for name in ("strip", "alternatives", "view", "dials"):
                self._set(name, text((found or "Asking the model…") * (name == "strip"), "dim"))
            return
        self.cursor = min(self.cursor, len(found) - 1)
        distribution, dials = found[self.cursor], self._dials if turn.task.searches else None
        tokens = strip(found, self.cursor, (self.size.width, self.size.height // 5))
        if (height := tokens.plain.count("\n") + 1) != self._strip_height:
            self.query_one("#strip").styles.height = self._strip_height = height
            after_layout(self, self._draw)  # the panels below have another height then
        self._set("strip", tokens)
        self._set("alternatives", choices(distribution, self.cursor + 1, *self._choices(), dials))
        self._set("view", self._side(turn, distribution))
        settings = [
            f"{key}/{key.upper()} {name.replace('_', '-')} {getattr(dials, name, None) or 'off'}"
            for key, name in zip("tkp", _LADDERS, strict=True)
        ]
        left = f" → {int((distribution.chances(dials) > 0).sum()):,} survive" if dials else ""
        self._set("dials", text("  ".join(settings) + left if dials else ""))

    def _side(self, turn: Turn, distribution: TokenDistribution) -> RenderableType:
        """A tall window has room for the next view as well, below the attention."""
        side, found = self.query_one("#side"), self._viewed(self._view, turn, distribution)
        side.border_title, side.border_subtitle = self._view.title(), ""
        if not isinstance(found, Attention):
            return cast(RenderableType, found)
        layer, head = self._at["layer"] or len(found.weights), self._at["head"]
        side.border_title, side.border_subtitle = f"Attention, {heatmap.title(found, layer, head)}", heatmap.LEGEND
        if distribution.offset >= len(found.outputs):
            return text(f"Attention is shown for the first {len(found.outputs)} tokens.", "dim")
        height = side.content_size.height
        drawn = heatmap.HeatMap(found, layer, head, distribution.offset, height)
        return (
            Group(drawn, "", self._viewed("beams", turn, distribution)) if height > len(found.outputs) + 20 else drawn
        )

    def _viewed(self, view: str, turn: Turn, distribution: TokenDistribution) -> Any:
        finders: dict[str, Callable[[], object]] = {
            "attention": partial(attention, turn.loaded.model, turn.answer, distribution.part),
            "beams": partial(probing.beams_of, turn, turn.options, distribution.part),
            "compare": partial(probing.searches_compared, turn),
        }
        found = self._finding((view, distribution.part), finders[view])
        return text(found or "Asking the model…", "dim") if found is None or isinstance(found, str) else found

    def _set(self, name: str, content: RenderableType) -> None:
        self.query_one(f"#{name}", Static).update(content, layout=name == "view")

    def action_move(self, by: int) -> None:
        self.cursor, self._choice = max(0, min(self.cursor + by, len(self._distributions) - 1)), None
        self._draw()

    def action_choose(self, by: int) -> None:
        if self._distributions:
            self._choice = max(0, self._choices()[1] + by)
            self._draw()

    def action_steer(self) -> None:
        if self._distributions and self._turn and self._turn.task.searches:
            listed, at = self._choices()
            replies = partial(probing.steer_to, self._conversation, self.cursor + 1, listed[at].id)
            self.post_message(Converse(f"/steer {self.cursor + 1} {visible(listed[at].text)}", replies, show=False))

    def action_score(self) -> None:
        self.post_message(Converse("/score ", draft=True))

    def action_view(self) -> None:
        self._view = _VIEWS[(_VIEWS.index(self._view) + 1) % len(_VIEWS)]
        self._draw()

    def action_cycle(self, what: str) -> None:
        found = self._found.get(("attention", self._distributions[self.cursor].part)) if self._distributions else None
        if isinstance(found, Attention):
            layers, heads = found.weights.shape[:2]
            now = self._at[what] or 0
            self._at[what] = now % layers + 1 if what == "layer" else (now + 1) % (heads + 1) or None
            self._view = "attention"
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
        side.scroll_relative(y=pages * (side.size.height - 1), animate=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("steer", "cycle", "turn", "view") or not self._turn or self._turn.task.searches
