"""The commands that list, choose and pull models, and those of a conversation with a chat model."""

from collections.abc import Generator
from contextlib import closing

from seqdeck.engine.errors import UsageError
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.replies import Replies, Show
from seqdeck.tui.chat.words import path_of, words_of
from seqdeck.tui.terminal.arguments import QuietParser
from seqdeck.tui.terminal.pulling import arguments, wanted_from
from seqdeck.tui.terminal.styled import table, text
from seqdeck.tui.views import remarks
from seqdeck.workflows.listing import listed_models
from seqdeck.workflows.pull import Pulling, finding, pulling

SUGGESTED = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


def shown(work: Pulling) -> Generator[Show, None, Bundle]:
    with closing(work):
        while True:
            try:
                news = next(work)
            except StopIteration as end:
                bundle: Bundle = end.value
                return bundle
            yield Show(text(news.text if news.lasting else f"{news.text}…", "dim"), draft=not news.lasting)


def choose(conversation: Conversation, name: str) -> Replies:
    """A model from the hub is pulled first."""
    bundle = yield from shown(finding(path_of(name)))
    conversation.choose(bundle.name)


def model(conversation: Conversation, name: str) -> Replies:
    if name.strip():
        yield from choose(conversation, name)
        yield from _greet(conversation)
        return
    listing = table("", "model", "task", "about")
    for one in listed_models():
        listing.add_row("▸" * (one.name == conversation.model_name), text(one.name), one.task, text(one.about, "dim"))
    yield Show(listing)
    yield Show(text(f"/model also takes one from Hugging Face, such as {SUGGESTED}", "dim"))


def _greet(conversation: Conversation) -> Replies:
    yield from conversation.wake()
    origin = remarks.origin(conversation.loaded(), conversation.options)
    hint = f"Try: {conversation.example}"
    if conversation.is_dialogue:
        hint = "It remembers what is said until /clear; /system instructs it, and /raw leaves its template out."
    yield Show(text(f"Now talking to {origin}. {hint}", "dim"))


def pull(conversation: Conversation, argument: str) -> Replies:
    if not argument.strip():
        raise UsageError(f"Name a model, as in /pull {SUGGESTED}. The flags are those of `seqdeck pull`.")
    arguments(parser := QuietParser(add_help=False))
    args = parser.parse_args(words_of(argument))
    bundle = yield from shown(pulling(wanted_from(args), args.name))
    if bundle.manifest.parity:
        conversation.choose(bundle.name)
        yield from _greet(conversation)


def system(conversation: Conversation, message: str) -> Replies:
    _require_template(conversation)
    dialogue, message = conversation.dialogue, message.strip()
    if message:
        dialogue.system = "" if message == "off" else message
    said = f"System message: {dialogue.system}" if dialogue.system else "There is no system message of yours."
    yield Show(text(said + (" It applies once /raw is off." if conversation.raw else ""), "dim"))


def raw(conversation: Conversation, argument: str) -> Replies:
    if (word := argument.strip()) not in ("", "on", "off"):
        raise UsageError("/raw takes on, off, or nothing, which changes it.")
    _require_template(conversation)
    conversation.raw = word == "on" if word else not conversation.raw
    if conversation.raw:
        yield Show(text("Raw: the model continues just what you type, with no template and no history.", "dim"))
    else:
        yield Show(text("The conversation goes on.", "dim"))


def _require_template(conversation: Conversation) -> None:
    if not conversation.loaded().bundle.manifest.text.chat_template:
        raise UsageError(f"{conversation.model_name} has no chat template. Try /model {SUGGESTED}")
