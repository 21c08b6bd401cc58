"""What can be done to a run from the app. Whatever takes time happens in a thread or in another process."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import IO

from textual.notifications import SeverityLevel
from textual.widget import Widget

from seqdeck.engine.config.settings import Budget
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.run import Run
from seqdeck.tui.app.background import complain, in_background
from seqdeck.tui.app.dialogs import Notice, Picker, Question
from seqdeck.tui.app.messages import OpenRun
from seqdeck.tui.chat.words import path_of, paths_of
from seqdeck.tui.terminal.printing import printable
from seqdeck.tui.terminal.styled import text
from seqdeck.workflows import launch

_FURTHER = {"1 minute": 1, "5 minutes": 5, "30 minutes": 30, "2 hours": 120}


def resume_run(asker: Widget, run: Run) -> None:
    """A run that has finished is asked how much further it should go."""

    def go(budget: Budget) -> None:
        in_background(asker, partial(launch.resume, run.name, budget), lambda run: asker.post_message(OpenRun(run)))

    def further(choice: str | None) -> None:
        if choice:
            go(Budget(minutes=round(run.history.seconds / 60 + _FURTHER[choice], 2)))

    if run.history.state == "finished":
        asker.app.push_screen(Picker(f"Train {run.name} further", [(name, "more") for name in _FURTHER]), further)
    else:
        go(Budget())


def delete_runs(asker: Widget, runs: Sequence[Run], then: Callable[[], object]) -> None:
    """Asks first. A run that cannot be deleted does not keep the others."""

    def delete() -> None:
        for run in runs:
            try:
                run.delete()
            except (SeqdeckError, OSError) as error:
                complain(asker, error)

    def decided(choice: str | None) -> None:
        if choice == "Delete":
            in_background(asker, delete, lambda _: then())

    names = ", ".join(run.name for run in runs)
    title = f"Delete {names}?" if len(runs) == 1 else f"Delete the {len(runs)} picked runs?"
    choices = [("Keep", "delete nothing"), ("Delete", f"{names}, with all checkpoints; this cannot be undone")]
    asker.app.push_screen(Picker(title, choices), decided)


def evaluate_run(asker: Widget, run: Run) -> None:
    def on_files(files: str | None) -> None:
        if files:
            _show_command(asker, ["eval", run.name, "--data", *paths_of(files)], goes_on=False)

    if run.spec.corpus:
        _show_command(asker, ["eval", run.name], goes_on=False)
    else:
        asker.app.push_screen(Question(f"Score {run.name} on these files", ""), on_files)


def export_run(asker: Widget, run: Run) -> None:
    def to(folder: str | None) -> None:
        if folder:
            _show_command(asker, ["export", run.name, f"--out={path_of(folder)}"], goes_on=True)

    asker.app.push_screen(Question(f"Export {run.name} to a new folder", f"{run.name}-bundle"), to)


def _show_command(asker: Widget, words: Sequence[str], *, goes_on: bool) -> None:
    """Run `seqdeck` with these words and show what it writes.

    Closing the dialog interrupts the command, unless it `goes_on`; then a notification tells how it ended.
    """
    app, title = asker.app, f"seqdeck {' '.join(words)}"
    notice = Notice(title, text("Working…", "dim"), "closes, and the work goes on" if goes_on else "cancels")

    async def work() -> None:
        with tempfile.TemporaryFile() as log:
            process = _spawn(words, log, min(100, app.size.width) - 6)
            try:
                while process.poll() is None and (goes_on or notice in app.screen_stack):
                    await asyncio.sleep(0.1)
            finally:
                if not goes_on:
                    process.send_signal(signal.SIGINT)
            log.seek(0)
            output = log.read().decode(errors="replace").rstrip()
        if notice in app.screen_stack:
            notice.call_later(notice.show, text(output, "red" if process.returncode else ""))
        elif process.returncode is None:
            app.notify(printable(f"Cancelled {title}"), markup=False)
        else:
            severity: SeverityLevel = "error" if process.returncode else "information"
            app.notify(printable(output), severity=severity, timeout=20, markup=False)

    app.push_screen(notice)
    app.run_worker(work())


def _spawn(words: Sequence[str], log: IO[bytes], columns: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "seqdeck", *words],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        env=os.environ | {"COLUMNS": str(columns)},
        start_new_session=True,
    )
