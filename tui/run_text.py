"""A run's history in words, for the progress line, the list of runs and the app alike."""

from collections.abc import Mapping, Sequence

from rich.console import Group, RenderableType
from rich.table import Table

from engine.events import Began, Read, Stepped, Validated
from engine.figures import duration, figure_name, show_figure
from engine.history import History
from engine.runs import Run
from engine.tasks import metric_of
from tui.styled import text

_MOST_CHANGES = 40


def title(run: Run) -> str:
    spec = run.spec
    return f"{run.name} · {spec.task} {spec.preset} on {spec.corpus or 'your data'}"


def data_read(read: Read) -> RenderableType:
    least, median, most = read.lengths
    counts = f"{read.train:,} examples, and {read.valid:,} to validate"
    lines = [text(f"  {source}") + text(f" → {target}" * bool(target), "dim") for source, target in read.examples]
    for line in lines:
        line.no_wrap, line.overflow = True, "ellipsis"
    return Group(text(f"Read {counts}: {least} to {most:,} tokens, median {median}."), *lines)


def beginning(began: Began) -> str:
    where = began.hardware if began.device == "cpu" else f"{began.hardware} ({began.device})"
    return f"{began.weights:,} weights · {began.train_examples:,} examples · {where} · {began.precision}"


def score(run: Run, validated: Validated | None) -> str:
    name = metric_of(run).name
    return f"{figure_name(name)} {show_figure(name, validated.figures[name])}" if validated else ""


def pace(step: Stepped) -> str:
    return f"step {step.step:,} · loss {step.loss:.3f} · {step.tokens_per_second:,.0f} tokens/s"


def status(history: History) -> tuple[float | None, str]:
    """How far along the present work is, if that is known, and a line about it."""
    if history.working and not (history.steps and history.began):
        return history.working.share, history.working.what
    if not history.steps:
        return (0.0, history.state) if history.ended else (None, "Starting")
    last, left = history.steps[-1], history.seconds_left
    time = f"took {duration(last.seconds)}" if history.ended else "" if left is None else f"{duration(left)} left"
    return last.progress, " · ".join(filter(None, [pace(last), time]))


def glance(run: Run) -> str:
    """For a status bar."""
    history = run.history
    progress = f"{history.steps[-1].progress:.0%}" if history.steps else "starting"
    return f"{run.name} {history.state if history.ended else progress} {score(run, history.best)}".strip()


def samples(shown: Sequence[Mapping[str, str]], *, wrap: bool = True) -> RenderableType:
    grid = Table.grid(padding=(0, 1), expand=True)
    grid.add_column(style="dim", justify="right", width=8)
    grid.add_column(ratio=1, no_wrap=not wrap, overflow="fold" if wrap else "ellipsis")
    for sample in shown:
        right = sample["prediction"] == sample["target"]
        grid.add_row("input", text(sample["input"], "bold"))
        if sample["target"]:
            grid.add_row("target", text(sample["target"]))
        grid.add_row("✓ model" if right else "model", text(sample["prediction"], "green" if right else "cyan"))
    return grid


def timeline(validations: Sequence[Validated]) -> RenderableType:
    """For each sample and pin, the steps at which the model's answer changed."""
    changes: dict[tuple[str, str], list[tuple[int, str]]] = {}
    for validated in validations:
        for sample in validated.samples:
            answers = changes.setdefault((sample["input"], sample["target"]), [])
            if not answers or answers[-1][1] != sample["prediction"]:
                answers.append((validated.step, sample["prediction"]))
    grid = Table.grid(padding=(0, 1), expand=True)
    grid.add_column(style="dim", justify="right", width=12)
    grid.add_column(ratio=1, no_wrap=True, overflow="ellipsis")
    for (source, target), answers in changes.items():
        grid.add_row("input", text(source, "bold"))
        for step, answer in answers[-_MOST_CHANGES:]:
            right = answer == target
            grid.add_row(f"{'✓ ' * right}step {step:,}", text(answer, "green" if right else "cyan"))
        grid.add_row(*(("target", text(target)) if target else ()), end_section=True)
        grid.add_row()
    return grid if changes else text("The first answers come with the first validation.", "dim")


def ending(run: Run) -> str:
    ended, best = run.history.ended, run.history.best
    assert ended is not None
    outcome = f"{run.name} {ended.state}" + (f": {ended.message}" if ended.message else ".")
    if best and not ended.message:
        outcome += f" Best {score(run, best)}, at step {best.step:,}.{_overfitting(run.history.validations)}"
    return outcome + (f" The run that it was to replace is kept as {old.name}." if (old := run.replaced) else "")


def _overfitting(validations: Sequence[Validated]) -> str:
    lowest = min(validations, key=lambda one: one.loss, default=None)
    if lowest is None or (last := validations[-1]).loss < 1.05 * lowest.loss + 0.01:
        return ""
    return (
        f" It overfitted: validation loss rose from {lowest.loss:.2f} at step {lowest.step:,} to {last.loss:.2f}. "
        "More data helps most, and then starting --from a trained model."
    )
