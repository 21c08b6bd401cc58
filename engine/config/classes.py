"""A user's own model class. It is imported where a command names it, and never because a run or a bundle does."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from seqdeck.engine.config.checks import require
from seqdeck.engine.config.families import OwnConfig
from seqdeck.engine.config.settings import Settings
from seqdeck.engine.errors import SeqdeckError, UsageError, unknown

_IMPORTED: dict[str, tuple[str, type]] = {}  # by short name: where another process finds it, and the class
_VALUES = (bool, int, float, str)


def short_name(family: str) -> str:
    """MODULE:CLASS without the file's folder, since bundles travel."""
    module, _, name = family.rpartition(":")
    return f"{Path(module).stem if module.endswith('.py') else module}:{name}"


def import_class(family: str) -> str:
    """From FILE.py:CLASS, or MODULE:CLASS. Returns it as another process can find it."""
    module, _, name = family.rpartition(":")
    require(bool(module) and name.isidentifier(), f"--family is written MODULE:CLASS or FILE.py:CLASS, not {family!r}")
    path = Path(module if module.endswith(".py") else f"{module}.py").expanduser().absolute()
    if module.endswith(".py") and not path.is_file():
        raise SeqdeckError(f"There is no file {module}.")
    if str(folder := path.parent if path.is_file() else Path.cwd()) not in sys.path:
        sys.path.append(str(folder))  # for the modules beside it; last, so that none of them shadows a library
    with blaming(f"Cannot import {module}"):
        imported = _run_file(path) if path.is_file() else importlib.import_module(module)
    modules = {key: one for key, one in vars(imported).items() if _is_module_class(one)}
    if name not in modules:
        require(not hasattr(imported, name) and bool(modules), f"{short_name(family)} is no subclass of nn.Module")
        raise unknown(f"class in {module} called", name, modules)
    family = f"{path}:{name}" if path.is_file() else family
    _IMPORTED[short_name(family)] = family, modules[name]
    return family


def needed_by(settings: Settings) -> list[str]:
    """What to name to a process that is to build this model, of the classes that were named to this one."""
    name = settings.model.name if isinstance(settings.model, OwnConfig) else None
    return [_IMPORTED[name][0]] if name in _IMPORTED else []


def class_named(name: str) -> type:
    if name not in _IMPORTED:
        raise UsageError(
            f"This needs the model's class, which seqdeck imports only where it is named. Add --family {name}."
        )
    return _IMPORTED[name][1]


def family_of(given: str | type) -> str:
    """For Python, where the class itself may be given."""
    if isinstance(given, str):
        return given
    require(_is_module_class(given), f"A family is a subclass of nn.Module, or MODULE:CLASS, and not {given!r}")
    is_importable = given.__module__ != "__main__" and given.__qualname__ == given.__name__
    require(is_importable, f"Training is a process of its own, so put {given.__name__} in a file that it can import")
    module = given.__module__ if "." in given.__module__ else inspect.getfile(given)
    return f"{module}:{given.__name__}"


def settings_of(name: str) -> dict[str, Any]:
    """The keywords of its constructor, after the two sizes, with their defaults."""
    signature = inspect.signature(class_named(name))
    try:
        sizes = signature.bind(0, 0).arguments
    except TypeError:
        raise UsageError(
            f"{name} must be built as (sources, targets), the sizes of the two vocabularies, "
            f"with a default for any other argument. It takes {signature}."
        ) from None
    return {
        key: float(one.default) if one.annotation in (float, "float") else one.default
        for key, one in signature.parameters.items()
        if key not in sizes and isinstance(one.default, _VALUES)
    }


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """An error in the user's code is theirs to read, with its place in their file."""
    try:
        yield
    except SeqdeckError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        files = {family.rpartition(":")[0] for family, _ in _IMPORTED.values()}
        own = [frame for frame in frames if frame.filename in files or frame.name == "<module>"]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        detail = f"{type(error).__name__}: {error}".strip().splitlines()[0][:300].rstrip(".")
        raise SeqdeckError(f"{what}: {detail}{place}.") from error


def _run_file(path: Path) -> ModuleType:
    """Anew each time, since a notebook outlives the edits of a file."""
    module = ModuleType(f"seqdeck_family_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _is_module_class(one: object) -> bool:
    """Asked by name, since the commands that start a run do not import torch."""
    bases = one.__mro__ if isinstance(one, type) else ()
    return any((base.__module__, base.__name__) == ("torch.nn.modules.module", "Module") for base in bases)
