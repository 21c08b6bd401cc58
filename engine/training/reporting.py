"""Rank 0's record of a run: its events, validations and checkpoints."""

import math
import time
from dataclasses import asdict

import torch
from torch import Tensor

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.events import Began, Noted, Stepped
from seqdeck.engine.runs.run import Run
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.training import checkpoints
from seqdeck.engine.training.following import follow
from seqdeck.engine.training.learner import Learner
from seqdeck.engine.training.preparation import Emit
from seqdeck.engine.training.prepared import Prepared
from seqdeck.engine.training.schedule import Position, Schedule, Score
from seqdeck.engine.training.validation import Validator

_REPORT_EVERY = 0.5  # seconds
_SAVE_EVERY = 60


def diverged(spec: Spec, when: str) -> SeqdeckError:
    rate = spec.settings.training.learning_rate
    return SeqdeckError(f"Training diverged {when}. Try a lower rate than {rate:g}, with --set learning_rate=RATE.")


class Reporter:
    """Whatever is not finite ends the run before it is reported or saved."""

    def __init__(self, run: Run, emit: Emit, learner: Learner, data: Prepared) -> None:
        self._run, self._emit, self._learner, self._data = run, emit, learner, data
        self._validator = Validator(run, learner.answering, data)
        self._unreported: list[Tensor] = []  # left on the device until a report
        self._tokens = 0
        self._notes: set[str] = set()
        self._reported = self._saved = time.monotonic()

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            self._emit(Noted(text=text))

    def began(self, position: Position) -> None:
        device, processes = self._learner.device, self._learner.group.size
        self._emit(
            Began(
                step=position.step,
                weights=sum(weight.numel() for weight in self._learner.network.parameters()),
                train_examples=len(self._data.seen),
                valid_examples=len(self._data.valid),
                device=str(device.torch),
                gpu=device.uuid,
                hardware=f"{device.description}, {processes} processes" if processes > 1 else device.description,
                precision=device.precision,
            )
        )

    def stepped(self, position: Position, loss_and_norm: Tensor, *, rate: float, tokens: int, flush: bool) -> None:
        """Steps are reported together, twice a second, since reading their losses waits for the device."""
        if (replayer := self._learner.replayer) and replayer.failure:
            self.note(f"Training goes on without CUDA graphs: {replayer.failure}.")
        self._unreported.append(loss_and_norm)
        self._tokens += tokens
        if not flush and time.monotonic() - self._reported < _REPORT_EVERY:
            return
        loss, norm = torch.stack(self._unreported).mean(0).tolist()
        self._require_finite(loss + norm, position)
        now = time.monotonic()
        self._emit(
            Stepped(
                step=position.step,
                epoch=position.epoch,
                seconds=position.seconds,
                progress=position.progress,
                loss=loss,
                learning_rate=rate,
                gradient_norm=norm,
                tokens_per_second=self._tokens / (now - self._reported),
            )
        )
        self._unreported, self._tokens, self._reported = [], 0, now

    def validate(self, position: Position) -> Score:
        self._require_finite_weights(position)
        validated, score = self._validator(step=position.step, seconds=position.seconds)
        self._require_finite(validated.loss, position)
        follow(self._run, self._learner.answering, self._data.tokenizer, validated)
        if validated.best:
            checkpoints.save_best(self._run, self._learner.answering, validated)
        self._emit(validated)
        return score

    @property
    def is_time_to_save(self) -> bool:
        """Only just after a report, so that the events reach as far as the checkpoint."""
        return not self._unreported and self._reported - self._saved > _SAVE_EVERY

    def save(self, position: Position, schedule: Schedule) -> None:
        self._require_finite_weights(position)
        where = {
            "position": (position.step, position.epoch, position.seconds),
            "budget": asdict(position.budget),
            "schedule": vars(schedule),
        }
        checkpoints.save_last(self._run, self._learner.state() | where)
        self._reported = self._saved = time.monotonic()

    def _require_finite_weights(self, position: Position) -> None:
        self._require_finite(torch.nn.utils.get_total_norm(self._learner.weights).item(), position)

    def _require_finite(self, value: float, position: Position) -> None:
        if not math.isfinite(value):
            raise diverged(self._learner.spec, f"by step {position.step:,}")
