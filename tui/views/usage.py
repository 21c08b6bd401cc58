"""How hard a run is working its machine."""

import socket
from contextlib import suppress

import psutil

from seqdeck.engine import hardware
from seqdeck.engine.runs.run import Run


class Usage:
    """Keeps hold of the process, since its load is measured between one look and the next."""

    def __init__(self) -> None:
        self._process: psutil.Process | None = None

    def of(self, run: Run) -> str:
        launched, began = run.history.launched, run.history.began
        if run.history.ended or not (launched and began):
            return ""
        if launched.host != socket.gethostname():
            return f"on {launched.host}"
        for gpu in hardware.gpus() if began.gpu else []:
            if began.gpu in gpu.uuid and gpu.load is not None:
                return f"GPU {gpu.load}% · {(gpu.memory - gpu.free) / 2**30:.1f} of {gpu.memory / 2**30:.0f} GiB"
        with suppress(psutil.Error):
            if self._process is None or self._process.pid != launched.pid:
                self._process = psutil.Process(launched.pid)
            return f"CPU {self._process.cpu_percent():.0f}% · {self._process.memory_info().rss / 2**30:.1f} GiB"
        return ""
