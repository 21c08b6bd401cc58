"""Pulling a model, which a process of its own does: so no front loads torch, and any can give it up at once."""

import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, replace
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from seqdeck.engine import hardware
from seqdeck.engine.config.checks import require
from seqdeck.engine.errors import SeqdeckError, UsageError, unknown
from seqdeck.engine.runs.run import Run
from seqdeck.engine.storage import DRAFTS, appearing, discard, private_folder
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import PRECISIONS, Bundle
from seqdeck.export.bundle.pulled import HUB, Wanted, default_name, is_name, pulled_home, pulled_names

_BEAT = 0.1  # seconds
_QUIET = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "DISABLE_SAFETENSORS_CONVERSION": "1",  # or transformers asks the hub to convert a .bin file
    "USE_HUB_KERNELS": "0",
    "MALLOC_MMAP_THRESHOLD_": "1048576",  # so that the memory of a tensor is given back with it
}


class News(NamedTuple):
    """What a pull is doing. Only the `lasting` is worth keeping on a screen."""

    text: str
    lasting: bool = False


Pulling = Generator[News, None, Bundle]  # it yields ten times a second, and leaves nothing if it is closed early
Tell = Callable[[News], None]


def finish(pulling: Pulling, tell: Tell = lambda news: None) -> Bundle:
    with closing(pulling):
        while True:
            try:
                tell(next(pulling))
            except StopIteration as end:
                bundle: Bundle = end.value
                return bundle


def finding(model: str, *, task: str = "", to_train: bool = False) -> Pulling:
    """Any MODEL. One from the hub is pulled if it is not here yet, unless it is for another task than `task`."""
    if model.startswith(HUB) and not Bundle.pulled_from(model):
        yield from pulling(Wanted(source=model), task=task, to_answer=not to_train)
    return Bundle.find(model)


def find(model: str, *, task: str = "", to_train: bool = False) -> Bundle:
    """The same, in silence."""
    return finish(finding(model, task=task, to_train=to_train))


def pulling(wanted: Wanted, name: str | None = None, *, task: str | None = None, to_answer: bool = False) -> Pulling:
    """A model that was pulled from the same repository under that name is replaced, once the new one is whole.

    A `task` is given, if only an empty one, where the model is pulled on its first use.
    """
    from filelock import FileLock, Timeout

    wanted = _checked(wanted)
    lock = FileLock(private_folder(pulled_home()) / ".lock", thread_local=False)
    with ExitStack() as held:
        while not lock.is_locked:
            try:
                held.enter_context(lock.acquire(timeout=_BEAT))
            except Timeout:
                yield News("Waiting for another pull to end")
        for stale in pulled_home().glob(DRAFTS):
            discard(stale)
        if task is not None and (meanwhile := Bundle.pulled_from(wanted.source)):
            return meanwhile
        name = _named(wanted, name)
        out, new, old = (pulled_home() / one for one in (name, DRAFTS.replace("*", "new"), DRAFTS.replace("*", "old")))
        origin = Bundle.open(out).manifest.origin if out.exists() else None
        job = {"wanted": asdict(wanted), "task": task or "", "to_answer": to_answer}
        job["unless_commit"] = origin.commit if origin and origin.wanted == wanted and _is_whole(out) else ""
        held.callback(discard, new)
        with appearing(new) as folder:
            made = yield from _in_a_process(job | {"folder": str(folder)})
        if made:
            if origin:
                out.rename(old)
            new.rename(out)
            discard(old)
    bundle = Bundle.open(out, name)
    yield News(_outcome(bundle, replaced=bool(origin)) if made else f"{name} is up to date.", lasting=True)
    return bundle


