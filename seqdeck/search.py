"""The search options as keywords."""

from numbers import Integral, Real
from typing import Any, TypedDict

from seqdeck.engine.decoding.options import NUMBERS, Options
from seqdeck.engine.errors import UsageError, unknown


class Search(TypedDict, total=False):
    temperature: float | None
    top_k: int | None
    top_p: float | None
    nucleus: float | None
    beam: int | None
    n_best: int | None
    max_tokens: int | None
    min_tokens: int | None
    seed: int | None
    length_penalty: float | None
    repetition_penalty: float | None
    no_repeat: int | None
    batch_size: int | None
    split: bool


def options_of(search: Search) -> Options:
    kinds = {option.name: option.metadata["kind"] for option in NUMBERS.values()} | {"split": bool}
    checked: dict[str, Any] = {}
    for name, value in search.items():
        if name not in kinds:
            raise unknown("option", name, kinds)
        if value is None:
            continue
        if not isinstance(value, Real if kinds[name] is float else Integral):
            raise UsageError(f"{name} takes a value of type {kinds[name].__name__}, not {value!r}.")
        checked[name] = kinds[name](value)
    return Options(**checked)
