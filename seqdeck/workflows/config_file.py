"""A run's flags as a TOML file: read for `--config`, and written into each run."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seqdeck.engine.config.checks import require
from seqdeck.engine.config.settings import Budget
from seqdeck.engine.errors import SeqdeckError, UsageError, unknown
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tasks import TASKS
from seqdeck.workflows.files import existing

_TEXTS = ("task", "name", "preset", "from", "family", "corpus", "columns", "encoding", "format", "metric", "device")
_KINDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys([*_TEXTS, "tensorboard"], (str,)),
    **dict.fromkeys(["steps", "epochs", "seed", "threads"], (int,)),
    **dict.fromkeys(["data", "valid"], (str, list)),
    "minutes": (int, float),
    "weights": (list,),
    "set": (dict,),
}
_IN_WORDS = {str: "text in quotes", int: "a number", list: "a list", dict: "a table"}
# What a flag replaces in the file, besides itself.
_REPLACES = {"data": ["corpus", "weights"], "corpus": ["data", "weights", "columns", "encoding", "format"]}


def with_config(path: str | Path | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `Request`: those that were given, over those in the file."""
    given = {key: value for key, value in given.items() if value not in (None, [], (), Budget())}
    fields = _read(Path(existing(path))) if path else {}
    for key in given:
        for replaced in _REPLACES.get(key, []):
            fields.pop(replaced, None)
    fields |= given | {"changes": [*fields.get("changes", []), *given.get("changes", [])]}
    require("task" in fields, f"Name a task: {', '.join(TASKS)}")
    return fields


def _read(path: Path) -> dict[str, Any]:
    """A file that it names is looked for beside it."""
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SeqdeckError(f"Cannot read {path} as TOML: {error}.") from error
    for key, value in stored.items():
        if key not in _KINDS:
            raise UsageError(f"{path.name}: {unknown('key', key, _KINDS)} A setting goes under [set].")
        require(type(value) in _KINDS[key], f"{path.name}: {key} must be {_IN_WORDS[_KINDS[key][0]]}, not {value!r}")
    require(all(type(one) in (int, float) for one in stored.get("weights", [])), f"{path.name}: weights are numbers")

    def beside(name: object) -> str:
        require(isinstance(name, str), f"{path.name}: {name!r} is not the name of a file")
        return str(path.parent / Path(str(name)).expanduser())

    for key in stored.keys() & {"data", "valid"}:
        items = [stored[key]] if isinstance(stored[key], str) else stored[key]
        sets = items if all(isinstance(item, list) for item in items) else [items]
        stored[key] = [list(map(beside, files)) for files in sets]
    if "tensorboard" in stored:
        stored["tensorboard"] = beside(stored["tensorboard"])
    if ".py:" in stored.get("family", ""):
        stored["family"] = beside(stored["family"])
    if base := stored.pop("from", None):
        stored["base"] = beside(base) if base.startswith(".") else base
    stored["budget"] = Budget(**{key: stored.pop(key) for key in ("minutes", "steps", "epochs") if key in stored})
    stored["changes"] = [f"{key}={value}" for key, value in stored.pop("set", {}).items()]
    return stored


def config_of(spec: Spec) -> str:
    """It holds every setting, so it repeats the run even when a default has changed."""
    import tomli_w

    first, *later = [*spec.earlier, spec.budget]
    flags = {
        "task": spec.task,
        "from" if spec.base else "preset": spec.base or spec.preset,
        "family": spec.family,
        "corpus": spec.corpus,
        "data": spec.data,
        "weights": spec.weights,
        "valid": spec.valid,
        "columns": spec.columns,
        "encoding": spec.encoding,
        "format": spec.layout,
        "metric": spec.metric,
        **first.limits,
        "seed": spec.seed,
        "threads": spec.threads,
        "set": spec.settings.flat(),
    }
    resumed = "".join(f"# It was then resumed, to {budget}.\n" for budget in later)
    return resumed + tomli_w.dumps({key: value for key, value in flags.items() if value not in (None, [])})