def _checked(wanted: Wanted) -> Wanted:
    if wanted.precision not in PRECISIONS:
        raise unknown("precision", wanted.precision, PRECISIONS)
    if wanted.source.startswith(HUB):
        return wanted
    folder = Path(wanted.source).expanduser()
    hint = f"For a model on the hub, write {HUB}{wanted.source or 'ORG/NAME'}"
    require(bool(wanted.source) and folder.is_dir(), f"There is no folder {wanted.source!r}. {hint}")
    return replace(wanted, source=str(folder.resolve()))


def _named(wanted: Wanted, name: str | None) -> str:
    """Without a name, a model from the hub gets the first that is free of NAME, NAME-2 and so on."""

    def is_free(name: str) -> bool:
        if name in TASKS or Run.find(name):
            return False
        with suppress(SeqdeckError):
            origin = Bundle.open(pulled_home() / name).manifest.origin
            return bool(origin and origin.wanted.source == wanted.source)
        return not (pulled_home() / name).exists()

    usual = default_name(wanted.source)
    if name is None and wanted.source.startswith(HUB):
        return next(filter(is_free, chain([usual], (f"{usual}-{number}" for number in count(2)))))
    name = usual if name is None else name
    require(is_name(name), f"{name!r} cannot name a model. Use up to 64 letters, digits, dots, dashes and underscores")
    require(is_free(name), f"There is a model or a run {name} already. Choose another name with --name")
    return name


def _is_whole(folder: Path) -> bool:
    with suppress(SeqdeckError):
        return bool(Bundle.open(folder).verified())
    return False


def _in_a_process(job: dict[str, Any]) -> Generator[News, None, bool]:
    """Returns whether a bundle was made. The process ends by itself when its standard input is closed."""
    command = [sys.executable, "-P", "-m", "seqdeck.workflows.puller", json.dumps(job)]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    environment = _QUIET | hardware.SHORT_SPIN | os.environ
    with subprocess.Popen(command, env=environment, start_new_session=True, **pipes) as process:
        try:
            news = News("Loading transformers")
            for message in _messages(process):
                if "error" in message:
                    raise (UsageError if message["usage"] else SeqdeckError)(message["error"])
                if "made" in message:
                    return bool(message["made"])
                if message.get("lasting"):
                    yield News(**message)
                else:
                    yield (news := News(**message) if message else news)
        finally:
            process.kill()
    raise SeqdeckError(f"The pull ended early, with status {process.returncode}. Memory may have run out.")


def _messages(process: "subprocess.Popen[bytes]") -> Iterator[dict[str, Any]]:
    """With an empty one at each beat that has none."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        with suppress(ValueError):  # the pipe was closed
            for line in process.stdout or ():
                lines.put(line)
        lines.put(b"")

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            if not (line := lines.get(timeout=_BEAT)):
                return
        except queue.Empty:
            line = b"{}"
        yield json.loads(line)


def _outcome(bundle: Bundle, *, replaced: bool) -> str:
    manifest = bundle.manifest
    pulled = f"Pulled {bundle.name}{' anew' if replaced else ''}: {bundle.size / 1e6:,.0f} MB, {manifest.precision}."
    if not manifest.parity:
        return f"{pulled} It has no tags yet: `seqdeck train tag --from {bundle.name} --data FILE` teaches it yours."
    agreement = f"ONNX Runtime is within {manifest.parity['largest_difference']:.1e} of transformers."
    if manifest.precision != "fp32":
        agreement += f" Rounding moves its predictions by {manifest.parity['rounding_nats']:.1e} nats."
    return f"{pulled} {agreement}"


def remove(name: str) -> None:
    """A run, or else a pulled model."""
    if run := Run.find(name):
        run.delete()
        return
    if name.startswith(HUB) and (bundle := Bundle.pulled_from(name)):
        name = bundle.name
    if name not in pulled_names():
        raise SeqdeckError(f"There is no run {name!r}, nor a pulled model. `seqdeck models` lists the models.")
    (pulled_home() / name).rename(gone := pulled_home() / DRAFTS.replace("*", os.urandom(6).hex()))
    discard(gone)
