"""`seqdeck reverse`, `translate`, `continue` and `tag`: one line out for each line in."""

import json
import os
import sys
import unicodedata
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from seqdeck.engine.config.settings import require
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.documents import FORMATS, format_by_name
from seqdeck.engine.errors import UsageError
from seqdeck.engine.tasks import TASKS, Model
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.base import Repeats
from seqdeck.engine.tasks.dialogue import Dialogue
from seqdeck.engine.tasks.tag import Tag
from seqdeck.engine.text.lines import split_lines
from seqdeck.tui.terminal.arguments import add_device, add_reading, add_search, check_device, search_from
from seqdeck.tui.terminal.printing import printable, say
from seqdeck.tui.terminal.pulling import find_model
from seqdeck.tui.views import remarks
from seqdeck.tui.views.progress import Progress
from seqdeck.workflows.files import check_reading

if TYPE_CHECKING:
    from seqdeck.engine.data.inputs import Tokenised
    from seqdeck.export.runtime.loading import Loaded


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", metavar="TEXT", help="each is one input; with none, standard input is read")
    parser.add_argument("--input", type=Path, metavar="FILE", help="answer each line or row of this file")
    if parser.get_default("command") == "translate":
        about = "what the input is (default: markdown for .md, srt for .srt, else lines)"
        parser.add_argument("--format", choices=("lines", *FORMATS), help=about)
    add_reading(parser)
    parser.add_argument("--model", help="a run, a pulled model, hf:ORG/NAME or a folder (default: the shipped model)")
    if parser.get_default("command") == "continue":
        parser.add_argument("--chat", action="store_true", help="have a chat model reply to each input by itself")
        parser.add_argument("--system", metavar="TEXT", help="the same, after this system message")
    form = parser.add_mutually_exclusive_group()
    forms = [("--json", "JSON", "write an object a line, with each token's probability")]
    if parser.get_default("command") == "tag":
        forms += [("--conllu", "CoNLL-U", "write CoNLL-U"), ("--conll", "CoNLL", "write a word a line, its tag last")]
    for flag, name, about in forms:
        form.add_argument(flag, dest="form", action="store_const", const=name, default="line", help=about)
    add_device(parser)
    add_search(parser)


def run(args: Namespace) -> int:
    from seqdeck.export.runtime.loading import load

    check_device(args)
    require(not (args.text and args.input), "Give TEXT or --input, not both")
    check_reading(args.columns, args.encoding, has_files=not args.text)
    task, document = TASKS[args.command], _document_format(args)
    options = search_from(args)
    bundle = find_model(args.model or task.name, task=task.name)
    if bundle.task is not task:
        raise UsageError(f"{bundle.name} is a model for `seqdeck {bundle.task.name}`, not for {task.name}.")
    options = task.seeded(bundle.options(options))
    if task.open_ended and (args.chat or args.system):
        require(bool(bundle.manifest.text.chat_template), f"{bundle.name} has no chat template")
        options = Dialogue(args.system or "").options(options)
    loaded = load(bundle, args.device, args.threads, once=len(args.text) == 1)
    if note := loaded.note:
        say(note)
    say(remarks.origin(loaded, options))
    status = _answer_all(loaded, document, options, args)
    if loaded.note != note:  # a fast path has failed its trial
        say(loaded.note)
    return status


def _answer_all(loaded: "Loaded", document: str | None, options: Options, args: Namespace) -> int:
    task = loaded.bundle.task
    if document:
        from seqdeck.tui.cli import documents

        return documents.translate(loaded.model, document, options, args)
    if len(args.text) > 1 and task.name != "reverse" and not any(" " in text for text in args.text):
        say("Each argument is answered by itself. Put quotes around a sentence.")

    number, refused, repeats, summary = 0, False, Repeats(), remarks.DoubtSummary()
    is_typed = bool(args.text) or (not args.input and sys.stdin.isatty())
    progress = Progress(args.input.stat().st_size if args.input and args.input.is_file() else 0)
    processing = loaded.model.tokenizer.processing
    for batch in _inputs(args, whole=processing.line_breaks or (processing.verbatim and task.searches)):
        if isinstance(batch, list):
            answers = _answer_lines(loaded.model, batch, options, repeats, args, progress)
        else:
            answers = _answer_words(loaded.model, batch, options, args)
        for answer in answers:
            number += 1
            refused |= answer.refused
            unit = "line" if isinstance(batch, list) else "sentence"
            for remark in remarks.on(answer, task) + (remarks.on_doubt(answer) if is_typed else []):
                say(f"{unit} {number}: {remark}")
            if not is_typed:
                summary.add(answer, number, unit)
    for remark in summary.remarks():
        say(remark)
    return int(refused)


