"""What has been asked about one answer. Each question is put once, in a thread, and can be dropped on the way."""

import time
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from typing import Any

from textual.widget import Widget
from textual.worker import get_current_worker

from seqdeck.tui.app.background import in_background

_FRAME = 0.25  # seconds between two reports of progress


@dataclass
class Pending:
    share: float | None = None  # None for work that is quick, and so tells nothing
    dropped: bool = False


class Findings:
    def __init__(self, widget: Widget, changed: Callable[[], object]) -> None:
        self._widget, self._changed = widget, changed
        self._found: dict[Hashable, Any] = {}
        self._cancelled: set[Hashable] = set()

    def peek(self, question: Hashable) -> Any:
        return self._found.get(question)

    def get(self, question: Hashable, find: Callable[[], object]) -> Any:
        """The finding, or a string that says why there is none, or `Pending`.

        `find` may return a generator, which yields the share that is done and returns the finding.
        """
        if question not in self._found:
            pending = self._found[question] = Pending()

            def keep(finding: object) -> None:
                if not pending.dropped:
                    self._found[question] = finding
                    self._changed()

            in_background(self._widget, lambda: self._carry_out(find(), pending), keep, lambda error: keep(str(error)))
        return self._found[question]

    def _carry_out(self, work: object, pending: Pending) -> object:
        if not isinstance(work, Generator):
            return work
        due = 0.0
        try:
            while not (pending.dropped or get_current_worker().is_cancelled):
                pending.share = next(work)
                if time.monotonic() >= due:
                    due = time.monotonic() + _FRAME
                    self._widget.call_later(self._changed)
        except StopIteration as done:
            return done.value
        pending.dropped = True
        return None

    def cancel(self) -> None:
        """Stop the slow work. It is not begun again before `forget_unfinished`."""
        for question, found in self._found.items():
            if isinstance(found, Pending) and found.share is not None:
                found.dropped = True
                self._found[question] = "Cancelled. Choose the view again to start anew."
                self._cancelled.add(question)

    def forget_unfinished(self) -> None:
        self.cancel()
        while self._cancelled:
            del self._found[self._cancelled.pop()]

    def clear(self) -> None:
        for found in self._found.values():
            if isinstance(found, Pending):
                found.dropped = True
        self._found, self._cancelled = {}, set()
