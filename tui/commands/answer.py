"""`seqdeck reverse`, `translate`, `continue` and `tag`: one line out for each line in."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from engine.answers import Answer
from engine.data.text import LONGEST_LINE, arriving_lines, file_lines, split_lines
from engine.decoding.options import Options
from engine.errors import UsageError
from engine.settings import require
from engine.tasks import TASKS, Model
from export.bundle import Bundle
from tui import remarks
from tui.commands.shared import add_device, add_search, check_device, search_from
from tui.printing import printable, say

_MOST_LINES = 2048  # answered together


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", metavar="TEXT", help="each is one input; with none, standard input is read")
    parser.add_argument("--input", type=Path, metavar="FILE", help="answer each line of this file")
    parser.add_argument("--model", help="a run or a bundle's folder (default: the model that ships with seqdeck)")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="write an object a line, with each token's probability")
    if parser.get_default("command") == "tag":
        form.add_argument("--conllu", action="store_true", help="write CoNLL-U")
    parser.set_defaults(conllu=False)
    add_device(parser)
    add_search(parser)


def run(args: Namespace) -> int:
    from export.runtime.loading import load

    check_device(args)
    require(not (args.text and args.input), "Give TEXT or --input, not both")
    task = TASKS[args.command]
    options = task.seeded(search_from(args))
    bundle = Bundle.find(args.model or task.name)
    if bundle.task is not task:
        raise UsageError(f"{bundle.name} is a model for `seqdeck {bundle.task.name}`, not for {task.name}.")
    loaded = load(bundle, args.device, args.threads)
    if loaded.note:
        say(loaded.note)
    say(remarks.origin(loaded, options))
    if len(args.text) > 1 and task.name != "reverse" and not any(" " in text for text in args.text):
        say("Each argument is answered by itself. Put quotes around a sentence.")

    on_screen = sys.stdout.isatty()
    form = _as_json if args.json else _as_conllu if args.conllu else _as_line
    number, refused = 0, False
    for lines in _inputs(args):
        if on_screen and len(lines) == 1 and form is _as_line:
            answers = [_stream(loaded.model, lines[0], options)]
        else:
            answers = task.answer(loaded.model, lines, options)
            _write(answers, form, printable if on_screen else str)
        for answer in answers:
            number += 1
            refused |= answer.refused
            for remark in remarks.on(answer, task):
                say(f"line {number}: {remark}")
    return int(refused)


def _inputs(args: Namespace) -> Iterator[list[str]]:
    if args.text:
        texts = (os.fsencode(text).decode(errors="surrogateescape") for text in args.text)  # UTF-8 in any locale
        arrivals = iter([[line for text in texts for line in split_lines(text) or [""]]])
    elif args.input and str(args.input) != "-":
        arrivals = file_lines(args.input, longest=LONGEST_LINE)
    else:
        if sys.stdin.isatty():
            say("Type a line and press Enter. Ctrl-D ends.")
        arrivals = arriving_lines(sys.stdin.buffer, longest=LONGEST_LINE)  # type: ignore[arg-type]
    for lines in arrivals:
        yield from (lines[start : start + _MOST_LINES] for start in range(0, len(lines), _MOST_LINES))


def _stream(model: Model, line: str, options: Options) -> Answer:
    shown = ""
    try:
        for answer in model.task.stream(model, line, options):
            if (grown := _as_line(answer)).startswith(shown):
                print(printable(grown[len(shown) :]), end="", flush=True)
                shown = grown
    finally:
        print(flush=True)
    return answer


def _write(answers: list[Answer], form: Callable[[Answer], str], guard: Callable[[str], str]) -> None:
    sys.stdout.write(guard("".join(f"{form(answer)}\n" for answer in answers)))
    sys.stdout.flush()


def _as_line(answer: Answer) -> str:
    if not answer.runners_up:
        return answer.output
    return "\t".join(output.replace("\t", " ") for output in [answer.output, *answer.runners_up])


def _as_json(answer: Answer) -> str:
    return json.dumps(answer.record(), ensure_ascii=False)


def _as_conllu(answer: Answer) -> str:
    rows = [f"{place}\t{token.text}\t_\t{token.tag}" + "\t_" * 6 for place, token in enumerate(answer.tokens, 1)]
    return "\n".join([f"# text = {' '.join(answer.input.split())}", *rows, ""]) if rows else ""
