"""A bar on a terminal's standard error while a long file is answered."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

_LONG = 30_000  # characters


class Progress:
    def __init__(self, total: int) -> None:
        self.done, self._total = 0, total

    @contextmanager
    def shown(self) -> Iterator[None]:
        """The bar is gone again before anything is written, since the results may go to the same terminal."""
        if self._total < _LONG or not sys.stderr.isatty():
            yield
            return
        from seqdeck.tui.views.follow import progress_bar

        bar = progress_bar()
        bar.add_task("answering", total=self._total, completed=min(self.done, self._total))
        with bar:
            yield
