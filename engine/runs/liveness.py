"""Whether a folder has a living writer, on this host or on another that shares the disk."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_BEAT = 5  # seconds
_SILENCE = 120  # allows for a slow disk, and for clocks that differ


@contextmanager
def living(folder: Path) -> Iterator[None]:
    """Hold a lock, which dies with the process, and keep a heartbeat for hosts that the lock does not reach."""
    from filelock import FileLock

    heart, ended = folder / "heartbeat", threading.Event()

    def beat() -> None:
        while not ended.wait(_BEAT):
            with suppress(OSError):
                heart.touch()

    with FileLock(folder / "lock", timeout=2, mode=0o600):
        heart.write_text(socket.gethostname(), encoding="utf-8")
        beating = threading.Thread(target=beat, daemon=True)
        beating.start()
        try:
            yield
        finally:
            ended.set()
            beating.join()
            heart.unlink(missing_ok=True)


def is_live(folder: Path) -> bool:
    from filelock import FileLock, Timeout

    heart = folder / "heartbeat"
    try:
        if heart.read_text(encoding="utf-8", errors="replace") not in (socket.gethostname(), ""):
            return time.time() - heart.stat().st_mtime < _SILENCE
    except FileNotFoundError:
        return False
    try:
        # The short wait keeps two readers from taking each other for the writer.
        with FileLock(folder / "lock", timeout=0.02, poll_interval=0.005, mode=0o600):
            return False
    except Timeout:
        return True
