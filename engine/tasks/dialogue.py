"""A chat model's reply, which is the continuation of a conversation that its template has laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from seqdeck.engine.decoding.cache import PrefixCache
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.generation import Plan
from seqdeck.engine.text.chat import Message, rendered
from seqdeck.engine.tokenizers import TextTokenizer


@dataclass
class Dialogue:
    system: str = ""
    messages: list[Message] = field(default_factory=list)  # the user's and the model's
    cache: PrefixCache = field(default_factory=PrefixCache)

    def options(self, given: Options) -> Options:
        """Those under which an input is the user's next message."""
        system = [Message("system", self.system)] if self.system else []
        return replace(given, history=(*system, *self.messages), cache=self.cache)

    def go_back_to(self, options: Options) -> None:
        """To where it was when it gave those options."""
        if options.history is not None:
            self.messages = [message for message in options.history if message.role != "system"]

    def add(self, options: Options, answer: Answer) -> None:
        """A second answer under the same options takes the place of the first."""
        if answer.reply:
            self.go_back_to(options)
            self.messages += [Message("user", answer.input), Message("assistant", answer.output)]

    def clear(self) -> None:
        """The system message stays."""
        self.messages, self.cache = [], PrefixCache()


def reply_to(tokenizer: TextTokenizer, history: Sequence[Message], text: str, *, room: int) -> tuple[Plan, list[int]]:
    """The plan, and the ids to read. The oldest exchanges are left out until the rest is within `room` tokens."""
    system = [message for message in history[:1] if message.role == "system"]
    said, processing = [*history[len(system) :], Message("user", text)], tokenizer.processing
    for first in (at for at, message in enumerate(said) if at == 0 or message.role == "user"):
        laid_out = rendered(processing.chat_template, [*system, *said[first:]], processing.template_tokens)
        if len(ids := tokenizer.encode([laid_out])[0]) <= room:
            break
    notes = [f"The conversation outgrew the model's context, so its first {first:,} messages were left out."]
    return Plan(Answer(input=text, reply=True, notes=notes if first else []), sources=[text]), ids or tokenizer.opened(
        []
    )
