"""A grid of ordinary runs, over settings and seeds. Its plan is kept, so that it can be stopped and resumed."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Generator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from statistics import mean, stdev
from typing import Any, Self

from seqdeck.engine import hardware
from seqdeck.engine.config import classes
from seqdeck.engine.config.settings import Budget, require
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs import liveness
from seqdeck.engine.runs.run import Run, is_name
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.storage import home, private_folder, reading, write_json
from seqdeck.engine.tasks import metric_of
from seqdeck.workflows import launch
from seqdeck.workflows.train import Request, require_class, spec_of

_MOST_RUNS = 1000
_LONGEST_NAME = 40  # which leaves room to tell its runs apart


@dataclass(frozen=True)
class Sweep:
    name: str
    plan: dict[str, Spec]  # by the name of each run

    @property
    def folder(self) -> Path:
        return _folder(self.name)

    @property
    def _first(self) -> Spec:
        return next(iter(self.plan.values()))

    @classmethod
    def find(cls, name: str) -> Self | None:
        if not is_name(name) or not (path := _folder(name) / "plan.json").is_file():
            return None
        with reading(path) as stored:
            return cls(name, {run: Spec.from_dict(spec) for run, spec in stored.items()})

    @property
    def is_live(self) -> bool:
        return liveness.is_live(self.folder)

    def runs(self) -> list[Run]:
        """Those that have been started, brought up to date."""
        found = [run for name in self.plan if (run := Run.find(name)) and run.spec.sweep == self.name]
        for run in found:
            run.refresh(every_step=False)
        return found

    def table(self) -> list[dict[str, Any]]:
        """A row for each combination, with the mean and the standard deviation of its finished runs' best scores."""
        groups: dict[str, list[Run]] = {json.dumps(spec.varied): [] for spec in self.plan.values()}
        for run in self.runs():
            if run.history.state == "finished" and run.history.best:
                groups[json.dumps(self.plan[run.name].varied)].append(run)
        rows = []
        for varied, runs in groups.items():
            scores = [run.history.best.metrics[metric_of(run).name] for run in runs if run.history.best]
            rows.append(
                {
                    "settings": json.loads(varied),
                    "runs": [run.name for run in runs],
                    "metric": metric_of(runs[0]).name if runs else None,
                    "mean": mean(scores) if scores else None,
                    "std": stdev(scores) if len(scores) > 1 else None,
                }
            )
        return rows

    def carry_out(self) -> Generator[Run, None, None]:
        """Train whatever has not finished, and yield each run when it starts and when it ends, until it is stopped."""
        self._require_idle()
        with liveness.living(self.folder):
            (self.folder / "stop").unlink(missing_ok=True)
            started = {run.name: run for run in self.runs()}
            waiting = [name for name in self.plan if name not in started or started[name].history.state != "finished"]
            waiting.sort(key=lambda name: not (name in started and started[name].is_live))
            free = _places(self._first, len(self.plan))
            busy: dict[Run, tuple[str, int | None]] = {}
            while busy or waiting:
                if (self.folder / "stop").exists():
                    waiting.clear()
                    for run in busy:
                        run.ask_to_stop()
                if waiting and free:
                    place = free.pop(0)
                    busy[run := self._start(waiting.pop(0), *place)] = place
                    yield run
                    continue
                time.sleep(0.1)
                for run in list(busy):
                    run.refresh(every_step=False)
                    if run.history.ended and not run.is_live:
                        free.append(busy.pop(run))
                        yield run

    def _require_idle(self) -> None:
        require(not self.is_live, f"The sweep {self.name} is running. `seqdeck stop {self.name}` stops it")
        require_class(self._first.settings, None)

    def _start(self, name: str, device: str, threads: int | None) -> Run:
        spec, run = self.plan[name], Run.find(name)
        if run and run.is_live:  # it outlived the process that began it
            return run
        if run and run.spec.sweep == self.name:
            run.refresh(every_step=False)
            return run if run.history.state == "finished" else launch.resume(name, Budget(), device=device)
        return launch.launch(replace(spec, device=device, threads=threads), name)

    def detach(self) -> None:
        """Have a process of its own carry it out."""
        self._require_idle()
        with (self.folder / "log.txt").open("ab") as log:
            command = [sys.executable, "-P", "-m", __name__, self.name, *classes.needed_by(self._first.settings)]
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        while not self.is_live and process.poll() is None:
            time.sleep(0.05)

    def wait(self) -> None:
        while self.is_live or any(Run(name).is_live for name in self.plan):
            time.sleep(0.2)

    def stop(self) -> None:
        """Returns once every run has saved."""
        (self.folder / "stop").touch()
        while (live := [run for run in self.runs() if run.is_live]) or self.is_live:
            for run in live:
                run.ask_to_stop()
            time.sleep(0.1)

    def delete(self) -> None:
        """With its runs."""
        if self.is_live or any(run.is_live for run in self.runs()):
            raise SeqdeckError(f"The sweep {self.name} is training now. `seqdeck stop {self.name}` stops it.")
        for run in self.runs():
            run.delete()
        shutil.rmtree(self.folder)


