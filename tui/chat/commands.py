"""The slash commands. Help and completion are made from the same table."""

import random
from argparse import Action, ArgumentParser
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from rich.console import Group, RenderableType
from rich.text import Text

from seqdeck.engine.data.examples import Splits
from seqdeck.engine.decoding.options import NUMBERS, Options
from seqdeck.engine.errors import SeqdeckError, UsageError, unknown
from seqdeck.engine.probing import saving
from seqdeck.engine.probing.views import VIEWS, view_named
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.text.lines import split_lines
from seqdeck.export.bundle.bundle import model_names
from seqdeck.tui.chat import inspecting, models, probing, rendering
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.replies import Clear, Copy, Follow, Quit, Replies, Show
from seqdeck.tui.chat.saving import save
from seqdeck.tui.chat.words import path_choices, path_of, typed_words, words_of
from seqdeck.tui.terminal.styled import table, text
from seqdeck.tui.terminal.train_arguments import arguments, choices_for, parsed, start
from seqdeck.tui.views import remarks
from seqdeck.workflows.pull import finding

_PARTS = ("train", "valid", "test")


@dataclass(frozen=True)
class Command:
    name: str
    usage: str
    about: str
    run: Callable[[Conversation, str], Replies]
    choices: Callable[[list[str]], Iterable[str]] = lambda before: ()  # for the next word, given those before it
    takes_path: Callable[[list[str]], bool] = lambda before: False  # whether the next word may be one


def respond(conversation: Conversation, entry: str) -> Replies:
    """Only an entry's first line can be a command, so whatever is pasted after it stays text."""
    try:
        if not entry.startswith("/") or entry.startswith("//"):
            yield from _ask(conversation, entry.removeprefix("/"))
            return
        name = entry.split(maxsplit=1)[0]
        if name not in COMMANDS:
            raise unknown("command", name, COMMANDS)
        yield from COMMANDS[name].run(conversation, entry[len(name) + 1 :])
    except (SeqdeckError, OSError) as error:
        yield Show(rendering.problem(error))
    finally:
        conversation.remember()


def completions(typed: str) -> list[str]:
    """What the last word of a command could become."""
    if not typed.startswith("/") or "\n" in typed:
        return []
    *before, word = typed_words(typed)
    if not before:
        return [name for name in COMMANDS if name.startswith(word)]
    if (command := COMMANDS.get(before[0])) is None:
        return []
    choices = [choice for choice in command.choices(before[1:]) if choice.startswith(word)]
    if command.takes_path(before[1:]) and (word or not choices):
        choices += [path for path in path_choices(word) if path not in choices]
    return choices


def about(typed: str, choice: str) -> str:
    """A few words on one of the completions of what was typed."""
    name, space, _ = typed.partition(" ")
    if not space:
        return COMMANDS[choice].about
    if name == "/set" and choice in NUMBERS:
        return str(NUMBERS[choice].metadata["about"])
    if name == "/train" and choice in _train_flags():
        return _train_flags()[choice].help or ""
    if name == "/probe" and choice in VIEWS:
        return VIEWS[choice].about
    return TASKS[choice].about if choice in TASKS else ""


def _ask(conversation: Conversation, entry: str) -> Replies:
    lines = split_lines(entry)
    if lines[1:] and conversation.task.searches and conversation.loaded().bundle.manifest.text.verbatim:
        lines = ["\n".join(lines)]
    if lines[1:] and conversation.task.name == "translate":
        from seqdeck.engine.documents.translating import unwrapped

        lines = unwrapped(conversation.loaded().model, lines)
    for line in lines:
        if line.strip():
            yield from conversation.ask(line)


def _switch(task: str, conversation: Conversation, entry: str) -> Replies:
    conversation.task = TASKS[task]
    if entry.strip():
        yield from _ask(conversation, entry)
    else:
        yield from conversation.wake()
        yield Show(text(f"Type to {conversation.task.about}, such as: {conversation.task.example}", "dim"))


def _set(conversation: Conversation, argument: str) -> Replies:
    words = argument.replace("=", " ").split()
    if words == ["default"]:
        conversation.options = Options()
    elif len(words) % 2:
        raise UsageError("Write /set OPTION VALUE, as in /set temperature 0.7. The value `off` unsets it.")
    else:
        conversation.options = conversation.options.with_texts(zip(words[::2], words[1::2], strict=True))
    if words:
        search = remarks.search(conversation.task, conversation.search)
        yield Show(text(f"Search: {search}." if search else "Set. Tagging has no search, so it is as before.", "dim"))
        return
    listing, given = table("option", "value", ""), conversation.task.options(conversation.search).given()
    for name, option in NUMBERS.items():
        listing.add_row(name, str(given.get(name, "-")), text(option.metadata["about"], "dim"))
    listing.add_row("split", "on" if conversation.options.split else "off", text("translate by sentence", "dim"))
    yield Show(Group(listing, text("/set OPTION off unsets one, and /set default all.", "dim")))


