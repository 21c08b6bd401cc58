"""What a person is told beside an answer, in the chat and on the command line alike."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.tasks import TASKS, Task
from seqdeck.engine.tasks.answers import Answer

if TYPE_CHECKING:
    from seqdeck.export.bundle.bundle import Bundle
    from seqdeck.export.runtime.loading import Loaded

_MOST_NAMED = 10  # of the lines that a summary is about


def search(task: Task, options: Options) -> str:
    """The search in a few words, such as `greedy` or `temperature 0.7, top-k 40`."""
    if not task.searches:
        return ""
    options = task.options(options)
    hidden = {"batch-size"} if options.samples else {"batch-size", "temperature", "seed"}
    given = [f"{name} {value}" for name, value in options.given().items() if name not in hidden]
    if not options.samples and options.width == 1:
        given = ["greedy", *(option for option in given if option != "beam 1")]
    return ", ".join(given)


def model_name(name: str) -> str:
    return f"{name} (shipped)" if name in TASKS else name


def checkpoint(bundle: "Bundle") -> str:
    if bundle.name in TASKS or bundle.manifest.origin:
        return model_name(bundle.name)
    return f"{bundle.name} at step {bundle.manifest.step:,}"


def origin(loaded: "Loaded", options: Options) -> str:
    """Which model answers, where, and by which search."""
    bundle = loaded.bundle
    return " · ".join(filter(None, [checkpoint(bundle), loaded.provider, search(bundle.task, bundle.options(options))]))


def on(answer: Answer, task: Task, *, marked: bool = False) -> list[str]:
    """With `marked`, the caller shows by itself whether the answer is right."""
    remarks = list(answer.notes)
    if answer.cut and not task.open_ended:
        remarks.append("The output was cut at the token limit; max-tokens changes it.")
    if not marked and answer.truth is not None and answer.output != answer.truth:
        remarks.append(f"The model is wrong: the true answer is {answer.truth!r}.")
    return remarks


def on_doubt(answer: Answer) -> list[str]:
    if answer.foreign:
        return ["The input does not seem to be in the model's language."]
    if not answer.doubtful:
        return []
    sentences = answer.confidences
    unsure = [str(at) for at, confidence in enumerate(sentences, 1) if confidence < answer.doubt.threshold]
    what = _numbered("sentence", unsure) if len(sentences) > 1 else "this answer"
    return [f"The model is unsure of {what} (confidence {answer.confidence:.2f})."]


class DoubtSummary:
    """Over a file or a pipe, a remark on each doubtful answer would bury all others."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: defaultdict[str, list[str]] = defaultdict(list)
        self._unit = "line"

    def add(self, answer: Answer, number: int, unit: str = "line") -> None:
        kind = "foreign" if answer.foreign else "doubtful" if answer.doubtful else "sure"
        self._counts[kind] += bool(answer.input.strip())
        self._unit = unit
        if len(first := self._first[kind]) <= _MOST_NAMED and str(number) not in first:
            first.append(str(number))

    def remarks(self) -> list[str]:
        sentences = {
            "doubtful": "The model is unsure of {} of {} answers: {}.",
            "foreign": "The language does not seem to be the model's in {} of {} inputs: {}.",
        }
        said = [
            sentence.format(f"{count:,}", f"{self._counts.total():,}", _numbered(self._unit, self._first[kind]))
            for kind, sentence in sentences.items()
            if (count := self._counts[kind])
        ]
        return [" ".join(said)] if said else []


def _numbered(unit: str, numbers: Sequence[str]) -> str:
    more = " and more" if numbers[_MOST_NAMED:] else ""
    return f"{unit}{'s' if numbers[1:] else ''} {', '.join(numbers[:_MOST_NAMED])}{more}"
