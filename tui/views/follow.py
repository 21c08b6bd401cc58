"""Showing a run as it trains, on standard error: a line for each validation, under a progress bar on a terminal."""

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from seqdeck.engine.runs.events import Began, Event, Noted, Read, Validated, Working
from seqdeck.engine.runs.run import Run
from seqdeck.tui.terminal.styled import Trimmed, console, text
from seqdeck.tui.views import run_text
from seqdeck.workflows.train import news_of


def progress_bar() -> Progress:
    out = console(stderr=True)
    columns = BarColumn(bar_width=14), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    return Progress(*columns, console=out, transient=True, auto_refresh=False, disable=not out.is_interactive)


def follow(run: Run) -> None:
    """Returns when the run has ended. After an interruption, a second call goes on where the first left off."""
    with progress_bar() as bar:
        task = bar.add_task("", total=1)
        for news in news_of(run):
            for event in news:
                _show(bar, run, event)
            share, line = run_text.status(run.history)
            if news:
                bar.update(task, completed=share or 0, description=line, refresh=True)


def _show(bar: Progress, run: Run, event: Event) -> None:
    out = bar.console
    match event:
        case Working() if (
            not out.is_interactive and event.what != "Exporting" and round((event.share or 0) * 100) % 25 == 0
        ):
            out.print(text(event.what if event.share is None else f"{event.what}: {event.share:.0%}"))
        case Noted():
            out.print(text(event.text, "yellow"), soft_wrap=True)
        case Read():
            out.print(run_text.data_read(event))
        case Began():
            out.print(text(run_text.title(run), "bold"), text(run_text.beginning(event)), sep="\n", soft_wrap=True)
        case Validated():
            line = f"step {event.step:,} · validation loss {event.loss:.3f} · {run_text.score(run, event)}"
            if event.mixing < 1:
                line += " · mixed with the base"
            elif event.best and event.step > 0:
                line += " · best so far"
            out.print(text(f"\n{line}", "bold"))
            out.print(Trimmed(run_text.samples(event.samples)))


def report_end(run: Run) -> int:
    """Say how the run ended and what to do next. Returns the exit status."""
    out = console(stderr=True)
    out.print(text(f"\n{run_text.ending(run)}", "red" if run.history.state == "failed" else "bold"), soft_wrap=True)
    if run.exported():
        out.print(text(f"Question it: seqdeck {run.spec.task} --model {run.name}, or /model {run.name} in the chat."))
    if run.history.state != "finished" and run.last.exists():
        out.print(text(f"Go on from its last checkpoint: seqdeck resume {run.name}"))
    return int(run.history.state == "failed")
