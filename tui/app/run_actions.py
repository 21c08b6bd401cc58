"""What can be done to a run from the app. Whatever takes time happens in a thread or in another process."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable

from textual.widget import Widget

from engine.errors import SeqdeckError
from engine.runs import Run
from engine.settings import Budget
from tui import launch
from tui.app.dialogs import Notice, Picker, Question
from tui.app.messages import OpenRun
from tui.chat.commands import words_of
from tui.printing import printable
from tui.styled import text

_FURTHER = {"1 minute": 1, "5 minutes": 5, "30 minutes": 30, "2 hours": 120}


def complain(asker: Widget, problem: object) -> None:
    asker.notify(printable(str(problem)), severity="error", markup=False)


def _in_background(asker: Widget, job: Callable[[], object]) -> None:
    def work() -> None:
        try:
            job()
        except (SeqdeckError, OSError) as error:
            complain(asker, error)

    asker.run_worker(work, thread=True)


def resume_run(asker: Widget, run: Run) -> None:
    """A run that has finished is asked how much further it should go."""

    def go(budget: Budget) -> None:
        _in_background(asker, lambda: asker.post_message(OpenRun(launch.resume(run.name, budget))))

    def further(choice: str | None) -> None:
        if choice:
            go(Budget(minutes=round(run.history.steps[-1].seconds / 60 + _FURTHER[choice], 2)))

    if run.history.state == "finished":
        asker.app.push_screen(Picker(f"Train {run.name} further", [(name, "more") for name in _FURTHER]), further)
    else:
        go(Budget())


def delete_run(asker: Widget, run: Run, then: Callable[[], object]) -> None:
    def delete() -> None:
        run.delete()
        asker.app.call_from_thread(then)

    def decided(choice: str | None) -> None:
        if choice == "Delete":
            _in_background(asker, delete)

    choices = [("Keep", "leave it as it is"), ("Delete", "with its checkpoints; this cannot be undone")]
    asker.app.push_screen(Picker(f"Delete {run.name}?", choices), decided)


def evaluate_run(asker: Widget, run: Run) -> None:
    def on_files(files: str | None) -> None:
        if files:
            try:
                _show_command(asker, "eval", run.name, "--data", *map(os.path.expanduser, words_of(files)))
            except SeqdeckError as error:
                complain(asker, error)

    if run.spec.corpus:
        _show_command(asker, "eval", run.name)
    else:
        asker.app.push_screen(Question(f"Score {run.name} on these files", ""), on_files)


def export_run(asker: Widget, run: Run) -> None:
    def to(folder: str | None) -> None:
        if folder:
            _show_command(asker, "export", run.name, f"--out={os.path.expanduser(folder)}")  # noqa: PTH111

    asker.app.push_screen(Question(f"Export {run.name} to a new folder", f"{run.name}-bundle"), to)


def _show_command(asker: Widget, *words: str) -> None:
    """Run `seqdeck` with these words and show what it writes. Closing the dialog interrupts it."""
    notice = Notice(f"seqdeck {' '.join(words)}", text("Working…", "dim"))

    async def work() -> None:
        environment = os.environ | {"COLUMNS": str(min(100, asker.app.size.width) - 6)}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "tui", *words),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            env=environment,
        )
        try:
            output, _ = await process.communicate()
            notice.body.update(text(output.decode(errors="replace").rstrip(), "red" if process.returncode else ""))
        finally:
            if process.returncode is None:
                process.send_signal(signal.SIGINT)

    asker.app.push_screen(notice)
    notice.call_after_refresh(notice.run_worker, work)