def plan(
    request: Request,
    vary: Mapping[str, Sequence[str]],
    seeds: int,
    *,
    overwrite: bool = False,
    temporary: Sequence[str] = (),
) -> Sweep:
    """Check every combination, and keep the plan. A sweep that has the name goes on, with any new values or seeds."""
    name = request.name or ""
    require(bool(name), "A sweep needs a --name")
    require(is_name(name) and len(name) <= _LONGEST_NAME, f"Name the sweep in up to {_LONGEST_NAME} letters and digits")
    require(not Run.find(name), f"There is a run {name}. Choose another name")
    require(seeds >= 1, "The number of seeds must be at least 1")
    for key, values in vary.items():
        require(key != "seed", "Seeds are varied with --seeds N")
        require(0 < len(values) == len(set(values)) and all(values), f"Give each value of {key} once")
    require(seeds * prod(map(len, vary.values())) <= _MOST_RUNS, f"A sweep has at most {_MOST_RUNS:,} runs")
    cells = [dict(zip(vary, values, strict=True)) for values in product(*vary.values())]
    specs = [replace(spec_of(_varied(request, cell)), sweep=name, varied=cell) for cell in cells]

    old = Sweep.find(name)
    require(not (old and old.is_live), f"The sweep {name} is running already")
    if old and overwrite:
        launch.require_readable(specs[0])
        old.delete()
    kept = launch.with_files_kept(specs[0], private_folder(_folder(name).parent) / name, temporary)
    runs = {
        _run_name(name, spec, number, seed): replace(spec, seed=seed, data=kept.data, valid=kept.valid)
        for seed in range(request.seed, request.seed + seeds)
        for number, spec in enumerate(specs, 1)
    }
    earlier = {run.name: old.plan[run.name] for run in old.runs()} if old else {}
    for run, spec in earlier.items():
        is_same = run in runs and _asked(spec) == _asked(runs[run])
        require(is_same, f"The sweep {name} was started with other settings. Choose another name, or add --overwrite")
    for run in runs.keys() - earlier:
        require(not Run.find(run), f"There is a run {run} already. Choose another name for the sweep")
    write_json(_folder(name) / "plan.json", {run: asdict(spec) for run, spec in runs.items()}, private=True)
    return Sweep(name, runs)


def parse_varied(typed: Sequence[str]) -> dict[str, list[str]]:
    vary = {}
    for one in typed:
        key, equals, values = one.partition("=")
        key = key.strip().replace("-", "_")
        require(bool(equals), f"--vary is written KEY=A,B,..., not {one!r}")
        require(key not in vary, f"{key} is varied twice")
        vary[key] = [value.strip() for value in values.split(",")]
    return vary


def _folder(name: str) -> Path:
    return home() / "sweeps" / name


def _varied(request: Request, cell: Mapping[str, str]) -> Request:
    """Besides the settings, the preset and the length can be varied."""
    for key, value in cell.items():
        if key == "preset":
            request = replace(request, preset=value)
        elif key in asdict(request.budget):
            is_number = value.replace(".", "", 1).isdecimal() if key == "minutes" else value.isdecimal()
            require(is_number, f"{value!r} is no number of {key}")
            limit: Any = float(value) if key == "minutes" else int(value)
            request = replace(request, budget=Budget(**{key: limit}))
        else:
            request = replace(request, changes=[*request.changes, f"{key}={value}"])
    return request


def _run_name(sweep: str, spec: Spec, number: int, seed: int) -> str:
    name = "-".join([sweep, *spec.varied.values(), f"s{seed}"])
    return name if is_name(name) else f"{sweep}-{number}-s{seed}"


def _asked(spec: Spec) -> Spec:
    return replace(spec, created="", device="", threads=None, tensorboard=None)


def _places(spec: Spec, runs: int) -> list[tuple[str, int | None]]:
    """The device and the threads of each run that can train at once."""
    if ":" in spec.device:
        return [(spec.device, spec.threads)]
    if spec.device != "cpu" and (gpus := hardware.visible_gpus()):
        return [(f"cuda:{index}", spec.threads) for index in range(len(gpus))]
    threads = spec.threads or max(1, hardware.cores() // runs)
    return [(spec.device, threads)] * max(1, hardware.cores() // threads)


def main(name: str, *families: str) -> None:
    for family in families:
        classes.import_class(family)
    if sweep := Sweep.find(name):
        for _ in sweep.carry_out():
            pass


if __name__ == "__main__":
    main(*sys.argv[1:])
