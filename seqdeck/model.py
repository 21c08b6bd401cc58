"""Loading a model, and asking it."""

import copy
import os
import unicodedata
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, overload

from seqdeck.engine import hardware
from seqdeck.engine.errors import SeqdeckWarning, UsageError, as_our_errors
from seqdeck.engine.probing import views
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.dialogue import Dialogue
from seqdeck.engine.text.chat import Message
from seqdeck.export.runtime import loading
from seqdeck.search import Search, options_of
from seqdeck.workflows.probe import ablated, subject_of
from seqdeck.workflows.pull import find

if TYPE_CHECKING:
    from seqdeck.engine.documents.translating import Document


class Model:
    """A model in ONNX Runtime. Several threads may call it at once."""

    def __init__(self, loaded: loading.Loaded, threads: int | None = None) -> None:
        self._subject = subject_of(loaded, threads)
        self._loaded, self._model = loaded, loaded.model
        self._note = loaded.note
        self.name = loaded.bundle.name
        self.task = loaded.bundle.task.name
        self.device = loaded.provider  # the one really in use: CPU, or CUDA:N
        self.folder = loaded.bundle.folder

    def __repr__(self) -> str:
        return f"<seqdeck.Model {self.name!r}: {self.task} on {self.device}>"

    @overload
    def __call__(self, text: str, **search: Unpack[Search]) -> Answer: ...  # type: ignore[overload-overlap]

    @overload
    def __call__(self, text: Iterable[str], **search: Unpack[Search]) -> list[Answer]: ...

    def __call__(self, text: str | Iterable[str], **search: Unpack[Search]) -> Answer | list[Answer]:
        """The answer to a text, or the answers to several, which are batched."""
        is_one = isinstance(text, str | bytes) or not isinstance(text, Iterable)
        texts = list(map(_checked, [text] if is_one else text))
        answers = self._model.task.answer(self._model, texts, options_of(search)) if texts else []
        if self._loaded.note != self._note:  # a fast path has failed its trial
            self._note = self._loaded.note
            warnings.warn(self._note, SeqdeckWarning, stacklevel=2)
        if is_one and answers[0].refused:
            raise UsageError(answers[0].notes[0])
        return answers[0] if is_one else answers

    def stream(self, text: str, **search: Unpack[Search]) -> Iterator[Answer]:
        """The answer as it grows. The last one is whole."""
        if refusal := self._model.task.refusal(text := _checked(text)):
            raise UsageError(refusal.notes[0])
        return self._model.task.stream(self._model, text, options_of(search))

    def chat(self, system: str = "") -> "Chat":
        """A conversation, for a model that has a chat template."""
        if not self._model.tokenizer.processing.chat_template:
            raise UsageError(f"{self.name} has no chat template.")
        return Chat(self, system)

    def document(self, text: str | os.PathLike[str], format: str | None = None, **search: Unpack[Search]) -> "Document":
        """Translate a document, or the file at a path, and keep its form: `text`, `markdown` or `srt`.

        Without a `format`, a file's name chooses, and all else is `text`.
        """
        from seqdeck.engine.data.user_file import UserFile
        from seqdeck.engine.documents import format_by_name
        from seqdeck.engine.documents.translating import Document, text_of, translate_document

        if isinstance(text, os.PathLike):
            file, format = UserFile.at(Path(text)), format or format_by_name(Path(text))
            text = text_of(file)
            for note in file.notes:
                warnings.warn(note, SeqdeckWarning, stacklevel=2)
        _checked(text)
        return Document.of(translate_document(self._model, text, format or "text", options_of(search)))

    def probe(
        self,
        view: str,
        text: str = "",
        *,
        target: str | None = None,
        method: str | None = None,
        position: int | None = None,
        versus: str | None = None,
        **search: Unpack[Search],
    ) -> Probe:
        """A view of the answer to a text, or of the model being made to write `target`, as `seqdeck probe` gives it.

        For `why`, a `position` from 1 picks one token, and `versus` asks why it was not this other one.
        """
        if not isinstance(position, Integral | None):
            raise UsageError(f"position takes a whole number, not {position!r}.")
        target, versus = (None if one is None else _checked(one) for one in (target, versus))
        return views.probe(
            self._subject,
            _checked(view),
            _checked(text),
            target=target,
            method=None if method is None else _checked(method),
            position=position,
            versus=versus,
            options=options_of(search),
        )

    def without(self, *heads: tuple[int, int], method: str | None = None) -> "Model":
        """This model without those attention heads, each a layer and a head from 1 as `heads` with that method has."""
        if not all(
            isinstance(one, tuple) and [isinstance(part, Integral) for part in one] == [True] * 2 for one in heads
        ):
            raise UsageError("Give each head as (layer, head), as in model.without((2, 1)).")
        changed = copy.copy(self)
        changed._subject = ablated(self._subject, heads, method)
        changed._model, changed.device = changed._subject.model, "CPU"
        return changed


class Chat:
    """Each call is the user's next message. The model keeps its cache from one to the next."""

    def __init__(self, model: Model, system: str) -> None:
        self._model, self._dialogue = model._model, Dialogue(_checked(system))

    @property
    def messages(self) -> list[Message]:
        """What the user and the model have said, each with a `role` and a `content`."""
        return list(self._dialogue.messages)

    def __call__(self, text: str, **search: Unpack[Search]) -> Answer:
        return deque(self.stream(text, **search), maxlen=1)[0]

    def stream(self, text: str, **search: Unpack[Search]) -> Iterator[Answer]:
        """The reply as it grows. One that is not read to its end is forgotten."""
        options = self._dialogue.options(options_of(search))
        for answer in self._model.task.stream(self._model, _checked(text), options):
            if answer.refused:
                raise UsageError(answer.notes[0])
            yield answer
        self._dialogue.add(options, answer)

    def clear(self) -> None:
        self._dialogue.clear()


def _checked(text: object) -> str:
    """With its accents composed, as every front gives it."""
    if not isinstance(text, str):
        raise UsageError(f"A model takes text, not {type(text).__name__}.")
    return unicodedata.normalize("NFC", text)


def load(model: str | os.PathLike[str], *, device: str = "auto", threads: int | None = None) -> Model:
    """`model` is a task's name for the model that ships with seqdeck, a run's or a pulled model's name, or a bundle's
    folder. `hf:ORG/NAME` is pulled if it is not here yet."""
    hardware.check_device(device, threads)
    with as_our_errors():
        loaded = loading.load(find(name_of(model)), device, threads)
    if loaded.note:
        warnings.warn(loaded.note, SeqdeckWarning, stacklevel=2)
    return Model(loaded, threads)


def name_of(model: "str | os.PathLike[str] | Model") -> str:
    """As a command takes it. A path is always a folder, even if a task or a run has its name."""
    if isinstance(model, Model):
        return str(model.folder)
    if isinstance(model, os.PathLike):
        return os.path.abspath(model)  # noqa: PTH100
    if not isinstance(model, str):
        raise UsageError(f"Give a model's name or its folder, not {model!r}.")
    return model