def _document_format(args: Namespace) -> str | None:
    if args.command != "translate" or args.format == "lines":
        return None
    require(not (args.format and args.columns), "--columns is for tables, and a document is none")
    return args.format or (format_by_name(args.input) if args.input and not args.columns else None)


def _inputs(args: Namespace, *, whole: bool) -> Iterator["list[str] | Tokenised"]:
    """With `whole`, an argument of several lines is one input."""
    if args.text:
        texts = (os.fsencode(text).decode(errors="surrogateescape") for text in args.text)  # UTF-8 in any locale
        if whole:
            yield [unicodedata.normalize("NFC", text) for text in texts]
        else:
            yield [line for text in texts for line in split_lines(text) or [""]]
        return
    from seqdeck.engine.data.inputs import read_inputs

    path = None if str(args.input) == "-" else args.input
    if not path and sys.stdin.isatty():
        say("Type a line and press Enter. Ctrl-D ends.")
    yield from read_inputs(path, args.columns, args.encoding, say, keep_words=args.command == "tag")


def _answer_lines(
    model: Model, lines: list[str], options: Options, repeats: Repeats, args: Namespace, progress: Progress
) -> list[Answer]:
    is_single = len(args.text) == len(lines) == 1
    if sys.stdout.isatty() and len(lines) == 1 and args.form == "line":
        return [_stream(model.task.stream(model, lines[0], options, repeats), keep_breaks=is_single)]
    with progress.shown():
        answers = model.task.answer(model, lines, options, repeats)
    progress.done += sum(len(line) + 1 for line in lines)
    _write(
        _as_line(answer, keep_breaks=is_single) if args.form == "line" else _shown(answer, args.form)
        for answer in answers
    )
    return answers


def _answer_words(model: Model, batch: "Tokenised", options: Options, args: Namespace) -> list[Answer]:
    """A file's own words are tagged. If its format is the one asked for, its lines are written back."""
    assert isinstance(model.task, Tag)
    refusals = [model.task.refusal(" ".join(sentence.words)) for sentence in batch.sentences]
    asked = [sentence.words for sentence, refusal in zip(batch.sentences, refusals, strict=True) if not refusal]
    tagged = iter(model.task.answer_words(model, asked, options) if asked else [])
    answers = [refusal or next(tagged) for refusal in refusals]
    if args.form == batch.format:
        pairs = zip(batch.sentences, answers, strict=True)
        _write("\n".join([*batch.rewritten(one, answer.tags or ["_"] * len(one.words)), ""]) for one, answer in pairs)
    else:
        _write(_shown(answer, args.form) for answer in answers)
    return answers


def _stream(drafts: Iterator[Answer], *, keep_breaks: bool) -> Answer:
    shown = ""
    try:
        for answer in drafts:
            if (grown := _as_line(answer, keep_breaks=keep_breaks)).startswith(shown):
                print(printable(grown[len(shown) :]), end="", flush=True)
                shown = grown
    finally:
        print(flush=True)
    return answer


def _write(results: Iterable[str]) -> None:
    text = "".join(f"{result}\n" for result in results)
    sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    sys.stdout.flush()


def _shown(answer: Answer, form: str) -> str:
    if form == "line":
        return _as_line(answer)
    if form == "JSON":
        return json.dumps(answer.record(), ensure_ascii=False)
    from seqdeck.engine.data.formats import conll, conllu

    if not answer.pieces:
        return ""
    if form == "CoNLL":
        return "\n".join([*conll.written(answer.pieces, answer.tags), ""])
    return "\n".join([*conllu.written(answer.input, answer.pieces, answer.tags), ""])


def _as_line(answer: Answer, *, keep_breaks: bool = False) -> str:
    if answer.runners_up:
        outputs = [answer.output, *answer.runners_up]
        return "\t".join(_on_one_line(output.replace("\t", " ")) for output in outputs)
    return answer.output if keep_breaks else _on_one_line(answer.output)


def _on_one_line(output: str) -> str:
    return output.replace("\n", r"\n").replace("\r", r"\r")
