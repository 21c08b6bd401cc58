"""The training process: the loop, with an export of its best checkpoint now and then. `launch` starts it."""

import json
import os
import shutil
import signal
import socket
import sys
import time
import traceback
from contextlib import suppress

from engine.errors import SeqdeckError
from engine.events import Ended, Event, Exported, Launched, Validated, Working
from engine.runs import Run, Spec

_EXPORT_GAP = 20  # training goes on for this many times an export's cost before the next


class _StoppedEarly(Exception):
    """Asked to stop before there was anything to save."""


class Worker:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._next_export = 0.0

    def work(self) -> Ended:
        run = self._run
        try:
            self._tell(Working(what="Loading PyTorch"))
            from engine.training.loop import train

            finished = train(run, self._tell, lambda: run.asked_to_stop)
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
        return Ended(state="finished" if finished else "stopped")

    def _tell(self, event: Event) -> None:
        if isinstance(event, Working) and self._run.asked_to_stop:
            raise _StoppedEarly
        self._run.append(event)
        if isinstance(event, Validated) and event.step and time.monotonic() >= self._next_export:
            self._export()

    def _export(self) -> None:
        from export.graphs.exporting import export_run

        run, began = self._run, time.monotonic()
        best, exported = run.history.best, run.history.exported
        if best is None or (exported and exported.step == best.step):
            return
        export_run(run, run.bundles / str(best.step))
        run.append(Exported(step=best.step))
        for old in run.exported()[:-2]:  # a chat may be opening the one before the newest
            shutil.rmtree(old, ignore_errors=True)
        self._next_export = time.monotonic() + _EXPORT_GAP * (time.monotonic() - began)


def main(name: str, spec: str) -> None:
    run = Run(name)
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: run.ask_to_stop())
    with run.writing(Spec.from_dict(json.loads(spec))):
        run.append(Launched(pid=os.getpid(), host=socket.gethostname()))
        run.append(Worker(run).work())


if __name__ == "__main__":
    main(*sys.argv[1:])