def _set_choices(before: list[str]) -> list[str]:
    if len(before) % 2:
        return ["on", "off"] if before[-1] == "split" else ["off"]
    return [*NUMBERS, "split", *["default"] * (not before)]


@cache
def _splits(task: str, corpus: str) -> Splits:
    return TASKS[task].corpus(corpus).load()


def _example(conversation: Conversation, argument: str) -> Replies:
    if (part := argument.strip() or "valid") not in _PARTS:
        raise unknown("part", part, _PARTS)
    task, corpus = conversation.task, conversation.loaded().bundle.manifest.corpus
    if corpus is None:
        data = "its maker's data" if conversation.loaded().bundle.manifest.origin else "your own data"
        raise SeqdeckError(f"This model was trained on {data}, which its bundle does not hold.")
    yield Show(text(f"{'Reading' if task.corpus(corpus).is_here else 'Downloading'} {corpus}…", "dim"), draft=True)
    question, reference = task.question(random.choice(getattr(_splits(task.name, corpus), part)))
    yield Show(text(f"From the {part} part of {corpus}: ", "dim") + text(question))
    yield from conversation.ask(question, reference=reference)


def _train(conversation: Conversation, argument: str) -> Replies:
    if not argument.strip():
        raise UsageError("Name a task, as in /train reverse --minutes 1. The flags are those of `seqdeck train`.")
    if (args := parsed(words_of(argument))).base:
        yield from models.shown(finding(args.base, task=args.task or "", to_train=True))
    run = start(words_of(argument))
    yield Show(text(f"{run.name} is training. /model {run.name} questions it.", "dim"))
    yield Follow(run)


@cache
def _train_flags() -> dict[str, Action]:
    """Those of `seqdeck train`, but for --detach: a run that the chat starts is always detached."""
    arguments(parser := ArgumentParser(add_help=False))
    return {flag: action for action in parser._actions for flag in action.option_strings if flag != "--detach"}


def _train_choices(before: list[str]) -> list[str]:
    if not before:
        return list(TASKS)
    flag = _train_flags().get(before[-1])
    if before[0] not in TASKS:
        return []
    if flag is None or flag.nargs == 0:
        return list(_train_flags())
    return choices_for(TASKS[before[0]]).get(before[-1], [str(choice) for choice in flag.choices or ()])


def _train_takes_path(before: list[str]) -> bool:
    flags = [word for word in before if word.startswith("--")]
    if not flags or (flag := _train_flags().get(flags[-1])) is None:
        return False
    return flag.metavar in ("FILE", "DIR", "MODEL") and (flag.nargs == "+" or before[-1] == flags[-1])


def _retry(conversation: Conversation, _: str) -> Replies:
    last = conversation.last
    conversation.task = last.task
    conversation.dialogue.go_back_to(last.options)
    yield from conversation.ask(last.answer.input, reference=last.reference)


def _copy(conversation: Conversation, _: str) -> Replies:
    yield Copy(conversation.last.answer.output)
    yield Show(text("Sent to the terminal's clipboard. Not every terminal takes it; /save FILE always works.", "dim"))


def _save(conversation: Conversation, name: str) -> Replies:
    if not name.strip():
        raise UsageError(
            "Name a file: /save chat.md for Markdown, /save chat.jsonl, or /save why.svg for the last view."
        )
    path = Path(path_of(name))
    if path.suffix.lower() in saving.SUFFIXES:
        if conversation.last_view is None:
            raise UsageError(f"A {path.suffix} file is for a view, and none has been shown. Try /attention or /why.")
        probe, selection = conversation.last_view
        saving.save([probe], path, selection, overwrite=False)
        yield Show(text(f"Saved the {probe.view} view to {path}", "dim"))
        return
    save(conversation.turns, path)
    yield Show(text(f"Saved {len(conversation.turns):,} answers to {path}", "dim"))


def _clear(conversation: Conversation, _: str) -> Replies:
    conversation.turns.clear()
    conversation.dialogue.clear()
    conversation.last_view = None
    yield Clear()


