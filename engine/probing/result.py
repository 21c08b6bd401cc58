"""What a probe finds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from seqdeck.engine.data.ragged import Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Probe:
    """One view of one input. `tokens` are what the model wrote, or the tags that it gave, and `ids` their ids.

    `values` has a shape for each view, whose axes over tokens are named by `tokens` and `source_tokens`.
    """

    view: str
    input: str = ""
    output: str = ""
    source_tokens: list[str] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    ids: list[int] = field(default_factory=list)
    values: Floats = field(default_factory=lambda: np.zeros(0, np.float32), repr=False)
    method: str = ""  # how `why` measured, or which attention was looked at
    details: dict[str, Any] = field(default_factory=dict, repr=False)  # what only this view has
    labels: list[str] = field(default_factory=list, repr=False)  # of a picture's rows, where `tokens` would say little
    notes: list[str] = field(default_factory=list)

    def record(self) -> dict[str, Any]:
        """The probe as JSON gives it."""
        record = {name: getattr(self, name) for name in ("view", "input", "output", "source_tokens", "tokens", "ids")}
        optional = {"method": self.method, "notes": self.notes}
        record |= {"values": rounded(self.values), **self.details}
        return record | {name: value for name, value in optional.items() if value}

    def save(self, path: str | Path, *, layer: int | None = -1, head: int | None = None, grid: bool = False) -> None:
        """Write an .svg or .html picture, or a .csv table.

        A picture of attention shows one layer and head, counted from 1, or with `grid` them all. The default is the
        last layer, and None is the mean over all.
        """
        from seqdeck.engine.probing.figures import Selection
        from seqdeck.engine.probing.saving import save

        save([self], Path(path).expanduser(), Selection(layer, head, grid))

    def _repr_html_(self) -> str:
        from seqdeck.engine.probing.figures import Selection, figure
        from seqdeck.engine.probing.pictures import svg

        return f'<div style="overflow-x:auto">{svg([figure(self, Selection())])}</div>'


def rounded(values: Floats) -> list[Any]:
    """As nested lists, to six significant digits."""
    if values.ndim > 1:
        return list(map(rounded, values))
    return [float(f"{value:.6g}") for value in values.tolist()]
