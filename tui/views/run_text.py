"""A run's history in words, for the progress line, the list of runs and the app alike."""

import math
import shlex
from collections.abc import Mapping, Sequence

from rich.console import Group, RenderableType
from rich.table import Table

from seqdeck.engine.runs.events import Began, FineTuned, Read, Stepped, Validated
from seqdeck.engine.runs.history import History
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import metric_of
from seqdeck.engine.tasks.metrics import Metric
from seqdeck.engine.tasks.metrics.formatting import duration, format_change, format_metric, is_share, metric_label
from seqdeck.tui.terminal.styled import text

_MOST_CHANGES = 40
_MUCH_LOST = 0.15  # of a base's score
_FEW_STEPS = 300  # no preset is near its best by then, and an idle core takes each default further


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
    return f"{began.weights:,} parameters · {began.train_examples:,} examples · {where} · {began.precision}"


def score(run: Run, validated: Validated | None) -> str:
    name = metric_of(run).name
    return f"{metric_label(name)} {format_metric(name, validated.metrics[name])}" if validated else ""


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


def went_well(run: Run) -> bool:
    """Whether it finished, had the time that it needed, learnt something, and forgot little."""
    return run.history.state == "finished" and not (_ran_out_of_time(run) or _learnt_nothing(run) or _lost_skill(run))


def ending(run: Run) -> str:
    history = run.history
    ended, best = history.ended, history.best
    assert ended is not None
    if ended.message:
        sentences = [f"{run.name} {ended.state}: {ended.message}"]
    else:
        sentences = [f"{run.name} {ended.state}."]
        if best:
            sentences += [f"Best {score(run, best)}, at step {best.step:,}.", _advice(run, best)]
        if history.fine_tuned:
            sentences.append(fine_tuning(run, history.fine_tuned))
    if old := run.replaced:
        sentences.append(f"The run that it was to replace is kept as {old.name}.")
    return " ".join(filter(None, sentences))


def fine_tuning(run: Run, tuned: FineTuned) -> str:
    """The gain, and beside it the change in what the base could do."""
    changes = ", and ".join(format_change(one) for one in (tuned.gain, tuned.skill) if one)
    sentences = [f"Fine-tuning took {changes}."]
    if tuned.mixing < 1:
        sentences.append(f"To keep the base's skill, its weights were moved only {tuned.mixing:.0%} of the way.")
    if tuned.skill is None:
        compare = shlex.join(["seqdeck", "eval", str(run.spec.base), run.name, "--data", "FILE"])
        sentences.append(f"It may have lost some of that skill, which `{compare}` shows on the base's kind of text.")
    elif _lost_skill(run):
        sentences.append("It has lost much of what the base could do; a lower --set mixing=SHARE keeps more.")
    return " ".join(sentences)


def _lost_skill(run: Run) -> bool:
    skill = run.history.fine_tuned.skill if run.history.fine_tuned else None
    if skill is None:
        return False
    loss = skill.before - skill.after if Metric(skill.metric).higher_is_better else skill.after - skill.before
    return loss > _MUCH_LOST * skill.before


def _learnt_nothing(run: Run) -> bool:
    best, metric = run.history.best, metric_of(run)
    return best is None or best.step == 0 or (metric.higher_is_better and best.metrics[metric.name] == 0)


def _ran_out_of_time(run: Run) -> bool:
    """Most runs end by the clock. This is one that the clock ended long before it was trained."""
    history, minutes, metric = run.history, run.spec.budget.minutes, metric_of(run)
    if history.state != "finished" or history.best is None or minutes is None or history.seconds < 60 * minutes:
        return False
    if is_share(metric.name) and metric.higher_is_better:
        right = history.best.metrics[metric.name]
        return right < 0.5 or (right < 0.99 and history.step < _FEW_STEPS)
    return history.step < _FEW_STEPS


def _advice(run: Run, best: Validated) -> str:
    history = run.history
    lowest = min(history.validations, key=lambda one: one.loss, default=best)
    last = history.validations[-1] if history.validations else best
    if last.loss >= 1.05 * lowest.loss + 0.01:
        rise = f"loss rose from {lowest.loss:.2f} at step {lowest.step:,} to {last.loss:.2f}"
        name = metric_of(run).name
        if best.step > lowest.step and best.metrics[name] != lowest.metrics[name]:
            return f"Validation {rise}, but {metric_label(name)} went on improving, and it picks the checkpoint."
        return f"It overfitted: validation {rise}. More data helps most, and then starting --from a trained model."
    if _ran_out_of_time(run):
        minutes = math.ceil(4 * history.seconds / 60)
        return (
            f"Time ran out after {history.step:,} steps, before it was trained; the machine may be busy. "
            f"Go on with: seqdeck resume {run.name} --minutes {minutes}"
        )
    if history.state == "finished" and best.step == 0:
        return "Training did not improve on the model that it began with."
    return ""
