"""Work in a thread, and the one way back from it to the screen.

A widget's children are removed only after its message queue has closed. So what is called from that queue finds the
widget whole, and what comes too late is dropped. `App.call_from_thread` and `call_after_refresh` bypass the queue.
"""

from collections.abc import Callable
from typing import TypeVar

from textual.widget import Widget

from seqdeck.engine.errors import SeqdeckError
from seqdeck.tui.terminal.printing import printable

Result = TypeVar("Result")


def in_background(
    widget: Widget,
    job: Callable[[], Result],
    then: Callable[[Result], object],
    failed: Callable[[Exception], object] | None = None,
) -> None:
    """Run `job` in a thread, then pass its result to `then`, or its error to `failed`, if `widget` is still there.

    The job itself must not touch a widget. Without `failed`, an error is shown as a notification.
    """

    def work() -> None:
        try:
            result = job()
        except (SeqdeckError, OSError) as error:
            if failed:
                widget.call_later(failed, error)
            else:
                complain(widget, error)
        else:
            widget.call_later(then, result)

    widget.run_worker(work, thread=True)


def after_layout(widget: Widget, draw: Callable[[], object]) -> None:
    """Call `draw` once the sizes on the screen are settled, if `widget` is still there."""
    widget.call_after_refresh(widget.call_later, draw)


def complain(widget: Widget, problem: object) -> None:
    widget.notify(printable(str(problem)), severity="error", markup=False)
