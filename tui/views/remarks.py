"""What a person is told beside an answer, in the chat and on the command line alike."""

from typing import TYPE_CHECKING

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.tasks import TASKS, Task
from seqdeck.engine.tasks.answers import Answer

if TYPE_CHECKING:
    from seqdeck.export.bundle.bundle import Bundle
    from seqdeck.export.runtime.loading import Loaded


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
    return model_name(bundle.name) if bundle.name in TASKS else f"{bundle.name} at step {bundle.manifest.step:,}"


def origin(loaded: "Loaded", options: Options) -> str:
    """Which model answers, where, and by which search."""
    return " · ".join(filter(None, [checkpoint(loaded.bundle), loaded.provider, search(loaded.bundle.task, options)]))


def on(answer: Answer, task: Task, *, marked: bool = False) -> list[str]:
    """With `marked`, the caller shows by itself whether the answer is right."""
    remarks = list(answer.notes)
    if answer.cut and not task.open_ended:
        remarks.append("The output was cut at the token limit; max-tokens changes it.")
    if not marked and answer.truth is not None and answer.output != answer.truth:
        remarks.append(f"The model is wrong: the true answer is {answer.truth!r}.")
    return remarks
