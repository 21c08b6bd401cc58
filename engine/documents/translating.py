"""From a document to its translation, a batch of passages at a time."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, Self

from seqdeck.engine.data.user_file import UserFile, failing_to_read
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.documents import FORMATS
from seqdeck.engine.documents.marks import MARK
from seqdeck.engine.documents.passages import Passage, Pieces
from seqdeck.engine.documents.plain import read_text
from seqdeck.engine.documents.stand_ins import TRIES, Part, Question, parts, parts_between_marks
from seqdeck.engine.documents.wrapping import Prose
from seqdeck.engine.errors import SeqdeckError, UsageError, unknown
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.base import Model, Repeats
from seqdeck.engine.tasks.translate import Translate
from seqdeck.engine.text.lines import UNDECODED

_BATCH = 30_000  # characters
_LINE_END = re.compile(r"\r\n?|\n")
_APART = "The model lost some markup, so the text between the marks was translated piece by piece."
_KEPT = "Left as it is: its translation would not keep the form."


@dataclass
class Translated:
    """A passage and its translation or, with no answers, the layout between two."""

    line: int
    input: str
    output: str = ""
    answers: list[Answer] = field(default_factory=list)  # to the sentences as the model read them
    notes: list[str] = field(default_factory=list)  # beside those of the answers

    @property
    def confidence(self) -> float:
        return min((answer.confidence for answer in self.answers), default=1.0)

    def record(self) -> dict[str, Any]:
        records = [answer.record() for answer in self.answers]
        record = {"line": self.line, "input": self.input, "output": self.output}
        record["tokens"] = [token for one in records for token in one["tokens"]]
        record["confidence"] = min((one["confidence"] for one in records), default=1.0)
        record |= {flag: True for one in records for flag in ("doubtful", "foreign") if flag in one}
        if notes := [*(note for answer in self.answers for note in answer.notes), *self.notes]:
            record["notes"] = notes
        return record


@dataclass(frozen=True)
class Document:
    output: str
    passages: list[Translated] = field(repr=False)

    @classmethod
    def of(cls, batches: Iterable[list[Translated]]) -> Self:
        pieces = list(chain.from_iterable(batches))
        return cls("".join(piece.output for piece in pieces), [piece for piece in pieces if piece.answers])

    def __str__(self) -> str:
        return self.output


def text_of(file: UserFile) -> str:
    with failing_to_read(file):
        return b"".join(file.chunks()).decode(file.encoding, "surrogateescape")


def _prose_of(model: Model) -> Prose:
    return Prose(model.tokenizer.processing.source_language, model.text_tokenizer.truecaser)


def unwrapped(model: Model, lines: list[str]) -> list[str]:
    """With those that were wrapped joined, if the model reads sentences."""
    if not model.tokenizer.processing.split_sentences:
        return lines
    pieces = read_text("\n".join(lines), _prose_of(model))
    return "".join(one if isinstance(one, str) else one.marks.written(one.text) for one in pieces).split("\n")


def translate_document(model: Model, text: str, form: str, options: Options) -> Iterator[list[Translated]]:
    """Batches of pieces, whose outputs make up the document. It keeps its line ends, but no byte-order mark."""
    if not isinstance(model.task, Translate):
        raise UsageError(f"Only a translator takes documents, and this model is for {model.task.name}.")
    if form not in FORMATS:
        raise unknown("format", form, FORMATS)
    if (options.n_best or 1) > 1:
        raise UsageError("A document has one translation, so it takes no n-best.")
    ends, text = _LINE_END.findall(text), _LINE_END.sub("\n", text.removeprefix("\ufeff"))
    if stray := UNDECODED.search(text):
        line = text.count("\n", 0, stray.start()) + 1
        raise SeqdeckError(f"Line {line} has bytes that are not text. Save the document as UTF-8.")
    translator, endings, line = _Translator(model, options), chain(ends, repeat(ends[-1] if ends else "\n")), 1
    for batch in _batches(_read(text, form, translator.prose)):
        results, passages = [], []
        for piece in batch:
            raw = piece if isinstance(piece, str) else piece.raw
            results.append(Translated(line, raw, raw))
            line += raw.count("\n")
            if isinstance(piece, Passage):
                passages.append((piece, results[-1]))
        translator.translate(passages)
        for result in results:
            result.output = re.sub("\n", lambda _: next(endings), result.output)
        yield results


def _read(text: str, form: str, prose: Prose) -> Pieces:
    if form == "markdown":
        from seqdeck.engine.documents.markdown import read_markdown

        return read_markdown(text, prose)
    if form == "srt":
        from seqdeck.engine.documents.subtitles import read_subtitles

        return read_subtitles(text, prose)
    return read_text(text, prose)


def _batches(pieces: Pieces) -> Iterator[list[Passage | str]]:
    batch, size = [], 0
    for piece in filter(None, pieces):
        batch.append(piece)
        size += len(piece if isinstance(piece, str) else piece.raw)
        if size >= _BATCH and isinstance(piece, str):
            yield batch
            batch, size = [], 0
    yield batch


_Job = tuple[str, Translated]  # some text of a passage, and where its answers go


class _Translator:
    def __init__(self, model: Model, options: Options) -> None:
        self._model, self._options, self._repeats = model, options, Repeats()
        self.prose = _prose_of(model)

    def translate(self, passages: Sequence[tuple[Passage, Translated]]) -> None:
        """A translation that does not fit its passage's form is made again, line by line and mark by mark."""
        texts = self._translations([(passage.text, result) for passage, result in passages], 0)
        unfit = []
        for (passage, result), text in zip(passages, texts, strict=True):
            if (written := _written(passage, text)) is None:
                result.answers, result.notes, result.output = [], [], ""
                unfit += [(piece, result) for piece in passage.by_line()]
            else:
                result.output = written
        again = iter(self._translations([(one.text, at) for one, at in unfit if not isinstance(one, str)], TRIES))
        for piece, result in unfit:
            if isinstance(piece, str):
                result.output += piece
            elif (written := _written(piece, next(again))) is None:
                result.output += piece.raw
                result.notes.append(_KEPT)
            else:
                result.output += written

    def _translations(self, jobs: Sequence[_Job], attempt: int) -> list[str]:
        is_last = attempt == TRIES
        cut = [list(parts_between_marks(text) if is_last else parts(text, self.prose)) for text, _ in jobs]
        asked = [(part.text, job[1]) for job, own in zip(jobs, cut, strict=True) for part in own if part.is_asked]
        found = iter(self._answered(asked, attempt) if asked else [])
        for text, result in jobs:
            if is_last and MARK.search(text) and _APART not in result.notes:
                result.notes.append(_APART)
        return ["".join(_chosen(part, found) for part in own) for own in cut]

    def _answered(self, jobs: Sequence[_Job], attempt: int) -> list[str]:
        questions = [Question(text, attempt) for text, _ in jobs]
        texts = [unicodedata.normalize("NFC", question.text) for question in questions]
        answers = self._model.task.answer(self._model, texts, self._options, self._repeats)
        found: list[str | None] = []
        for (text, result), question, answer in zip(jobs, questions, answers, strict=True):
            marked = question.marked(answer.output)
            if marked is None and not MARK.search(text):  # the model wrote no word, or was not asked
                marked = text
                result.notes.append("Left as it is: the model gave no translation.")
            if marked is not None:
                result.answers.append(answer)
            found.append(marked)
        failed = [job for job, marked in zip(jobs, found, strict=True) if marked is None]
        again = iter(self._translations(failed, attempt + 1) if failed else [])
        return [next(again) if marked is None else marked for marked in found]


def _chosen(part: Part, translations: Iterator[str]) -> str:
    return next(translations) if part.is_asked else part.text


def _written(passage: Passage, translation: str) -> str | None:
    return passage.raw if translation.split() == passage.text.split() else passage.written(translation)
