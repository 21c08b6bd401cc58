"""How the conversation looks. Only the 16 standard colours are used, and none of them carries a meaning alone."""

from rich.console import Group, RenderableType
from rich.style import Style
from rich.text import Text

from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tasks.answers import Answer
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.printing import printable
from seqdeck.tui.terminal.styled import table, text
from seqdeck.tui.views import remarks
from seqdeck.tui.views.tags import Stacked, tag_text

FIRST_STEPS = (
    ("Ask a model", f"/continue {TASKS['continue'].example}"),
    ("See why", "/probe why translate Ich habe den Hund gesehen."),
    ("Train one", "/train reverse --minutes 1"),
)
_DRAFT_TAIL = 1200  # characters of a growing answer that are drawn
_DOUBTFUL = "underline yellow"


def _tagged(answer: Answer) -> Stacked:
    least = answer.doubt.word_threshold
    return Stacked(
        [(text(one.text, _DOUBTFUL if one.prob < least else ""), tag_text(one.tag or "")) for one in answer.tokens]
    )


def _with_doubts(answer: Answer) -> Text:
    shown, end = text(answer.output, "bold"), 0
    for word in answer.words:
        if (start := answer.output.find(word.text, end)) >= 0:
            end = start + len(word.text)
            if word.prob < answer.doubt.word_threshold:
                shown.stylize(_DOUBTFUL, start, end)
    return shown


def draft(answer: Answer) -> Text:
    cut = "…" if len(answer.output) > _DRAFT_TAIL else ""
    return text(cut + answer.output[-_DRAFT_TAIL:]).append("▌", "dim")


def turn(said: Turn) -> RenderableType:
    answer = said.answer
    shown: list[RenderableType] = [] if answer.refused else [_output(said)]
    shown += [text(f"{rank}. {output}") for rank, output in enumerate(answer.runners_up, 2)]
    if said.reference is not None:
        shown.append(text("reference: ", "dim") + text(said.reference))
    if words := answer.doubtful_words:
        shown.append(text(f"? doubtful: {', '.join(dict.fromkeys(words))}", "dim"))
    told = remarks.on(answer, said.task, marked=True) + remarks.on_doubt(answer)
    shown += [text(f"! {remark}", "yellow") for remark in told]
    return Group(*shown, text(f"{said.origin} · {said.seconds * 1000:,.0f} ms", "dim"))


def _output(said: Turn) -> RenderableType:
    answer = said.answer
    if answer.tags:
        return _tagged(answer)
    if answer.reply:
        return text(answer.output) + text("…" * answer.cut, "dim")
    if said.task.open_ended:
        continuation = answer.output[len(answer.input) :]
        return Text.assemble(text(answer.input, "dim"), text(continuation), text("…" * answer.cut, "dim"))
    output = Text.assemble("1. " * bool(answer.runners_up), _with_doubts(answer))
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
    """A click on a line enters it."""
    examples = table("", "", "")
    for about, line in FIRST_STEPS:
        command, _, rest = line.partition(" ")
        example = Text.assemble((command, "cyan"), f" {rest}", style=Style(meta={"example": line}))
        examples.add_row("", about, example)
    tasks = ", ".join(f"/{name}" for name in TASKS)
    return Group(
        text("Ask, probe or train. Try one:", "bold"),
        "",
        examples,
        "",
        text(f"A model is ready for each of {tasks}.\n{hint}", "dim"),
    )
