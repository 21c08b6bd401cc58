"""The training process: the loop, with an export of its best checkpoint now and then. `launch` starts it."""

import json
import os
import shutil
import signal
import socket
import sys
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from seqdeck.engine.config.classes import import_class
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.events import Ended, Event, Exported, Launched, Noted, Stepped, Validated, Working
from seqdeck.engine.runs.run import Run
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.storage import write_bytes
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.pulled import PRETRAINED_PRESET
from seqdeck.workflows.config_file import config_of
from seqdeck.workflows.tensorboard import Curves

if TYPE_CHECKING:
    from seqdeck.engine.training.preparation import Base

_EXPORT_GAP = 20  # training goes on for this many times an export's cost before the next
_SOON = 30  # seconds; a run that ends by then is exported only at its end


class _StoppedEarly(Exception):
    """Asked to stop before there was anything to save."""


class Worker:
    def __init__(self, run: Run, families: Sequence[str] = ()) -> None:
        self._run, self._families = run, families
        self._curves = Curves(Path(run.spec.tensorboard, run.name)) if run.spec.tensorboard else None
        self._signalled = self._has_stepped = False
        self._next_export = 0.0
        self._exported = run.history.best if run.history.is_exported else None

    def work(self) -> Ended:
        run, since = self._run, time.monotonic()
        try:
            self._emit(Working(what="Loading PyTorch"))
            from seqdeck.engine.training.checkpoints import best_validation
            from seqdeck.engine.training.loop import train

            write_bytes(run.config, config_of(run.spec).encode(errors="backslashreplace"))
            self._check_class()
            if (best := best_validation(run)) and best != run.history.best:  # saved just before a kill
                run.append(best)
            finished = train(run, self._emit, self._should_stop, self._base if run.spec.base else None, since=since)
            self._mix()
            self._export()
        except _StoppedEarly:
            return Ended(state="stopped")
        except Exception as error:
            expected = isinstance(error, SeqdeckError | OSError)
            if not expected:
                traceback.print_exc()
            with suppress(Exception):  # what was learnt before the failure can still be questioned
                self._export()
            return Ended(state="failed", message=str(error) if expected else f"{error!r}. The log is {run.log}")
        finally:
            if self._curves:
                self._curves.close()
        return Ended(state="finished" if finished else "stopped")

    def stop(self, *_: object) -> None:
        self._signalled = True

    def _should_stop(self) -> bool:
        return self._signalled or self._run.asked_to_stop

    def _base(self) -> "Base":
        from seqdeck.engine.tokenizers import load_tokenizer
        from seqdeck.engine.training.preparation import Base
        from seqdeck.export.bundle.bundle import Bundle
        from seqdeck.export.graphs.weights import restore

        bundle = Bundle.find(str(self._run.spec.base)).verified()
        tokenizer = load_tokenizer(bundle.folder)
        return Base(tokenizer, restore(bundle.folder, bundle.manifest.settings, tokenizer).state_dict())

    def _check_class(self) -> None:
        for family in self._families:
            import_class(family)
        if self._run.spec.family and not self._run.last.exists():
            from seqdeck.export.graphs.own_class import check

            self._emit(Working(what="Checking your class"))
            check(TASKS[self._run.spec.task], self._run.spec.settings)

    def _mix(self) -> None:
        run, best = self._run, self._run.history.best
        if not run.spec.base or best is None or best.step == 0 or best.mixing < 1 or run.history.fine_tuned:
            return
        if run.spec.preset == PRETRAINED_PRESET and run.spec.settings.training.mixing == 1:
            return  # to measure the base's skill would take a large model minutes
        from seqdeck.engine.tokenizers import load_tokenizer
        from seqdeck.engine.training.mixing import mix_with_base
        from seqdeck.export.bundle.bundle import Bundle
        from seqdeck.workflows.skill import skill_of

        run.append(Working(what="Mixing with the base"))
        try:
            bundle, base = Bundle.find(run.spec.base), self._base()
        except SeqdeckError as error:
            run.append(Noted(text=f"The base has gone, so its skill was neither kept nor measured. {error}"))
            return
        if getattr(bundle.tokenizer(), "tags", None) != getattr(load_tokenizer(run.folder), "tags", None):
            return  # it was given new tags, and so has no skill left to keep
        mix_with_base(run, base.weights, partial(skill_of, bundle), run.append)

    def _emit(self, event: Event) -> None:
        if isinstance(event, Working) and self._should_stop():
            raise _StoppedEarly
        self._run.append(event)
        if self._curves:
            self._curves.add(event)
        if isinstance(event, Stepped) and not self._has_stepped:
            self._has_stepped = True
            self._run.drop_replaced()
        left = self._run.history.seconds_left
        due = time.monotonic() >= self._next_export and (left is None or left > _SOON)
        if isinstance(event, Validated) and event.step and due:
            self._export()

    def _export(self) -> None:
        from seqdeck.engine.tasks.calibration import QUICK
        from seqdeck.export.graphs.exporting import export_run

        run, began = self._run, time.monotonic()
        if (best := run.history.best) is None or best == self._exported:
            return
        run.append(Working(what="Exporting"))
        out = run.bundles / str(best.step)
        shutil.rmtree(out, ignore_errors=True)  # there if the run was killed, and has come by this step again
        export_run(run, out, calibrated_on=QUICK)
        run.append(Exported(step=best.step))
        self._exported = best
        kept = [path for path in run.exported() if int(path.name) <= best.step][-2:]  # a chat may be opening the older
        for old in set(run.exported()) - set(kept):
            shutil.rmtree(old, ignore_errors=True)
        self._next_export = time.monotonic() + _EXPORT_GAP * (time.monotonic() - began)


def main(name: str, spec: str, *families: str) -> None:
    os.umask(0o077)  # all that this process writes is in the home, which is private
    run = Run(name)
    with run.writing(Spec.from_dict(json.loads(spec))):
        worker = Worker(run, families)
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, worker.stop)
        run.append(Launched(pid=os.getpid(), host=socket.gethostname()))
        run.append(worker.work())
    os._exit(0)  # all is on disk, and PyTorch takes a second to tidy up


if __name__ == "__main__":
    main(*sys.argv[1:])
