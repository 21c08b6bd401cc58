"""The checks of `seqdeck doctor --check`. Each gives what it measured, or raises. `doctor` starts this process."""

import json
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import islice, product

import numpy as np

from seqdeck.engine.config.settings import Budget
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.events import Launched
from seqdeck.engine.runs.run import Run
from seqdeck.engine.storage import home
from seqdeck.engine.tasks import TASKS, Model
from seqdeck.engine.tasks.answers import Answer
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.backend import open_backend
from seqdeck.export.runtime.graph import Device
from seqdeck.export.runtime.loading import Loaded, load
from seqdeck.workflows.doctor import Check, Result
from seqdeck.workflows.train import Request, spec_of
from seqdeck.workflows.worker import Worker

STEPS = 40
_NOUNS = {"Hund": "dog", "Mann": "man", "Vogel": "bird", "Koch": "cook", "Lehrer": "teacher", "Fisch": "fish"}
_VERBS = {"sieht": "sees", "sucht": "seeks", "malt": "paints", "ruft": "calls"}
_SENTENCES = [f"Der {who} {verb} den {whom}." for who, verb, whom in product(_NOUNS, _VERBS, _NOUNS)]
_GREEDY, _BEAM = Options(temperature=0, max_tokens=12), Options(beam=4, max_tokens=12)


class _Skipped(Exception):
    """The device has no such path."""


def run_checks(device: str, threads: int | None) -> Iterator[Check]:
    box = _Box(device, threads)
    # ONNX Runtime goes first: with torch imported it would find CUDA's libraries in a way that an answer cannot.
    jobs: dict[str, Callable[[], str]] = {
        "answer: the shipped models": box.shipped_models,
        "answer: beams on the GPU": box.beams,
        "answer: CUDA graphs": partial(box.fast_answers, large=False),
        "answer: fp16": partial(box.fast_answers, large=True),
    }
    for task in TASKS:
        jobs[f"{task}: train, export"] = partial(box.train, task)
        jobs[f"{task}: answer"] = partial(box.answer, task)
    jobs |= {"train: mixed precision": box.mixed_precision, "train: CUDA graphs": box.training_graphs}
    for name, job in jobs.items():
        began = time.monotonic()
        result: Result
        try:
            result, detail = "passed", job()
        except _Skipped as why:
            result, detail = "skipped", str(why)
        except Exception as error:
            result, detail = "FAILED", str(error) if isinstance(error, SeqdeckError) else repr(error)
        yield Check(name, result, time.monotonic() - began, " ".join(detail.split()))


