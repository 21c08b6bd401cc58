"""Fetching a corpus's files on first use, against the checksums in `checksums.txt`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.storage import data_home

Progress = Callable[[float], None]  # told what share of a download is done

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
    import pooch

    pooch.get_logger().setLevel("ERROR")
    missing = [file for file in files if not file.path.exists()]
    for file in files:
        if file not in missing and not any(pooch.hashes.hash_matches(file.path, known) for known in file.checksums):
            raise SeqdeckError(f"{file.path} has the wrong checksum. Delete it, and it will be fetched from {file.url}")
    meter = _Meter(sum(file.size for file in missing), progress)
    for done, file in enumerate(missing):
        downloader = pooch.HTTPDownloader(progressbar=meter, timeout=20, chunk_size=1 << 16)
        try:
            pooch.retrieve(file.url, file.checksums[0], file.path.name, file.path.parent, downloader=downloader)
        except ValueError as error:
            raise SeqdeckError(f"The download of {file.url} has the wrong checksum, so it was not kept.") from error
        except OSError as error:
            raise SeqdeckError(_by_hand(missing[done:], error)) from error
        meter.finish(file.size)


def _by_hand(missing: list[Remote], error: OSError) -> str:
    lines = [
        f"The download failed ({error.strerror or type(error).__name__}). To do without it, fetch these elsewhere:"
    ]
    lines += [f"  {file.url}\n    and put it at {file.path}" for file in missing[:6]]
    if missing[6:]:
        lines.append(f"  and likewise {len(missing) - 6} more, listed in {Path(__file__).with_name('checksums.txt')}")
    return "\n".join([*lines, "Or set SEQDECK_DATA to a folder that has them."])


class _Meter:
    """Stands where pooch expects a tqdm bar for one file, and reports on all the files, a hundredth at a time."""

    def __init__(self, size: int, progress: Progress) -> None:
        self._size, self._progress = size, progress
        self._finished = self._current = 0
        self._reported = -1

    def update(self, received: int) -> None:
        self._current += received
        percent = min(100, 100 * (self._finished + self._current) // self._size)
        if percent > self._reported:
            self._reported = percent
            self._progress(percent / 100)

    def reset(self) -> None:
        self._current = 0

    close = reset

    def finish(self, size: int) -> None:
        self._finished += size
        self.update(0)
