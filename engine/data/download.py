"""Fetching a corpus's files on first use, against the checksums in `checksums.txt`."""

import hashlib
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.storage import data_home

if TYPE_CHECKING:
    import requests

Progress = Callable[[float], None]  # told what share of a download is done

_TRIES = 7  # in a row that bring nothing
_FIRST_WAIT, _LONGEST_WAIT = 1.0, 600  # seconds
_GITHUB = "https://raw.githubusercontent.com/"
_UPSTREAM = {
    "nltk_data/": "nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/",
    "multi30k/": "multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/",
    "arxiv/": "koaning/arxiv-frontpage/b1fb799275ee7c920b4326cf59c8d287d11cd197/data/",
    # A pinned copy: the original at manythings.org is replaced with each export, so it has no lasting checksum.
    "tatoeba/": "jhamburg/dats6450_nlp/fc38d83c4353d753fb9b34d98e945cbc5fab2811/",
    "wmt_news/": "Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180/testsets/",
    "ud_ewt/": "UniversalDependencies/UD_English-EWT/4c89b5833a70aa5ed3a00bad2f23f57992cc7df8/",
}


@dataclass(frozen=True)
class Remote:
    """A file of a corpus. The first checksum is the download's; a copy put in place by hand may match any."""

    name: str
    url: str
    size: int
    checksums: tuple[str, ...]

    @property
    def path(self) -> Path:
        return data_home() / self.name


def remotes(*prefixes: str) -> list[Remote]:
    """The known files whose names begin with one of the prefixes."""
    found = []
    for line in Path(__file__).with_name("checksums.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(prefixes):
            name, size, *checksums = line.split()
            folder, rest = name.split("/", 1)
            found.append(Remote(name, _GITHUB + _UPSTREAM[f"{folder}/"] + rest, int(size), tuple(checksums)))
    return found


def fetch(files: list[Remote], progress: Progress) -> None:
    """Verify the files that are here and download the others. With all of them here, nothing is written."""
    missing = [file for file in files if not file.path.exists()]
    for file in files:
        if file not in missing and not any(_has_checksum(file.path, known) for known in file.checksums):
            raise SeqdeckError(f"{file.path} has the wrong checksum. Delete it, and it will be fetched from {file.url}")
    if not missing:
        return
    import requests
    from filelock import FileLock

    meter = _Meter(sum(file.size for file in missing), progress)
    try:
        data_home().mkdir(parents=True, exist_ok=True)
        with FileLock(data_home() / ".download.lock"), requests.Session() as session:
            for file in missing:
                if not file.path.exists():  # another run may have fetched it meanwhile
                    _download(session, file, meter)
                meter.finish(file.size)
    except OSError as error:
        raise SeqdeckError(_by_hand([file for file in missing if not file.path.exists()], error)) from error


def _has_checksum(path: Path, checksum: str) -> bool:
    algorithm, _, digest = checksum.rpartition(":")
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm or "sha256").hexdigest() == digest


def _download(session: "requests.Session", file: Remote, meter: "_Meter") -> None:
    """What has arrived stays in a part file, for the next try or the next run to go on from."""
    import requests

    file.path.parent.mkdir(parents=True, exist_ok=True)
    part = file.path.with_name(f".{file.path.name}.part")
    was_begun, most, failures = part.exists(), _size(part), 0
    while _size(part) < file.size:
        try:
            _receive(session, file.url, part, meter)
            break
        except requests.RequestException as error:
            failures = 1 if _size(part) > most else failures + 1
            most = max(most, _size(part))
            if failures == _TRIES or (seconds := _wait_after(error, failures, meter.has_begun)) is None:
                raise
            meter.wait(seconds)
    if _has_checksum(part, file.checksums[0]):
        part.replace(file.path)
        return
    part.unlink()
    if not was_begun:
        raise SeqdeckError(f"The download of {file.url} has the wrong checksum, so it was not kept.")
    _download(session, file, meter)  # what an earlier run left may have been damaged


def _size(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def _receive(session: "requests.Session", url: str, part: Path, meter: "_Meter") -> None:
    rest = {"Range": f"bytes={_size(part)}-", "Accept-Encoding": "identity"} if _size(part) else {}
    with session.get(url, headers=rest, stream=True, timeout=20) as response:
        if rest and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # there is no more, and the checksum will tell what is wrong
        response.raise_for_status()
        with part.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as out:
            for chunk in response.iter_content(1 << 16):
                out.write(chunk)
                meter.update(out.tell())


def _wait_after(error: "requests.RequestException", failures: int, has_begun: bool) -> float | None:
    """The seconds until the next try; None if there is no use in one."""
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader, MaxRetryError

    back_off = _FIRST_WAIT * 2.0 ** (failures - 1)
    if (response := error.response) is None:
        never_connected = not has_begun and any(isinstance(cause, MaxRetryError) for cause in error.args)
        return None if never_connected else back_off  # a box with no network is told so at once
    with suppress(KeyError, InvalidHeader):
        asked = Retry().parse_retry_after(response.headers["Retry-After"])
        return max(asked, back_off) if asked <= _LONGEST_WAIT else None
    return back_off if response.status_code in (408, 429, 500, 502, 503, 504) else None


def _by_hand(missing: list[Remote], error: OSError) -> str:
    why = error.strerror or type(error).__name__
    if (response := getattr(error, "response", None)) is not None:
        why = f"{response.status_code} {response.reason}"
    lines = [f"The download failed ({why}). What has arrived is kept. Try again later, or fetch these elsewhere:"]
    lines += [f"  {file.url}\n    and put it at {file.path}" for file in missing[:6]]
    if missing[6:]:
        lines.append(f"  and likewise {len(missing) - 6} more, listed in {Path(__file__).with_name('checksums.txt')}")
    return "\n".join([*lines, "Or set SEQDECK_DATA to a folder that has them."])


class _Meter:
    """Reports on all the files, a hundredth at a time."""

    def __init__(self, size: int, progress: Progress) -> None:
        self._size, self._progress = size, progress
        self._finished = 0
        self._reported = -1

    @property
    def has_begun(self) -> bool:
        return self._reported >= 0

    def update(self, received: int) -> None:
        """With the bytes that the current file has."""
        percent = min(100, 100 * (self._finished + received) // self._size)
        if percent > self._reported:
            self._reported = percent
            self._progress(percent / 100)

    def finish(self, size: int) -> None:
        self._finished += size
        self.update(0)

    def wait(self, seconds: float) -> None:
        """It reports meanwhile, since that is when a run hears that it should stop."""
        self._reported = max(0, self._reported)
        for second in range(math.ceil(seconds)):
            self._progress(self._reported / 100)
            time.sleep(min(1, seconds - second))
