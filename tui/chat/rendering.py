"""How the conversation looks. Only the 16 standard colours are used, and none of them carries a meaning alone."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.style import Style
from rich.text import Text

from engine.answers import Answer, Token
from engine.tasks import TASKS
from tui import remarks
from tui.printing import printable
from tui.styled import table, text

if TYPE_CHECKING:
    from tui.chat.conversation import Turn

_DRAFT_TAIL = 1200  # characters of a growing answer that are drawn
_COLOURS = ("cyan", "green", "magenta", "yellow", "blue", "red")
_TAG_COLOURS = {
    **dict.fromkeys(("NOUN", "PROPN"), "cyan"),
    **dict.fromkeys(("VERB", "AUX"), "green"),
    **dict.fromkeys(("ADJ", "ADV"), "magenta"),
    **dict.fromkeys(("PRON", "NUM"), "yellow"),
    **dict.fromkeys(("DET", "ADP"), "bright_blue"),
    **dict.fromkeys((".", "PUNCT"), "dim"),
}


@dataclass(frozen=True)
class Stacked:
    """Columns of a few lines each, such as a word over its tag, that wrap as whole columns."""

    columns: Sequence[Sequence[Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines, used = [Text() for _ in self.columns[0]], 0
        for column in self.columns:
            width = max(cell_len(cell.plain) for cell in column)
            if used and used + width > options.max_width:
                yield from [*lines, Text()]
                lines, used = [Text() for _ in column], 0
            for line, cell in zip(lines, column, strict=True):
                line.append(" " * bool(used)).append_text(cell).append(" " * (width - cell_len(cell.plain)))
            used += width + 1
        yield from lines


def tag_text(tag: str) -> Text:
    return text(tag, _TAG_COLOURS.get(tag) or _COLOURS[zlib.crc32(tag.encode()) % len(_COLOURS)])


def _tagged(tokens: Sequence[Token]) -> Stacked:
    return Stacked([(text(token.text), tag_text(token.tag or "")) for token in tokens])


def draft(answer: Answer) -> Text:
    cut = "…" if len(answer.output) > _DRAFT_TAIL else ""
    return text(cut + answer.output[-_DRAFT_TAIL:]).append("▌", "dim")


def turn(said: "Turn") -> RenderableType:
    answer = said.answer
    shown: list[RenderableType] = [] if answer.refused else [_output(said)]
    shown += [text(f"{rank}. {output}") for rank, output in enumerate(answer.runners_up, 2)]
    if said.reference is not None:
        shown.append(text("reference: ", "dim") + text(said.reference))
    shown += [text(f"! {remark}", "yellow") for remark in remarks.on(answer, said.task, marked=True)]
    return Group(*shown, text(f"{said.origin} · {said.seconds * 1000:,.0f} ms", "dim"))


def _output(said: "Turn") -> RenderableType:
    answer = said.answer
    if answer.tags:
        return _tagged(answer.tokens)
    if said.task.open_ended:
        continuation = answer.output[len(answer.input) :]
        return Text.assemble(text(answer.input, "dim"), text(continuation), text("…" * answer.cut, "dim"))
    output = Text.assemble("1. " * bool(answer.runners_up), text(answer.output, "bold"))
    if answer.truth is None:
        return output
    if answer.output == answer.truth:
        return output + text("  ✓ right", "green")
    return output + text(f"  ✗ wrong: it is {answer.truth}", "red")


def question(task: str, line: str) -> Text:
    return Text.assemble((f"{task}> ", "bold cyan"), printable(line))


def problem(message: object) -> Text:
    return text(f"✗ {message}", "red")


def welcome(hint: str) -> RenderableType:
    examples = table("", "")
    for task in TASKS.values():
        line = f"/{task.name} {task.example}"
        example = Text.assemble((f"/{task.name}", "cyan"), f" {task.example}")
        example.stylize(Style(meta={"example": line}))
        examples.add_row("", example)
    return Group(text("Four small models are ready. Try one:", "bold"), "", examples, "", text(hint, "dim"))
