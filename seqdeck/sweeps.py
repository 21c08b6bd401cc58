"""A grid of runs."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from seqdeck.engine.config.settings import Value
from seqdeck.engine.errors import SeqdeckError, UsageError, as_our_errors
from seqdeck.training import Run, requested
from seqdeck.workflows import sweep as workflow


class Sweep:
    """A sweep in the home folder, by its name."""

    def __init__(self, name: str) -> None:
        found = workflow.Sweep.find(name)
        if found is None:
            raise SeqdeckError(f"There is no sweep {name!r}.")
        self.name, self._sweep = name, found

    @property
    def runs(self) -> list[Run]:
        """Those that have been started."""
        return [Run(run.name) for run in self._sweep.runs()]

    @property
    def table(self) -> list[dict[str, Any]]:
        """What `seqdeck sweep --json` writes."""
        return self._sweep.table()

    def resume(self, *, detach: bool = False) -> Self:
        """Train whatever has not finished. If a run fails, the others go on, and then its error is raised."""
        with as_our_errors():
            if detach:
                self._sweep.detach()
                return self
            news = self._sweep.carry_out()
            try:
                for _ in news:
                    pass
            except KeyboardInterrupt:
                news.close()
                self.stop()
                raise
        return self.wait()

    def wait(self) -> Self:
        self._sweep.wait()
        for run in self.runs:
            run.wait()
        return self

    def stop(self) -> Self:
        self._sweep.stop()
        return self

    def delete(self) -> None:
        """With its runs."""
        with as_our_errors():
            self._sweep.delete()

    def __repr__(self) -> str:
        finished = sum(len(row["runs"]) for row in self.table)
        return f"<seqdeck.Sweep {self.name!r}: {finished} of {len(self._sweep.plan)} runs finished>"


def sweep(
    task: str | None = None,
    *,
    name: str,
    vary: Mapping[str, Iterable[Value]] | None = None,
    seeds: int = 1,
    overwrite: bool = False,
    detach: bool = False,
    **flags: Any,
) -> Sweep:
    """As `seqdeck sweep`. It also takes the keywords of `train`."""
    for key, values in (vary or {}).items():
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            raise UsageError(f"Give a list of the values of {key}, not {values!r}.")
    grid = {key: list(map(str, values)) for key, values in (vary or {}).items()}
    with as_our_errors(), requested(task=task, name=name, **flags) as (request, temporary):
        workflow.plan(request, grid, seeds, overwrite=overwrite, temporary=temporary)
    return Sweep(name).resume(detach=detach)
