"""`seqdeck translate --format`: a document in, and the same document out in the other language."""

import json
import sys
from argparse import Namespace

from seqdeck.engine.data.user_file import UserFile, failing_to_read
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.documents.translating import Translated, text_of, translate_document
from seqdeck.engine.tasks import Model
from seqdeck.tui.terminal.printing import printable, say
from seqdeck.tui.views import remarks
from seqdeck.tui.views.progress import Progress


def translate(model: Model, form: str, options: Options, args: Namespace) -> int:
    summary, refused = remarks.DoubtSummary(), False
    for text in [f"{text}\n" for text in args.text] or [_read(args)]:
        batches, progress, unended = translate_document(model, text, form, options), Progress(len(text)), ""
        while True:
            with progress.shown():
                batch = next(batches, None)
            if batch is None:
                break
            progress.done += sum(len(piece.input) for piece in batch)
            lines, line_end, unended = (unended + _shown(batch, args.form)).rpartition("\n")
            _write(lines + line_end)
            for piece in batch:
                said = [remark for answer in piece.answers for remark in remarks.on(answer, model.task)]
                for remark in dict.fromkeys(said + piece.notes):
                    say(f"line {piece.line}: {remark}")
                for answer in piece.answers:
                    refused |= answer.refused
                    summary.add(answer, piece.line)
        _write(f"{unended}\n" if unended and sys.stdout.isatty() else unended)
    for remark in summary.remarks():
        say(remark)
    return int(refused)


def _read(args: Namespace) -> str:
    if args.input and str(args.input) != "-":
        file = UserFile.at(args.input, args.encoding)
    else:
        if sys.stdin.isatty():
            say("Type or paste the document. Ctrl-D ends it.")
        with failing_to_read("standard input"):
            file = UserFile.of_pipe("standard input", sys.stdin.buffer, args.encoding)
    text = text_of(file)
    for note in file.notes:
        say(note)
    return text


def _shown(batch: list[Translated], form: str) -> str:
    if form == "JSON":
        return "".join(f"{json.dumps(piece.record(), ensure_ascii=False)}\n" for piece in batch if piece.answers)
    return "".join(piece.output for piece in batch)


def _write(text: str) -> None:
    sys.stdout.write(printable(text.replace("\r\n", "\n").replace("\r", "\n")) if sys.stdout.isatty() else text)
    sys.stdout.flush()
