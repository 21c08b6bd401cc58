"""A workbench for sequence models: train in PyTorch, answer in ONNX Runtime.

>>> import seqdeck
>>> seqdeck.load("reverse")("stressed").output
'desserts'
"""

import importlib
from typing import TYPE_CHECKING

from seqdeck.engine import __version__ as __version__
from seqdeck.engine.errors import SeqdeckError, SeqdeckWarning, UsageError

if TYPE_CHECKING:
    from seqdeck.engine.probing.result import Probe
    from seqdeck.engine.tasks.answers import Answer
    from seqdeck.model import Model, load
    from seqdeck.pulling import models, pull, remove
    from seqdeck.scoring import compare, evaluate
    from seqdeck.sweeps import Sweep, sweep
    from seqdeck.training import Run, runs, train
    from seqdeck.workflows.doctor import doctor

__all__ = [
    "Answer",
    "Model",
    "Probe",
    "Run",
    "SeqdeckError",
    "SeqdeckWarning",
    "Sweep",
    "UsageError",
    "compare",
    "doctor",
    "evaluate",
    "load",
    "models",
    "pull",
    "remove",
    "runs",
    "sweep",
    "train",
]

# Each is imported when it is first used, since every command imports this package too.
_MODULES = {
    "Answer": "engine.tasks.answers",
    "Model": "model",
    "load": "model",
    "models": "pulling",
    "pull": "pulling",
    "remove": "pulling",
    "Probe": "engine.probing.result",
    "doctor": "workflows.doctor",
    "compare": "scoring",
    "evaluate": "scoring",
    "Sweep": "sweeps",
    "sweep": "sweeps",
    "Run": "training",
    "runs": "training",
    "train": "training",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'seqdeck' has no attribute {name!r}")
        return getattr(importlib.import_module(f"seqdeck.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
