"""Where seqdeck keeps things, and how it writes and reads them back."""

import json
import os
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from seqdeck.engine.errors import SeqdeckError, damaged

DRAFTS = ".seqdeck-*.part"  # files and folders that are being written
_IN_HOME = frozenset({"runs", "sweeps", "models", "pins", "cache", "history.jsonl", "launch.lock"})
_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def home() -> Path:
    """The folder of runs, pulled models, pins and chat history.

    They hold users' text, so whatever is found open to others is closed. A folder that also holds things of the user's
    own keeps its mode, and so do they.
    """
    import platformdirs

    folder = Path(os.environ.get("SEQDECK_HOME") or platformdirs.user_data_dir("seqdeck")).expanduser().absolute()
    with suppress(OSError):  # there is none yet
        entries = list(folder.iterdir())
        ours = [entry for entry in entries if entry.name in _IN_HOME]
        for entry in ours:
            if entry.exists() and entry.stat().st_mode & _OTHERS:
                make_private(entry)
        if ours and ours == entries:
            _close(folder)
    return folder


def data_home() -> Path:
    """The folder of corpora."""
    import platformdirs

    return Path(os.environ.get("SEQDECK_DATA") or platformdirs.user_cache_dir("seqdeck")).expanduser().absolute()


def private_folder(folder: Path) -> Path:
    """Make the home, or a folder directly in it, if it is not there."""
    for one in (home(), folder):
        one.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def make_private(path: Path) -> None:
    """Leave a file, or a folder and all in it, to its owner alone. Links inside a folder are not followed."""
    for parent, folders, files in os.walk(path):
        for inner in (Path(parent, name) for name in folders + files):
            if not inner.is_symlink():
                _close(inner)
    _close(path)  # last, so that the next call finishes what an interrupted one began


def _close(path: Path) -> None:
    with suppress(OSError):  # it has gone, or is another user's, or its disk is read-only
        if (mode := stat.S_IMODE(path.stat().st_mode)) & _OTHERS:
            path.chmod(mode & ~_OTHERS)


def write_bytes(path: Path, content: bytes | memoryview, *, overwrite: bool = True, private: bool = False) -> None:
    """Write a file whole or not at all, through any link. An old file keeps its mode, and a new one gets the umask's.

    A pipe, a device or a name like /dev/stdout cannot be replaced, and is simply written to.
    """
    try:
        if (descriptor := _descriptor(path)) is not None:
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(content)
        elif path.exists() and not path.is_file():
            path.write_bytes(content)
        else:
            _write_file(Path(os.path.realpath(path)), content, overwrite=overwrite, private=private)
    except FileExistsError:
        raise SeqdeckError(f"{path} exists already. Name a new file.") from None
    except BrokenPipeError:
        raise  # the reader has had enough, which is no failure
    except OSError as error:
        raise SeqdeckError(f"Cannot write {path}: {error.strerror}.") from error


def _descriptor(path: Path) -> int | None:
    """The open descriptor that a path names. To open it anew would cut a file that the shell has redirected it to."""
    if str(path.parent) in ("/dev/fd", "/proc/self/fd") and path.name.isdecimal():
        return int(path.name)
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(str(path))


def _write_file(path: Path, content: bytes | memoryview, *, overwrite: bool, private: bool) -> None:
    replaces = overwrite and path.exists()
    if replaces:
        path.open("ab").close()  # a file that may not be written to is not replaced either
    draft, mode = _draft_in(path.parent), 0o600 if private or replaces else 0o666
    with _finally(lambda: discard(draft)):
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if replaces and not private:
            with suppress(OSError, AttributeError):  # not every system or disk has owners and modes
                shutil.copymode(path, draft)
                os.chown(draft, path.stat().st_uid, path.stat().st_gid)
        if overwrite:
            draft.replace(path)
        else:
            _rename_to_new(draft, path)


def _rename_to_new(draft: Path, path: Path) -> None:
    try:
        path.hardlink_to(draft)  # unlike a rename, this fails if the name is taken
    except OSError:
        path.touch(exist_ok=False)  # so does this, on a disk that has no hard links
        draft.replace(path)


def write_json(path: Path, value: object, *, indent: int | None = 2, private: bool = False) -> None:
    text = json.dumps(value, indent=indent, ensure_ascii=False) + "\n"
    write_bytes(path, text.encode(errors="backslashreplace"), private=private)


@contextmanager
def reading(path: Path) -> Iterator[Any]:
    """Yield a JSON file's content. If it cannot be read, or the block finds it malformed, say which file is damaged."""
    try:
        yield json.loads(path.read_bytes())
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(path, error) from error


def check_format(path: Path, found: int, known: int) -> None:
    if found > known:
        raise SeqdeckError(f"{path} has format {found}, and this seqdeck reads up to {known}. Upgrade seqdeck.")


def require_free(out: Path) -> None:
    """A draft that a killed process left in a folder does not make it full."""
    if out.exists() and (not out.is_dir() or any(not entry.match(DRAFTS) for entry in out.iterdir())):
        raise SeqdeckError(f"{out} exists already. Name a new or an empty folder.")


@contextmanager
def appearing(out: Path) -> Iterator[Path]:
    """Yield a folder to fill, whose files are `out`'s once the block has ended well. Otherwise nothing is left.

    An empty folder is filled, never replaced: it may be a mount point or a shell's folder, and it has its own mode.
    """
    require_free(out)
    out = Path(os.path.realpath(out))
    nearest = next(folder for folder in (out, *out.parents) if folder.exists())
    draft, moved = _draft_in(nearest), list[Path]()

    def undo() -> None:
        for path in (draft, *moved):
            discard(path)

    with _finally(undo):
        try:
            draft.mkdir()
        except OSError as error:
            raise SeqdeckError(f"Cannot write {out}: {error.strerror}.") from error
        yield draft
        require_free(out)
        if out.is_dir():
            for path in sorted(draft.iterdir(), key=lambda path: path.stat().st_mtime_ns):
                moved.append(out / path.name)
                path.rename(moved[-1])
            moved.clear()
            for stale in out.glob(DRAFTS):
                discard(stale)
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(out)


def discard(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()


def _draft_in(folder: Path) -> Path:
    return folder / DRAFTS.replace("*", os.urandom(6).hex())


@contextmanager
def _finally(clean_up: Callable[[], None]) -> Iterator[None]:
    """Like `finally`, but also when a signal that nothing else handles ends the process."""

    def end(number: int, _: object) -> None:
        clean_up()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    can_handle = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDING_SIGNALS if can_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, end)
    try:
        yield
    finally:
        clean_up()
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