class _Box:
    def __init__(self, device: str, threads: int | None) -> None:
        self._device, self._threads = device, threads

    def _load(self, name: str) -> Loaded:
        loaded = load(Bundle.find(name), self._device, self._threads)
        _expect(not loaded.note, loaded.note)
        return loaded

    def _translator_on_gpu(self) -> Loaded:
        if (loaded := load(Bundle.find("translate"), self._device, self._threads)).provider == "CPU":
            raise _Skipped("only on a GPU")
        return loaded

    def shipped_models(self) -> str:
        """A CPU answers in int8, so its probabilities are only near fp32's."""
        for name, task in TASKS.items():
            loaded = self._load(name)
            options = replace(_GREEDY, max_tokens=1) if task.open_ended else _GREEDY  # where rounding soon tells
            ours, exact = (task.answer(model, [task.example], options) for model in (loaded.model, _on_cpu(loaded)))
            _compare(ours, exact, 0.2 if loaded.provider == "CPU" else 1e-3)
        return f"on {loaded.provider}, as in fp32 on the CPU"

    def beams(self) -> str:
        loaded, texts = self._translator_on_gpu(), _SENTENCES[::3]
        ask = partial(loaded.model.task.answer, texts=texts, options=_BEAM)
        _compare(ask(loaded.model), ask(_on_cpu(loaded)), 1e-3)
        return f"{len(texts) / _seconds(partial(ask, loaded.model)):,.0f} sentences a second"

    def fast_answers(self, *, large: bool) -> str:
        """The translator is small, and is taken for large to try fp16."""
        loaded = self._translator_on_gpu()
        from seqdeck.export.runtime.cuda_backend import open_on_cuda
        from seqdeck.export.runtime.replay import EAGER_RUNS

        gpu, size = int(loaded.provider.partition(":")[2]), loaded.model.tokenizer.sizes[1]
        plain, fast = (
            open_on_cuda(loaded.bundle.folder, Device(gpu, exact=exact), large=large, vocabulary=size)
            for exact in (True, False)
        )
        times, task = [], loaded.model.task
        expected = task.answer(_on_cpu(loaded), [task.example], _GREEDY)
        for backend in (fast, plain):
            ask = partial(task.answer, replace(loaded.model, network=backend), [task.example], _GREEDY)
            for _ in range(EAGER_RUNS + 4):  # by then the trials are over
                _compare(ask(), expected, 0.02 if large else 1e-3)
            times.append(1000 * _seconds(ask) / (len(expected[0].pieces) + 1))
        _expect(not fast.graphs.failures, " ".join(fast.graphs.failures))
        _expect(any(path.uses for path in fast.graphs.fast_paths), "It was never used.")
        return f"{times[0]:.2f} ms a token, and {times[1]:.2f} without"

    def train(self, task: str) -> str:
        data = home() / f"{task}.txt"
        data.parent.mkdir(parents=True, exist_ok=True)
        data.write_text("".join(f"{_example(task, sentence)}\n" for sentence in _SENTENCES), encoding="utf-8")
        request = Request(task=task, preset="tiny", data=[[str(data)]], budget=Budget(steps=STEPS))
        spec = spec_of(replace(request, changes=["validations=1"], device=self._device, threads=self._threads))
        run = Run.claim(f"tiny-{task}", task=task)
        with run.writing(spec):
            run.append(Launched(pid=os.getpid(), host=socket.gethostname()))
            run.append(ended := Worker(run).work())
        _expect(ended.state == "finished", ended.message)
        first, last, began = run.history.validations[0].loss, run.history.validations[-1].loss, run.history.began
        _expect(last < first, f"Its loss went from {first:.2f} to {last:.2f}.")
        assert began
        for note in run.history.notes:
            _expect("There is a GPU" not in note and "CUDA graphs" not in note, note)
        speed = run.history.steps[-1].tokens_per_second
        return f"on {began.device} in {began.precision}: loss {first:.2f} to {last:.2f}, {speed:,.0f} tokens a second"

    def answer(self, task: str) -> str:
        """Beside PyTorch on the CPU, which shares neither the device nor the graphs."""
        from seqdeck.engine.models.backend import torch_backend
        from seqdeck.export.graphs.weights import restore

        if not ((run := Run.find(f"tiny-{task}")) and run.exported()):
            raise _Skipped("its training failed")
        loaded = self._load(run.name)
        model = loaded.model
        reference = replace(
            model, network=torch_backend(restore(loaded.bundle.folder, model.settings, model.tokenizer))
        )
        texts = _SENTENCES[::25] if task == "translate" else ["The dog sees", "The man calls the fish", "The cook"]
        answers = (partial(model.task.answer, texts=texts, options=options) for options in (_GREEDY, _BEAM))
        apart = max(_compare(ask(model), ask(reference), 1e-3) for ask in answers)
        return f"on {loaded.provider}, within {apart:.0e} of PyTorch on the CPU"

    def mixed_precision(self) -> str:
        from seqdeck.engine.training.device import choose

        if (precision := choose(self._device, self._threads).precision) == "fp32":
            raise _Skipped("this device trains in fp32")
        (losses, fast), (exact, slow) = self._steps(fp32=False, graphs=False), self._steps(fp32=True, graphs=False)
        _expect(np.allclose(losses, exact, rtol=0.05), f"The losses are {losses} in {precision}, and {exact} in fp32.")
        return f"{fast:.1f} ms a step in {precision}, and {slow:.1f} in fp32"

    def training_graphs(self) -> str:
        from seqdeck.engine.training.device import choose

        if choose(self._device, self._threads).torch.type == "cpu":
            raise _Skipped("only on a GPU")
        (losses, fast), (eager, slow) = self._steps(fp32=False, graphs=True), self._steps(fp32=False, graphs=False)
        _expect(np.allclose(losses, eager, rtol=0.05), f"The losses are {losses} in graphs, and {eager} without.")
        return f"{fast:.1f} ms a step, and {slow:.1f} without"

    def _steps(self, *, fp32: bool, graphs: bool) -> tuple[list[float], float]:
        """The losses of the tiny translator's first steps on one batch, and the milliseconds that the last took."""
        from seqdeck.engine.training.batches import training_batches
        from seqdeck.engine.training.device import choose
        from seqdeck.engine.training.learner import Learner
        from seqdeck.engine.training.loop import train_step
        from seqdeck.engine.training.prepared import Prepared
        from seqdeck.engine.training.process_group import ProcessGroup

        if not ((run := Run.find("tiny-translate")) and run.exported()):
            raise _Skipped("the translator's training failed")
        data, device = Prepared.load(run.folder), choose(self._device, self._threads)
        spec = replace(run.spec, settings=run.spec.settings.changed([f"cuda_graphs={graphs}", "dropout=0"]))
        learner = Learner(spec, data.tokenizer, replace(device, precision="fp32") if fp32 else device, ProcessGroup())
        [batch] = islice(training_batches(lambda _: data.rows, tokens=500, seed=0, buckets=True), 1)
        losses, times = [], []
        for step in range(6):
            began = time.perf_counter()
            losses.append(round(train_step(learner, batch, step=step, rate=1e-3)[0].item(), 3))
            times.append(1000 * (time.perf_counter() - began))
        if replayer := learner.replayer:
            _expect(replayer.replays > 0, f"No step was replayed: {replayer.failure}.")
        return losses, min(times[3:])


def _example(task: str, german: str) -> str:
    _, who, verb, _, whom = german.removesuffix(".").split()
    words = ["The", _NOUNS[who], _VERBS[verb], "the", _NOUNS[whom]]
    if task == "tag":
        return " ".join(map("/".join, zip(words, ["DET", "NOUN", "VERB", "DET", "NOUN"], strict=True)))
    return f"{german}\t{' '.join(words)}." if task == "translate" else " ".join(words)


def _on_cpu(loaded: Loaded) -> Model:
    return replace(loaded.model, network=open_backend(loaded.bundle.folder, Device(threads=1, exact=True)))


def _compare(answers: Sequence[Answer], expected: Sequence[Answer], tolerance: float) -> float:
    """The largest difference in a token's probability."""
    apart = 0.0
    for ours, theirs in zip(answers, expected, strict=True):
        _expect(ours.output == theirs.output, f"It wrote {ours.output!r}, where the CPU writes {theirs.output!r}.")
        apart = float(np.abs(np.subtract(ours.probs, theirs.probs)).max(initial=apart))
    _expect(apart <= tolerance, f"A probability differs from the CPU's by {apart:.2g}.")
    return apart


def _seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise SeqdeckError(otherwise)


if __name__ == "__main__":
    for check in run_checks(sys.argv[1], int(sys.argv[2]) or None):
        sys.stdout.write(f"\n{json.dumps(asdict(check))}\n")
        sys.stdout.flush()
