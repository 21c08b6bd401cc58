"""`seqdeck probe`: a view of a model, on the screen, as JSON or in a file."""

import json
import os
import sys
import unicodedata
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from seqdeck.engine.config.settings import require
from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.figures import Selection, caption
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.probing.saving import check_suffix, save
from seqdeck.engine.probing.views import VIEWS, probe, view_named
from seqdeck.tui.terminal.arguments import (
    add_device,
    add_family,
    add_reading,
    add_search,
    check_device,
    import_family,
    search_from,
)
from seqdeck.tui.terminal.printing import printable, say
from seqdeck.tui.terminal.pulling import find_model
from seqdeck.workflows.files import check_reading
from seqdeck.workflows.probe import ablated, read_items, subject_of

_MOST_DRAWN = 200  # inputs in one picture


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("view", choices=VIEWS, metavar="VIEW", help="one of the views below")
    parser.add_argument("model", metavar="MODEL", help="a task's shipped model, a run, a pulled model or a folder")
    parser.add_argument("text", nargs="*", metavar="TEXT", help="each is one input; with none, standard input is read")
    about = "probe each line or row of this file; with --columns SOURCE,TARGET each row has its own target"
    parser.add_argument("--input", type=Path, metavar="FILE", help=about)
    add_reading(parser)
    about = "make the model write this; given again, each is probed"
    parser.add_argument("--target", action="append", default=[], metavar="TEXT", help=about)
    parser.add_argument("--targets", type=Path, metavar="FILE", help="the same for each line of this file")
    about = "for why: occlusion or gradient; for attention and heads: cross, encoder, decoder or prompt"
    parser.add_argument("--method", metavar="NAME", help=about)
    parser.add_argument("--position", type=int, metavar="N", help="for why: explain only the Nth token")
    parser.add_argument("--versus", metavar="TOKEN", help="for why: why that token and not this one")
    about = "first take this head out of the model; may be given again"
    parser.add_argument("--ablate", type=int, nargs=2, action="append", metavar=("LAYER", "HEAD"), help=about)
    about = "the attention that those heads are in: cross, encoder or decoder (default: as for heads)"
    parser.add_argument("--ablate-kind", metavar="NAME", help=about)
    drawing = parser.add_argument_group("which attention is drawn")
    drawing.add_argument("--layer", type=_number, default=-1, metavar="N", help="from 1, or all (default: the last)")
    drawing.add_argument("--head", type=_number, metavar="N", help="from 1, or all for their mean (the default)")
    drawing.add_argument("--grid", action="store_true", help="every head of every layer")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="write an object a line, with the values")
    form.add_argument("--out", type=Path, metavar="FILE", help="write an .svg or .html picture, or a .csv table")
    add_family(parser)
    add_device(parser)
    add_search(parser)
    parser.epilog = "views:\n" + "\n".join(f"  {name:<11} {view.about}" for name, view in VIEWS.items())


def _number(typed: str) -> int | None:
    return None if typed == "all" else int(typed)


def run(args: Namespace) -> int:
    import_family(args)
    from seqdeck.export.runtime.loading import load

    check_device(args)
    view, options = view_named(args.view, args.method), search_from(args)
    require(not (args.text and args.input), "Give TEXT or --input, not both")
    check_reading(args.columns, args.encoding, has_files=not args.text or bool(args.targets))
    selection = Selection(args.layer, args.head, args.grid)
    require(args.view == "attention" or selection == Selection(), "--layer, --head and --grid are for attention")
    require(selection == Selection() or not args.json, "--json has every layer and head, so none is chosen")
    if args.out:
        check_suffix(args.out)
        is_read = args.out.exists() and any(
            file and file.exists() and args.out.samefile(file) for file in (args.input, args.targets)
        )
        require(not is_read, "--out would write over the file that is read")
    loaded = load(find_model(args.model), args.device, args.threads)
    if loaded.note:
        say(loaded.note)
    subject = subject_of(loaded, args.threads)
    if args.ablate:
        subject = ablated(subject, args.ablate, args.ablate_kind)
    ask = partial(
        probe, subject, args.view, method=args.method, position=args.position, versus=args.versus, options=options
    )
    kept: list[Probe] = []
    is_single, failed = len(args.text) == 1 and len(args.target) < 2 and not args.targets, False
    for number, (text, target) in enumerate(_items(args, needs_text=view.of != "model"), 1):
        try:
            found = ask(text, target=target)
        except UsageError as error:
            if is_single or view.of == "model":
                raise
            say(f"item {number}: {error}")
            failed = True
            if args.json:  # so that line N is still item N
                _write_json({"view": args.view, "input": text, "error": str(error)})
            continue
        for note in found.notes:
            say(note if is_single else f"item {number}: {note}")
        if args.out:
            kept.append(found)
            is_table = args.out.suffix.lower() == ".csv"
            require(is_table or len(kept) <= _MOST_DRAWN, f"A picture holds up to {_MOST_DRAWN} inputs; a .csv more")
        elif args.json:
            _write_json(found.record())
        else:
            _draw(found, selection, is_first=number == 1)
    if args.out:
        require(bool(kept), "There is nothing to write")
        save(kept, args.out, selection)
        say(f"Wrote {args.out}")
    return int(failed)


def _items(args: Namespace, *, needs_text: bool) -> Iterator[tuple[str, str | None]]:
    texts, targets = ([_as_typed(one) for one in typed] for typed in (args.text, args.target))
    if args.targets:
        targets += [line for line, _ in read_items(args.targets, None, args.encoding, say)]
    items: Iterator[tuple[str, str | None]]
    if texts or not (needs_text or args.input):
        items = ((text, None) for text in texts or [""])
    else:
        path = None if str(args.input) == "-" else args.input
        if not path and sys.stdin.isatty():
            say("Type a line and press Enter. Ctrl-D ends.")
        items = read_items(path, args.columns, args.encoding, say)
    for text, own in items:
        require(own is None or not targets, "Give --target or a column of targets, not both")
        yield from ((text, target) for target in targets) if targets else [(text, own)]


def _as_typed(text: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(text).decode(errors="surrogateescape"))  # UTF-8 in any locale


def _write_json(record: dict[str, object]) -> None:
    line = json.dumps(record, ensure_ascii=False)
    print(printable(line) if sys.stdout.isatty() else line, flush=True)


def _draw(found: Probe, selection: Selection, *, is_first: bool) -> None:
    from rich.console import Group

    from seqdeck.tui.terminal.styled import Trimmed, console, text
    from seqdeck.tui.views.figures import drawn

    said = [text(line, "dim") for line in caption(found) if line]
    console().print(Trimmed(Group(*([] if is_first else [""]), *said, drawn(found, selection))))