def command_list() -> RenderableType:
    listing = table("", "")
    for command in COMMANDS.values():
        listing.add_row(Text.assemble((command.name, "cyan"), f" {command.usage}"), text(command.about))
    return Group(listing, text("Plain text goes to the current task. Begin it with // to send a slash.", "dim"))


def _help(conversation: Conversation, _: str) -> Replies:
    yield Show(command_list())


def _quit(conversation: Conversation, _: str) -> Replies:
    yield Quit()


def _first(choices: Callable[[], Iterable[str]]) -> Callable[[list[str]], Iterable[str]]:
    return lambda before: () if before else choices()


def _probe(conversation: Conversation, argument: str) -> Replies:
    """As `seqdeck probe` takes them."""
    view, model, typed = [*argument.split(maxsplit=2), "", "", ""][:3]
    if not model:
        raise UsageError("Write /probe VIEW MODEL TEXT, as in /probe why translate Der Hund schläft.")
    is_of_answer = view_named(view).of == "answer"
    yield from models.choose(conversation, model)
    if is_of_answer:
        yield from conversation.ask(typed or conversation.task.example)
    yield from COMMANDS[f"/{view}"].run(conversation, "" if is_of_answer else typed)


def _probe_choices(before: list[str]) -> Iterable[str]:
    return () if before[1:] else model_names() if before else VIEWS


def _view(name: str, usage: str, run: Callable[[Conversation, str], Replies], *more: str) -> Command:
    methods = VIEWS[name].methods

    def choices(before: list[str]) -> Iterable[str]:
        if not before:
            return [*more, *methods]
        return more if len(before) == 1 and before[0] in methods else ()

    return Command(f"/{name}", usage, VIEWS[name].about, run, choices)


def _kinds(before: list[str]) -> Iterable[str]:
    return VIEWS["heads"].methods if len(before) == 2 else ()


COMMANDS = {
    command.name: command
    for command in (
        *(Command(f"/{name}", "[TEXT]", task.about, partial(_switch, name)) for name, task in TASKS.items()),
        _view("tokens", "[TEXT]", partial(inspecting.of_text, "tokens")),
        _view("probs", "", probing.show_probs),
        _view("attention", "[KIND] [LAYER [HEAD]]", inspecting.attention, "grid"),
        _view("why", "[METHOD] [N [TOKEN]]", inspecting.why),
        _view("lens", "", inspecting.lens),
        _view("heads", "[KIND]", inspecting.heads),
        Command("/ablate", "LAYER HEAD [KIND]", "answer again without that head", inspecting.ablate, _kinds),
        _view("neighbours", "[TEXT]", partial(inspecting.of_text, "neighbours")),
        _view("info", "", partial(inspecting.of_model, "info")),
        _view("learning", "[TEXT]", partial(inspecting.of_model, "learning")),
        Command("/probe", "VIEW MODEL [TEXT]", "ask a model, and show that view", _probe, _probe_choices),
        Command("/beams", "", "the beam search as a tree", probing.show_beams),
        Command("/steer", "N TOKEN", "put a token at position N, and go on from there", probing.steer),
        Command("/score", "TEXT", "how likely the model finds your own answer", probing.score),
        Command(
            "/compare",
            "[MODEL...]",
            "the last input by each search, or model",
            probing.compare,
            lambda _: model_names(),
        ),
        Command("/pin", "[clear]", "have every run answer the last input", probing.pin, _first(lambda: ["clear"])),
        Command(
            "/model",
            "[MODEL]",
            "list the models, or talk to one",
            models.model,
            _first(model_names),
            lambda before: not before,
        ),
        Command("/pull", "SOURCE [flags]", "fetch a Hugging Face model, and talk to it", models.pull),
        Command("/system", "[TEXT]", "tell a chat model how to behave", models.system),
        Command("/raw", "[off]", "leave a chat model's template out", models.raw, _first(lambda: ["on", "off"])),
        Command("/set", "[OPTION VALUE]", "list the search options, or change one", _set, _set_choices),
        Command("/example", "[PART]", "answer an input from the model's corpus", _example, _first(lambda: _PARTS)),
        Command("/train", "TASK [flags]", "start a run", _train, _train_choices, _train_takes_path),
        Command("/retry", "", "answer the last input again", _retry),
        Command("/copy", "", "copy the last answer", _copy),
        Command(
            "/save",
            "FILE",
            "save the chat (.md, .jsonl) or view (.svg, .html, .csv)",
            _save,
            takes_path=lambda before: not before,
        ),
        Command("/clear", "", "start afresh", _clear),
        Command("/help", "", "list the commands", _help),
        Command("/quit", "", "leave", _quit),
    )
}
